"""Generates with distilgpt2 after prompts of many lengths, from the file to the last token."""

import dataclasses
import itertools
import time
from pathlib import Path
from typing import Any

import numpy as np

from bench import case as cases
from bench import machine, pretrained, report, serving
from bench.case import Case
from bench.worker import WorkerError

_PROMPTS = 200
_NEW_TOKENS = 8
_VOCABULARY = 50_000


@dataclasses.dataclass(frozen=True)
class _Outcome(serving.Outcome):
    # A row for each prompt.
    tokens: Any


def markdown(thread_counts: list[int], rounds: int) -> str:
    """The extension must be built. Each figure is that of the round with the median time."""
    rows = [["Model", "Threads", "Weights, MB", "Planish, s", "Planish, MB"]]
    rows[0] += ["ONNX Runtime, s", "ONNX Runtime, MB"]
    models = cases.find([pretrained.build_decoders()])[0]
    for case, threads in itertools.product(models, thread_counts):
        ours, *theirs = serving.median_outcomes(_serve, case, _files_of(case), threads, rounds)
        weights = sum(file.stat().st_size for file in case.model.glob("variables/*"))
        row = [case.folder.name, str(threads), f"{weights / 1e6:.0f}"]
        for each in (ours, *theirs):
            np.testing.assert_array_equal(each.tokens, ours.tokens)
            row += [f"{each.seconds:.1f}", f"{each.peak_bytes / 1e6:.0f}"]
        rows.append(row + ["does not convert"] * (len(rows[0]) - len(row)))
    title = f"{_NEW_TOKENS} tokens after each of {_PROMPTS} prompt lengths"
    return report.titled_table(title, rows) + "\n"


def _files_of(case: Case) -> list[Path | None]:
    try:
        return [None, serving.free_onnx(case)]
    except WorkerError:
        return [None]


def _serve(case: Case, onnx: Path | None, threads: int) -> _Outcome:
    rng = np.random.default_rng(1)
    lengths = rng.permutation(_PROMPTS) + 1
    prompts = [rng.integers(_VOCABULARY, size=(1, length), dtype=np.int32) for length in lengths]
    example = case.inputs()
    generate = _generate_in_graph if "new_tokens" in example else _generate_by_steps
    start = serving.starter(case, onnx)
    began = time.perf_counter()
    run, _ = start(threads)
    tokens = [generate(run, example | {"input_ids": prompt}) for prompt in prompts]
    return _Outcome(time.perf_counter() - began, machine.peak_bytes(), np.array(tokens))


def _generate_in_graph(run: serving.Runner, request: cases.Tensors) -> list[int]:
    (tokens,) = run(request | {"new_tokens": np.array(_NEW_TOKENS, np.int32)})
    return list(tokens[0])


def _generate_by_steps(run: serving.Runner, request: cases.Tensors) -> list[int]:
    """The fetches are the logits and then each layer's past, as the request has them."""
    ids, *past = request.values()
    past = [each[..., :0, :] for each in past]
    tokens = []
    for _ in range(_NEW_TOKENS):
        logits, *past = run(dict(zip(request, [ids, *past], strict=True)))
        tokens.append(int(logits.argmax()))
        ids = np.array([tokens[-1:]], np.int32)
    return tokens
