"""Sets each precision of Planish against the peers, in float32 and in their narrow arithmetic."""

import json
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import machine, worker
from bench.case import Case
from bench.engines import narrow_peers
from bench.engines.engine import Engine
from bench.engines.litert import LiteRt
from bench.engines.onnxruntime import OnnxRuntime
from bench.engines.openvino import OpenVino
from bench.engines.planish_package import PickledPlanish, PlanishPackage
from bench.launcher import WITH_PACKAGE
from bench.measure import Failure, Measurement, measure
from bench.results import EngineInfo, NarrowResults
from bench.study import study

_PRECISIONS = ("float32", "int16", "bfloat16", "int8")
_BOUNDS = (0.01, 0.03)
_OURS = (
    *(PlanishPackage(name, {"precision": name}) for name in _PRECISIONS),
    PlanishPackage("int8, calibrated", {"precision": "int8"}, takes_samples=True),
    *(PlanishPackage(f"max_error={e}", {"max_error": e}, takes_samples=True) for e in _BOUNDS),
)
_PEERS = (
    OnnxRuntime(),
    OpenVino(),
    LiteRt(),
    narrow_peers.OpenVinoDefault(),
    narrow_peers.OpenVinoInt8(),
    narrow_peers.LiteRtInt8(),
    narrow_peers.OnnxRuntimeInt8(),
)


def run(cases: list[Case], thread_counts: list[int], rounds: int, seconds: float) -> NarrowResults:
    """The extension must be built."""
    infos = {
        each.title: EngineInfo(each.title, each.version(), each in _PEERS, each.is_narrow)
        for each in (*_OURS, *_PEERS)
    }
    results = NarrowResults(
        cpu=machine.description(),
        python=platform.python_version(),
        engines=infos,
        threads=thread_counts,
        rounds=rounds,
        seconds=seconds,
        cases=[case.name for case in cases],
        skipped_cases=[],
        measurements=[],
        bounds={each.title: each.options["max_error"] for each in _OURS if each.searches},
        weight_bytes={case.name: _weight_bytes(case) for case in cases},
        studies={case.name: {} for case in cases},
    )
    for case in cases:
        with tempfile.TemporaryDirectory() as scratch:
            ours = _study_ours(case, Path(scratch), results)
            engines = {engine.title: engine for engine in (*ours, *_PEERS)}
            for threads in thread_counts:
                print(f"{case.name}, threads: {threads}", file=sys.stderr)
                results.measurements.extend(measure(case, engines, threads, rounds, seconds))
    return results


def _study_ours(case: Case, scratch: Path, results: NarrowResults) -> list[Engine]:
    """Adds to `results`, and returns the engines to time."""
    threads = max(results.threads)
    cores = machine.cores()[:threads]
    engines: list[Engine] = []
    for engine in _OURS:
        if engine.takes_samples and case.samples_file is None:
            continue
        print(f"{case.name}, {engine.title}", file=sys.stderr)
        file = scratch / engine.title
        try:
            found = worker.call_once(cores, WITH_PACKAGE, study, engine, case, file)
        except worker.WorkerError as error:
            failure = Failure("can't run", str(error))
            results.measurements.append(
                Measurement(case.name, engine.title, "", threads, [], failure)
            )
        else:
            results.studies[case.name][engine.title] = found
            engines.append(PickledPlanish(engine, file) if engine.takes_samples else engine)
    return engines


def _weight_bytes(case: Case) -> int:
    tags = [] if case.signature is None else ["--tags", ",".join(case.tags)]
    command = [sys.executable, "-m", "planish", "inspect", str(case.model), *tags, "--json"]
    return json.loads(subprocess.check_output(command, env=WITH_PACKAGE))["weight_bytes"]
