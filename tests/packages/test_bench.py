"""The benchmark's own rules, on figures whose ratios are known."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from samples import CHECKOUT

from bench import case, conversions, machine, narrow_report, worker
from bench.engines.engine import Turn
from bench.engines.planish_package import PickledPlanish, PlanishPackage
from bench.launcher import WITH_PACKAGE
from bench.measure import Failure, Measurement, measure
from bench.results import EngineInfo, NarrowResults
from bench.study import Study, study
from bench.worker import WorkerError

ENGINES = {
    "float32": (False, False),
    "int8": (False, True),
    "max_error=0.03": (False, True),
    "Wide": (True, False),
    "Narrow": (True, True),
    "Broken": (True, True),
}


def timed(name, engine, threads, median_us, error=0):
    return Measurement(name, engine, "", threads, [Turn(median_us)], error=error)


@pytest.fixture
def tables():
    studies = {
        "float32": Study(1, 2_000_000, [], [0, 0, 0], [0, 1, 1, 0]),
        "int8": Study(1, 300_000, [], [0.02, 0.09, 0.04], [0, 1, 0, 0]),
        "max_error=0.03": Study(12, 0, ["int8", "int16"], [0.01, 0.02, 0.05], [0, 1, 1, 0]),
    }
    results = NarrowResults(
        cpu="A CPU",
        python="3",
        engines={name: EngineInfo(name, "1", *kind) for name, kind in ENGINES.items()},
        threads=[1, 2],
        rounds=1,
        seconds=1,
        cases=["a", "b"],
        skipped_cases=[],
        measurements=[
            *(timed("a", "Wide", 1, 8000), timed("a", "Wide", 2, 9000)),
            *(timed("a", "Narrow", 1, 3000, 0.2), timed("a", "Narrow", 2, 2000, 0.2)),
            *(timed("a", "int8", 1, 1000, 0.1), timed("a", "int8", 2, 4000, 0.1)),
            *(timed("b", "Wide", 1, 2000), timed("b", "int8", 1, 1000, 0.3)),
            Measurement("a", "Broken", "", 1, failure=Failure("can't run", "no kernel")),
        ],
        bounds={"max_error=0.03": 0.03},
        weight_bytes={"a": 1_000_000, "b": 0},
        studies={"a": studies, "b": {}},
    )
    sections = narrow_report.markdown(results).split("### ")
    return dict(section.strip().partition("\n\n")[::2] for section in sections)


def test_speed_ups_are_over_the_fastest_float32_peer(tables):
    assert "| `a` | 8.00 (Wide) |  | 8.00x, 0.1 |  | 2.67x, 0.2 |  |" in tables["1 thread"]
    assert "| Geometric mean |  |  | 4.00x |  | 2.67x (1 of 2) |  |" in tables["1 thread"]


def test_only_a_peer_may_use_fewer_threads(tables):
    assert "| `a` | 8.00 (Wide) |  | 2.00x, 0.1 |" in tables["2 threads"]


def test_int8_meets_the_fastest_narrow_peer_that_ran(tables):
    table = tables["1 thread, against the fastest narrow peer"]
    assert "| `a` | 3.00 (Narrow) | 0.2 | 3.00x, 0.1 |" in table
    assert "Broken on `a`: can't run" in tables["Notes"]


def test_studies_give_errors_labels_and_memory(tables):
    rows = {table.splitlines()[-1] for table in tables.values() if table}
    assert rows >= {
        "| `a` | 3 | 0.04, 0.09 | 0.02, 0.05 |",
        "| `a` | 3 | 12 s, 1 of 2, 1 |",
        "| `a` | 4 | 75.0% | 100.0% |",
        "| `a` | 1.0 | 2.00 | 0.30 |",
    }


@pytest.fixture
def digits(tmp_path):
    """The example, as a classifier whose samples and unseen inputs are its own rows."""
    folder = shutil.copytree(CHECKOUT / "examples/digits", tmp_path / "digits")
    fields = json.loads((folder / "case.json").read_bytes())
    (folder / "case.json").write_text(json.dumps(fields | {"scores": "probabilities"}))
    (found,), _ = case.find([folder])
    for name in (case.SAMPLES, case.UNSEEN):
        np.savez(folder / name, **case.stacked([found.inputs()] * 8))
    np.savez(folder / case.UNSEEN_EXPECTED, **case.stacked([found.expected()] * 8))
    return found


def test_a_search_is_studied_once_and_timed_from_its_pickle(digits, tmp_path):
    engine = PlanishPackage("search", {"max_error": 0.01}, takes_samples=True)
    file = tmp_path / "pickle"
    found = worker.call_once(machine.cores(), WITH_PACKAGE, study, engine, digits, file)
    assert found.layers
    assert len(found.errors) == 8
    assert max(found.errors) <= 0.01
    assert found.labels == digits.expected()["probabilities"].argmax(-1).tolist() * 8

    digits.samples_file.unlink()
    (measurement,) = measure(digits, {"search": PickledPlanish(engine, file)}, 1, 1, 0.01)
    assert measurement.failure is None
    assert measurement.error == pytest.approx(found.errors[0], rel=0.01)


def refuse(each, target):
    with (each.folder / "attempts").open("a") as attempts:
        attempts.write("x")
    raise ValueError("no such op")


def crash(each, target):
    try:
        refuse(each, target)
    finally:
        os._exit(1)


@pytest.mark.parametrize("convert", [refuse, crash])
def test_a_failed_conversion_is_tried_once(convert, digits, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", f"{CHECKOUT}:{Path(__file__).parent}", prepend=":")
    for _ in range(2):
        with pytest.raises(WorkerError):
            conversions.cached(convert, digits, "file", sources=[], packages=[])
    assert (digits.folder / "attempts").read_text() == "x"
