"""Serves requests of any size from a fresh Python process, with Planish or ONNX Runtime."""

import dataclasses
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from bench import conversions, machine, plain_graph, worker
from bench.case import Case, Tensors
from bench.engines import onnx_conversion
from bench.engines.planish_package import runner_of
from bench.launcher import WITH_PACKAGE

# From a request, in the order of the case's inputs, to the case's fetches.
Runner = Callable[[Tensors], list[Any]]
# Takes the threads, and gives a runner and what reads the session's counter.
Starter = Callable[[int], tuple[Runner, Callable[[], float]]]


@dataclasses.dataclass(frozen=True)
class Outcome:
    seconds: float
    peak_bytes: int


_Outcome = TypeVar("_Outcome", bound=Outcome)


def median_outcomes(
    serve: Callable[[Case, Path | None, int], _Outcome],
    case: Case,
    files: list[Path | None],
    threads: int,
    rounds: int,
) -> list[_Outcome]:
    """For each of `starter`'s files, which take turns, the round with the median time."""
    cores = machine.cores()[:threads]
    turns = [
        [worker.call_once(cores, WITH_PACKAGE, serve, case, onnx, threads) for onnx in files]
        for _ in range(rounds)
    ]
    return [
        sorted(each, key=lambda outcome: outcome.seconds)[rounds // 2]
        for each in zip(*turns, strict=True)
    ]


def free_onnx(case: Case) -> Path:
    """The case's model for ONNX Runtime, with inputs of any size."""
    sources = [plain_graph.file_of(case)]
    packages = ["tensorflow-cpu", "tf2onnx", "onnx"]
    return conversions.cached(_convert, case, "free.onnx", sources=sources, packages=packages)


def starter(case: Case, onnx: Path | None) -> Starter:
    """Imports the engine. Without a file for ONNX Runtime, it is Planish that serves."""
    return _start_planish(case) if onnx is None else _start_onnx_runtime(case, onnx)


def _start_planish(case: Case) -> Starter:
    import planish

    def start(threads: int) -> tuple[Runner, Callable[[], float]]:
        session = planish.Session(case.model, threads=threads)
        return runner_of(session, case), lambda: session.prepare_ms

    return start


def _start_onnx_runtime(case: Case, model: Path) -> Starter:
    import onnxruntime

    inputs, outputs = onnx_conversion.tensor_names(case)

    def start(threads: int) -> tuple[Runner, Callable[[], float]]:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

        def run(request: Tensors) -> Any:
            return session.run(outputs, dict(zip(inputs, request.values(), strict=True)))

        return run, lambda: 0.0

    return start


def _convert(case: Case, target: Path) -> None:
    """The plain graph has the case's own sizes, which are freed again."""
    # As in onnx_conversion.py, or tf2onnx runs out of memory.
    os.environ["PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION"] = "python"
    import tensorflow.compat.v1 as tf

    graph_def = tf.GraphDef.FromString(plain_graph.file_of(case).read_bytes())
    for node in graph_def.node:
        node.attr.pop("_output_shapes", None)
        if node.name in plain_graph.input_names(case):
            for dim in node.attr["shape"].shape.dim:
                dim.size = -1
    onnx_conversion.convert(graph_def, *onnx_conversion.tensor_names(case), target)
