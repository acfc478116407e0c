"""Times the way from a model's file to its first answer, with and without a cache folder."""

import functools
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from bench import machine, worker
from bench.case import Case, CaseError, Tensors, read_tensors
from bench.engines import onnx_conversion
from bench.engines.onnxruntime import OnnxRuntime
from bench.engines.planish import arguments_for

# Starts a new process, and gives the seconds to its answer.
Start = Callable[[], tuple[float, Tensors]]


def markdown(
    program: Path, baseline: Path | None, cases: list[Case], thread_counts: list[int], rounds: int
) -> str:
    titles = ["Warm", "ONNX Runtime", "Cold", *(["Baseline, cold"] if baseline else [])]
    lines = [
        f"{machine.description()}\n",
        f"| From file to first answer, ms | Threads | {' | '.join(titles)} |",
        "| --- | ---: |" + " ---: |" * len(titles),
    ]
    for case in cases:
        for threads in thread_counts:
            print(f"{case.name}, threads: {threads}", file=sys.stderr)
            medians = _compare(program, baseline, case, machine.cores()[:threads], rounds)
            figures = " | ".join(f"{seconds * 1e3:,.0f}" for seconds in medians)
            lines.append(f"| `{case.name}` | {threads} | {figures} |")
    return "\n".join(lines) + "\n"


def _compare(
    program: Path, baseline: Path | None, case: Case, cores: list[int], rounds: int
) -> list[float]:
    onnx = onnx_conversion.file_of(case)
    with tempfile.TemporaryDirectory() as cache:
        warm = functools.partial(_start_planish, program, case, cores, "--cache", cache)
        warm()
        starts: list[Start] = [
            warm,
            lambda: worker.call_once(cores, {}, start_onnx_runtime, case, onnx, len(cores)),
            functools.partial(_start_planish, program, case, cores),
        ]
        if baseline:
            starts.append(functools.partial(_start_planish, baseline, case, cores))
        times = [[_checked(case, start) for start in starts] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def _checked(case: Case, start: Start) -> float:
    seconds, answer = start()
    if disagreement := case.disagreement(answer):
        raise CaseError(f"{case.name}: {disagreement}")
    return seconds


def _start_planish(
    program: Path, case: Case, cores: Sequence[int], *flags: str
) -> tuple[float, Tensors]:
    """Leaves out the loading of the program, as the import of a peer is left out."""
    model, arguments = arguments_for(case, len(cores))
    idle, _ = _time_to_output([program, "--version"], cores)
    seconds, output = _time_to_output(
        [program, "run", *model, *arguments, *flags, "-o", "-"], cores
    )
    with tempfile.NamedTemporaryFile() as file:
        file.write(output)
        file.flush()
        return seconds - idle, read_tensors(Path(file.name))


def _time_to_output(command: list[str | Path], cores: Sequence[int]) -> tuple[float, bytes]:
    """The seconds to the first byte that the command prints, and all of them."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, bufsize=0, stdout=pipe, stderr=pipe, preexec_fn=worker.pin_to(cores)
    ) as process:
        start = time.perf_counter()
        assert process.stdout is not None
        first = process.stdout.read(1)
        seconds = time.perf_counter() - start
        rest, messages = process.communicate()
    if process.returncode != 0:
        raise CaseError(messages.decode(errors="replace"))
    return seconds, first + rest


def start_onnx_runtime(case: Case, file: Path, threads: int) -> tuple[float, Tensors]:
    import onnxruntime

    input_names, output_names = OnnxRuntime().tensor_names(case)
    inputs = dict(zip(input_names, case.inputs().values(), strict=True))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    start = time.perf_counter()
    session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    answer = session.run(output_names, inputs)
    return time.perf_counter() - start, dict(zip(case.fetches, answer, strict=True))
