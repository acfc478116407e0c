"""Sets each precision of Planish against the peers, in float32 and in their narrow arithmetic."""

import statistics
import sys
from collections.abc import Iterable
from pathlib import Path

from bench import machine, report
from bench.case import Case
from bench.engines import narrow_peers
from bench.engines.engine import Engine
from bench.engines.litert import LiteRt
from bench.engines.onnxruntime import OnnxRuntime
from bench.engines.openvino import OpenVino
from bench.engines.peer import Call, Peer
from bench.launcher import WITH_PACKAGE
from bench.measure import Measurement, measure

_PRECISIONS = ("float32", "int16", "bfloat16", "int8")
_PEERS = (
    OnnxRuntime(),
    OpenVino(),
    LiteRt(),
    narrow_peers.OpenVinoDefault(),
    narrow_peers.OpenVinoInt8(),
    narrow_peers.LiteRtInt8(),
    narrow_peers.OnnxRuntimeInt8(),
)


class _PlanishFromPython(Peer):
    package = "planish"
    environment = WITH_PACKAGE

    def __init__(self, precision: str) -> None:
        self.title = precision
        self.is_narrow = precision != "float32"

    def model_for(self, case: Case) -> Path:
        return case.model

    def load(self, case: Case, model: Path, threads: int) -> Call:
        import planish

        tags = None if case.signature is None else case.tags
        session = planish.Session(model, tags=tags, threads=threads, precision=self.title)
        inputs = case.inputs()
        if case.signature is None:
            return lambda: session.run(case.fetches, inputs)
        signature = session.signatures[case.signature]
        return lambda: list(map(signature(**inputs).__getitem__, case.fetches))


def markdown(cases: list[Case], thread_counts: list[int], rounds: int, seconds: float) -> str:
    """The extension must be built."""
    engines: dict[str, Engine] = {
        engine.title: engine for engine in (*map(_PlanishFromPython, _PRECISIONS), *_PEERS)
    }
    measurements: list[Measurement] = []
    for case in cases:
        for threads in thread_counts:
            print(f"{case.name}, threads: {threads}", file=sys.stderr)
            measurements += measure(case, engines, threads, rounds, seconds)
    sections = [machine.description()]
    for threads in thread_counts:
        sections.append(_table([case.name for case in cases], threads, measurements))
    failures = (f"- {m.engine} on `{m.case}`: {m.failure.kind}" for m in measurements if m.failure)
    return "\n\n".join([*sections, "\n".join(dict.fromkeys(failures))]).rstrip() + "\n"


def _table(cases: list[str], threads: int, measurements: list[Measurement]) -> str:
    """Each cell has a speed-up over the fastest float32 peer, and the answer's error."""

    def fastest(case: str, engines: Iterable[str]) -> Measurement | None:
        """A peer, but not Planish, may also use fewer threads."""
        names = set(engines)
        eligible = (
            m
            for m in measurements
            if m.case == case and m.engine in names and not m.failure
            if m.threads == threads or (m.threads < threads and m.engine not in _PRECISIONS)
        )
        return min(eligible, key=lambda m: m.median_us, default=None)

    columns = [*_PRECISIONS, *(peer.title for peer in _PEERS if peer.is_narrow)]
    ratios: dict[str, list[float]] = {name: [] for name in columns}
    rows = [["Model", "Fastest float32 peer, ms", *columns]]
    for case in cases:
        base = fastest(case, (peer.title for peer in _PEERS if not peer.is_narrow))
        if base is None:
            continue
        rows.append([f"`{case}`", f"{base.median_us / 1e3:.3g} ({base.engine})"])
        for name in columns:
            if best := fastest(case, [name]):
                ratios[name].append(base.median_us / best.median_us)
            rows[-1].append(f"{ratios[name][-1]:.2f}x, {best.error:.2g}" if best else "")
    means = (f"{statistics.geometric_mean(each):.2f}x" if each else "" for each in ratios.values())
    rows.append(["Geometric mean", "", *means])
    return report.titled_table(f"{threads} thread{'s' * (threads != 1)}", rows)
