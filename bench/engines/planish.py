"""Planish, driven through its command line."""

import dataclasses
import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from bench import worker
from bench.case import Case, CaseError, Tensors, read_tensors
from bench.engines.engine import Engine, Runner, Turn
from bench.worker import WorkerError


def arguments_for(case: Case, threads: int) -> tuple[list[str], list[str]]:
    """The words that name the case's model, and those that run it."""
    model = [str(case.model)]
    arguments = ["--inputs", str(case.inputs_file), "--threads", str(threads)]
    if case.signature is None:
        arguments += [word for name in case.fetches for word in ("--fetch", name)]
    else:
        arguments += ["--signature", case.signature]
        model += ["--tags", ",".join(case.tags)]
    return model, arguments


class Planish(Engine):
    title = "Planish"
    jit_level = "ON_2"

    def __init__(self, program: Path) -> None:
        self._program = program

    def version(self) -> str:
        done = subprocess.run([self._program, "--version"], capture_output=True, check=False)
        words = done.stdout.decode(errors="replace").partition("\n")[0].removeprefix("planish")
        return words.strip() if done.returncode == 0 else "(version unknown)"

    def start(self, case: Case, cores: Sequence[int]) -> Runner:
        model, arguments = arguments_for(case, len(cores))
        arguments += ["--jit", self.jit_level]
        return _CommandRunner(self._program, model, arguments, cores)


class PlanishWithoutJit(Planish):
    title = "Planish, JIT off"
    jit_level = "OFF"


class _CommandRunner(Runner):
    def __init__(
        self, program: Path, model: list[str], arguments: list[str], cores: Sequence[int]
    ) -> None:
        self._program = program
        self._model = model
        self._arguments = arguments
        self._cores = cores

    def answer(self) -> Tensors:
        with tempfile.TemporaryDirectory() as scratch:
            output = Path(scratch) / "outputs.npz"
            self._command("run", "--output", str(output))
            try:
                return read_tensors(output)
            except CaseError as error:
                raise WorkerError(str(error)) from None

    def take_turn(self, seconds: float) -> Turn:
        printed = self._command("bench", "--seconds", str(seconds), "--json", seconds=seconds)
        try:
            figures = json.loads(self._execute("inspect", *self._model, "--json")) | json.loads(
                printed
            )
            return Turn(**{field.name: figures[field.name] for field in dataclasses.fields(Turn)})
        except (KeyError, TypeError, ValueError):
            raise WorkerError(f"planish bench printed no figures: {printed!r}") from None

    def close(self) -> None:
        """Each command has ended by itself."""

    def _command(self, verb: str, *flags: str, seconds: float = 0) -> bytes:
        return self._execute(verb, *self._model, *self._arguments, *flags, seconds=seconds)

    def _execute(self, verb: str, *arguments: str, seconds: float = 0) -> bytes:
        limit = worker.TIME_LIMIT_S + 2 * seconds
        try:
            done = subprocess.run(
                [self._program, verb, *arguments],
                capture_output=True,
                timeout=limit,
                check=False,
                preexec_fn=worker.pin_to(self._cores),
            )
        except subprocess.TimeoutExpired:
            raise WorkerError(f"no answer in {limit:.0f} s") from None
        if done.returncode != 0:
            how = worker.describe_exit(done.returncode)
            raise WorkerError(f"planish {verb} {how}. {done.stderr.decode(errors='replace')}")
        return done.stdout
