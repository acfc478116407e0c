"""What one of Planish's settings does on a case, apart from its speed."""

import pickle
import time
from dataclasses import dataclass
from pathlib import Path

from bench import machine
from bench.case import Case, find, relative_error
from bench.engines.planish_package import PlanishPackage, runner_of
from bench.launcher import CHECKOUT

_FIRST_RUNS = 3


@dataclass(frozen=True)
class Study:
    # To make the session, with any search or calibration.
    opening_s: float
    # Resident after the first runs, beyond what a session of a tiny model needs.
    held_bytes: int
    # The precision of each layer, if a search chose them.
    layers: list[str]
    # For each unseen input, against TensorFlow.
    errors: list[float]
    # For each row of the unseen inputs, if the case is a classifier's.
    labels: list[int]


def study(engine: PlanishPackage, case: Case, pickle_file: Path) -> Study:
    """Needs a new process. A session that took samples is left in `pickle_file`."""
    (tiny,), _ = find([CHECKOUT / "examples/digits"])
    PlanishPackage("tiny", {"precision": "int8"}).load(tiny, tiny.model, 1)()
    inputs = case.inputs()
    baseline = machine.resident_bytes()
    start = time.perf_counter()
    session = engine.open(case)
    opening_s = time.perf_counter() - start
    run = runner_of(session, case)
    for _ in range(_FIRST_RUNS):
        run(inputs)
    held_bytes = machine.resident_bytes() - baseline
    if engine.takes_samples:
        pickle_file.write_bytes(pickle.dumps(session))

    errors, labels = [], []
    for unseen, expected in case.unseen():
        answer = dict(zip(case.fetches, run(unseen), strict=True))
        errors.append(relative_error(answer, expected))
        if case.scores is not None:
            labels += answer[case.scores].argmax(-1).ravel().tolist()
    layers = [each["precision"] for each in session.precisions["layers"]] if engine.searches else []
    return Study(opening_s, held_bytes, layers, errors, labels)
