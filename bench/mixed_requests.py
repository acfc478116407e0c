"""Times text models on requests of mixed sizes, from the file to the last answer, in Python."""

import dataclasses
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from bench import case as cases
from bench import conversions, machine, plain_graph, pretrained, report, worker
from bench.case import Case, Tensors
from bench.engines import onnx_conversion
from bench.engines.planish_package import runner_of
from bench.launcher import WITH_PACKAGE

_REQUESTS = 300
_MAX_BATCH = 8
_MAX_LENGTH = 128
_VOCABULARY = 30_000
_EXACT_REQUESTS = 3
_RTOL = 1e-4


@dataclasses.dataclass(frozen=True)
class _Outcome:
    seconds: float
    peak_bytes: int
    # A part of each answer.
    answers: list[Any]
    # For each new shape after the first few.
    prepare_ms: list[float]


def markdown(thread_counts: list[int], rounds: int) -> str:
    """The extension must be built. Each figure is that of the round with the median time."""
    case = cases.find([pretrained.build("minilm")])[0][0]
    sources = [plain_graph.file_of(case)]
    packages = ["tensorflow-cpu", "tf2onnx", "onnx"]
    onnx = conversions.cached(_convert, case, "free.onnx", sources=sources, packages=packages)
    rows = [["Threads", "Planish, s", "ONNX Runtime, s", "Planish, MB", "ONNX Runtime, MB"]]
    rows[0] += ["New shapes", "Median preparation, ms", "Within 1 ms"]
    for threads in thread_counts:
        pairs = [(_serve(case, None, threads), _serve(case, onnx, threads)) for _ in range(rounds)]
        ours, theirs = (
            sorted(each, key=lambda outcome: outcome.seconds)[rounds // 2]
            for each in zip(*pairs, strict=True)
        )
        for got, want in zip(ours.answers, theirs.answers, strict=True):
            np.testing.assert_allclose(got, want, 0, _RTOL * np.abs(want).max())
        spent = np.array(ours.prepare_ms)
        rows.append([str(threads), f"{ours.seconds:.1f}", f"{theirs.seconds:.1f}"])
        rows[-1] += [f"{each.peak_bytes / 1e6:.0f}" for each in (ours, theirs)]
        rows[-1] += [str(spent.size), f"{np.median(spent):.2f}", str(np.sum(spent <= 1))]
    return report.titled_table(f"MiniLM, {_REQUESTS} requests", rows) + "\n"


def _serve(case: Case, onnx: Path | None, threads: int) -> _Outcome:
    server = worker.Worker(machine.cores()[:threads], WITH_PACKAGE)
    try:
        server.create(_Server, case, onnx, threads)
        outcome: _Outcome = server.call("outcome")
        return outcome
    finally:
        server.close()


def _requests(case: Case) -> list[Tensors]:
    rng = np.random.default_rng(1)
    requests = []
    for _ in range(_REQUESTS):
        shape = rng.integers(1, [_MAX_BATCH, _MAX_LENGTH], endpoint=True)
        ids = rng.integers(_VOCABULARY, size=shape, dtype=np.int32)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        requests.append({key: known.get(key, np.zeros_like(ids)) for key in case.inputs()})
    return requests


class _Server:
    """Without a file for ONNX Runtime, it is Planish that serves."""

    def __init__(self, case: Case, onnx: Path | None, threads: int) -> None:
        requests = _requests(case)
        start = _start_planish(case) if onnx is None else _start_onnx_runtime(case, onnx)
        answers, new_shapes = [], {}
        began = time.perf_counter()
        run, prepare_ms = start(threads)
        for request in requests:
            before = prepare_ms()
            answers.append(run(request)[0][-1, -1].copy())
            new_shapes.setdefault(request["input_ids"].shape, prepare_ms() - before)
        seconds = time.perf_counter() - began
        spent = list(new_shapes.values())[_EXACT_REQUESTS:]
        self._outcome = _Outcome(seconds, machine.peak_bytes(), answers, spent)

    def outcome(self) -> _Outcome:
        return self._outcome


# Takes the threads, and gives what runs a request and what reads the session's counter.
_Starter = Callable[[int], tuple[Callable[[Tensors], Any], Callable[[], float]]]


def _start_planish(case: Case) -> _Starter:
    import planish

    def start(threads: int) -> tuple[Callable[[Tensors], Any], Callable[[], float]]:
        session = planish.Session(case.model, threads=threads)
        return runner_of(session, case), lambda: session.prepare_ms

    return start


def _start_onnx_runtime(case: Case, model: Path) -> _Starter:
    import onnxruntime

    inputs, outputs = onnx_conversion.tensor_names(case)

    def start(threads: int) -> tuple[Callable[[Tensors], Any], Callable[[], float]]:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

        def run(request: Tensors) -> Any:
            return session.run(outputs, dict(zip(inputs, request.values(), strict=True)))

        return run, lambda: 0.0

    return start


def _convert(case: Case, target: Path) -> None:
    """The plain graph has the case's own sizes, which are freed again."""
    import tensorflow.compat.v1 as tf

    graph_def = tf.GraphDef.FromString(plain_graph.file_of(case).read_bytes())
    for node in graph_def.node:
        node.attr.pop("_output_shapes", None)
        if node.name in plain_graph.input_names(case):
            for dim in node.attr["shape"].shape.dim:
                dim.size = -1
    onnx_conversion.convert(graph_def, *onnx_conversion.tensor_names(case), target)
