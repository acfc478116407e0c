"""Times text models on requests of mixed sizes, from the file to the last answer, in Python."""

import dataclasses
import time
from pathlib import Path
from typing import Any

import numpy as np

from bench import case as cases
from bench import machine, pretrained, report, serving
from bench.case import Case, Tensors

_REQUESTS = 300
_MAX_BATCH = 8
_MAX_LENGTH = 128
_VOCABULARY = 30_000
_EXACT_REQUESTS = 3
_RTOL = 1e-4


@dataclasses.dataclass(frozen=True)
class _Outcome(serving.Outcome):
    # A part of each answer.
    answers: list[Any]
    # For each new shape after the first few.
    prepare_ms: list[float]


def markdown(thread_counts: list[int], rounds: int) -> str:
    """The extension must be built. Each figure is that of the round with the median time."""
    case = cases.find([pretrained.build("minilm")])[0][0]
    onnx = serving.free_onnx(case)
    rows = [["Threads", "Planish, s", "ONNX Runtime, s", "Planish, MB", "ONNX Runtime, MB"]]
    rows[0] += ["New shapes", "Median preparation, ms", "Within 1 ms"]
    for threads in thread_counts:
        ours, theirs = serving.median_outcomes(_serve, case, [None, onnx], threads, rounds)
        for got, want in zip(ours.answers, theirs.answers, strict=True):
            np.testing.assert_allclose(got, want, 0, _RTOL * np.abs(want).max())
        spent = np.array(ours.prepare_ms)
        rows.append([str(threads), f"{ours.seconds:.1f}", f"{theirs.seconds:.1f}"])
        rows[-1] += [f"{each.peak_bytes / 1e6:.0f}" for each in (ours, theirs)]
        rows[-1] += [str(spent.size), f"{np.median(spent):.2f}", str(np.sum(spent <= 1))]
    return report.titled_table(f"MiniLM, {_REQUESTS} requests", rows) + "\n"


def _requests(case: Case) -> list[Tensors]:
    rng = np.random.default_rng(1)
    requests = []
    for _ in range(_REQUESTS):
        shape = [int(rng.integers(1, most, endpoint=True)) for most in (_MAX_BATCH, _MAX_LENGTH)]
        ids = rng.integers(_VOCABULARY, size=shape, dtype=np.int32)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        requests.append({key: known.get(key, np.zeros_like(ids)) for key in case.inputs()})
    return requests


def _serve(case: Case, onnx: Path | None, threads: int) -> _Outcome:
    requests = _requests(case)
    start = serving.starter(case, onnx)
    answers = []
    new_shapes: dict[tuple[int, ...], float] = {}
    began = time.perf_counter()
    run, prepare_ms = start(threads)
    for request in requests:
        before = prepare_ms()
        answers.append(run(request)[0][-1, -1].copy())
        new_shapes.setdefault(request["input_ids"].shape, prepare_ms() - before)
    seconds = time.perf_counter() - began
    spent = list(new_shapes.values())[_EXACT_REQUESTS:]
    return _Outcome(seconds, machine.peak_bytes(), answers, spent)
