"""Times what a host pays: one call, and the way from a file to the first answer."""

import statistics
import subprocess
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from bench import machine, worker
from bench.case import Case, CaseError, Tensors
from bench.engines import onnx_conversion
from bench.first_answer import start_onnx_runtime
from bench.launcher import CHECKOUT, WITH_PACKAGE

_CALLS = 20_000
_ROUNDS = 21


def markdown(cases: list[Case], thread_counts: list[int], rounds: int) -> str:
    """The program, //bench:call_benchmark and the extension must be built."""
    lines = [f"{machine.description()}\n", "| Call to a graph of one op | ns |", "| --- | ---: |"]
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch) / "one_op.pb"
        program = CHECKOUT / "bazel-bin/bench/call_benchmark"
        times = {"C++, prepared": float(subprocess.check_output([program, model]))}
        times |= _in_new_process(len(machine.cores()), _time_calls, model)
        lines += [f"| {way} | {nanoseconds:,.0f} |" for way, nanoseconds in times.items()]
        lines += [
            "\n| From file to first answer | Threads | Planish, compiled, ms | ONNX Runtime, ms "
            "| Faster by | Files, MB |",
            "| --- | ---: | ---: | ---: | ---: | ---: |",
        ]
        for case in cases:
            for threads in thread_counts:
                lines.append(
                    _compare_starts(case, threads, rounds, Path(scratch) / "model.planish")
                )
    return "\n".join(lines) + "\n"


def _compare_starts(case: Case, threads: int, rounds: int, compiled: Path) -> str:
    command: list[str | Path] = [
        CHECKOUT / "bazel-bin/planish",
        "compile",
        case.model,
        "-o",
        compiled,
    ]
    command += ["--inputs", case.inputs_file, "--threads", str(threads)]
    command += [word for name in case.fetches for word in ("--fetch", name)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    onnx = _in_new_process(threads, onnx_conversion.file_of, case)
    times: dict[Path, list[float]] = {compiled: [], onnx: []}
    for _ in range(rounds):
        for file, start in ((compiled, _start_planish), (onnx, start_onnx_runtime)):
            seconds, answer = _in_new_process(threads, start, case, file, threads)
            if disagreement := case.disagreement(answer):
                raise CaseError(f"{file}: {disagreement}")
            times[file].append(seconds * 1e3)
    ours, theirs = map(statistics.median, times.values())
    sizes = ", ".join(f"{file.stat().st_size / 1e6:.0f}" for file in times)
    figures = f"{ours:.1f} | {theirs:.1f} | {theirs / ours:.1f}x"
    return f"| `{case.name}` | {threads} | {figures} | {sizes} |"


def _in_new_process(threads: int, function: Callable[..., Any], *arguments: Any) -> Any:
    return worker.call_once(machine.cores()[:threads], WITH_PACKAGE, function, *arguments)


def _time_calls(model: Path) -> dict[str, float]:
    import planish

    session = planish.Session(model)
    call = session.prepare("y", {"x": [4]})
    signature = session.signatures["serving_default"]
    x, y = np.ones(4, np.float32), np.empty(4, np.float32)
    ways = {
        "Python, prepared": lambda: call(x),
        "Python, prepared, with `out`": lambda: call(x, out=y),
        "Python, `Session.run`": lambda: session.run("y", {"x": x}),
        "Python, a signature": lambda: signature(x=x),
    }
    return {
        name: statistics.median(timeit.repeat(way, number=_CALLS, repeat=_ROUNDS)) / _CALLS * 1e9
        for name, way in ways.items()
    }


def _start_planish(case: Case, file: Path, threads: int) -> tuple[float, Tensors]:
    import planish

    inputs = case.inputs()
    start = time.perf_counter()
    session = planish.Session(file, threads=threads, compiled=True)
    answer = session.run({name: name for name in case.fetches}, inputs)
    seconds = time.perf_counter() - start
    if session.stored_clusters == 0:
        raise CaseError("the file's code did not run")
    return seconds, answer
