"""Checks Planish on large ONNX models, and times it against ONNX Runtime and OpenVINO."""

import argparse
import statistics
import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import onnx
import onnx.version_converter
import onnxruntime
import openvino
import planish
from onnx.reference import ReferenceEvaluator

from bench.onnx_models.cases import CASES, MINILM_INT8, RANDOM, Case, Tensors, sentences
from bench.rounds import best_milliseconds

Engine = Callable[[Tensors], list[Any]]
TOLERANCE = 1e-3
DRAWS = 48


def start_onnx_runtime(path: str, threads: int) -> Engine:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return partial(onnxruntime.InferenceSession(path, options).run, None)


def start_openvino(path: str, threads: int) -> Engine:
    settings = {
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "f32",
        # Otherwise it rounds the inputs of products by four-bit weights to int8.
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0,
        "PERFORMANCE_HINT": "LATENCY",
    }
    request = openvino.Core().compile_model(path, "CPU", settings).create_infer_request()
    return lambda inputs: list(
        request.infer(inputs, share_inputs=True, share_outputs=True).values()
    )


def start_planish(path: str, threads: int) -> Engine:
    names = [output.name for output in onnx.load(path, load_external_data=False).graph.output]
    return partial(planish.Session(path, threads=threads).run, names)


ENGINES = {"Planish": start_planish, "ONNX Runtime": start_onnx_runtime, "OpenVINO": start_openvino}


def error_of(got: list[Any], want: list[Any]) -> float:
    """As a share of the largest element of each output."""
    pairs = list(zip(got, want, strict=True))
    if any(a.shape != b.shape for a, b in pairs):
        return np.inf
    return float(np.max([np.abs(a - b).max() / np.abs(b).max() for a, b in pairs]))


def check(name: str, case: Case) -> bool:
    path = str(case.model())
    ours, theirs = start_planish(path, 2), start_onnx_runtime(path, 1)
    error, bound = error_of(ours(case.inputs), theirs(case.inputs)), TOLERANCE
    if case.draw:
        # On some inputs a last bit moves a value to the next level, in either runtime. So the mean
        # errors against the reference are compared.
        reference = ReferenceEvaluator(onnx.version_converter.convert_version(onnx.load(path), 19))
        errors = []
        for _ in range(DRAWS):
            exact = reference.run(None, inputs := case.draw())
            errors.append([error_of(engine(inputs), exact) for engine in (ours, theirs)])
        error, bound = np.mean(errors, axis=0) * [1, 1.5]
    print(f"{name}: error {error:.1e}, bound {bound:.1e}", flush=True)
    return error <= bound


def answer(engine: Engine, requests: list[Tensors]) -> None:
    for inputs in requests:
        engine(inputs)


def compare(name: str, path: str, requests: list[Tensors], threads: int) -> float:
    """Prints a row, in which each engine has its best round, and returns our ratio."""
    engines = [start(path, threads) for start in ENGINES.values()]
    ours, *theirs = best_milliseconds([partial(answer, engine, requests) for engine in engines])
    cells = [f"`{name}`", *(f"{each:.3g}" for each in (ours, *theirs)), f"{min(theirs) / ours:.2f}"]
    print("|", " | ".join(cells), "|", flush=True)
    return float(min(theirs) / ours)


def benchmark(names: Iterable[str], threads: int) -> None:
    print("| Case |", " | ".join(ENGINES), "| Ratio |\n|---|---:|---:|---:|---:|")
    ratios = [
        compare(name, str(CASES[name].model()), [CASES[name].inputs], threads) for name in names
    ]
    print(f"| Geometric mean | | | | {statistics.geometric_mean(ratios):.2f} |")
    mixed = [sentences(RANDOM.integers(1, 5), RANDOM.integers(4, 65)) for _ in range(100)]
    compare("minilm_int8_mixed", MINILM_INT8(), mixed, threads)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(CASES), metavar="CASE")
    parser.add_argument("--time", type=int, metavar="THREADS", help="time them instead")
    arguments = parser.parse_args()
    if arguments.time:
        benchmark(arguments.names, arguments.time)
        return 0
    failed = [name for name in arguments.names if not check(name, CASES[name])]
    return 1 if failed else 0


sys.exit(main())
