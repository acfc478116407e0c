"""Everything that a run measured, and the rules by which figures are compared."""

import dataclasses
import json
from dataclasses import dataclass

from bench.measure import Measurement
from bench.study import Study


@dataclass(frozen=True)
class EngineInfo:
    title: str
    version: str
    is_peer: bool
    is_narrow: bool = False


@dataclass(frozen=True)
class Results:
    cpu: str
    python: str
    engines: dict[str, EngineInfo]
    threads: list[int]
    rounds: int
    seconds: float
    cases: list[str]
    skipped_cases: list[str]
    measurements: list[Measurement]

    def best(self, case: str, engine: str, threads: int) -> Measurement | None:
        """The engine's fastest variant. A peer, but not Planish, may also use fewer threads."""
        eligible = (
            m
            for m in self.measurements
            if (m.case, m.engine, m.failure) == (case, engine, None)
            and (m.threads <= threads if self.engines[engine].is_peer else m.threads == threads)
        )
        return min(eligible, key=lambda m: m.median_us, default=None)

    def fastest_peer(self, case: str, threads: int, is_narrow: bool = False) -> Measurement | None:
        bests = (
            self.best(case, name, threads)
            for name, info in self.engines.items()
            if info.is_peer and info.is_narrow == is_narrow
        )
        return min(filter(None, bests), key=lambda m: m.median_us, default=None)

    def speed_up(
        self, rival: Measurement | None, threads: int, engine: str = "planish"
    ) -> float | None:
        """How many times as fast as `rival` the engine is, if both have a time."""
        best = rival and self.best(rival.case, engine, threads)
        return rival.median_us / best.median_us if rival and best else None

    def planish_failed(self) -> bool:
        return any(m.failure and not self.engines[m.engine].is_peer for m in self.measurements)

    def to_json(self) -> str:
        document = dataclasses.asdict(self)
        for entry, measurement in zip(document["measurements"], self.measurements, strict=True):
            entry["median_us"] = None if measurement.failure else measurement.median_us
        return json.dumps(document, indent=2) + "\n"


@dataclass(frozen=True)
class NarrowResults(Results):
    # The `max_error` of each engine that has one.
    bounds: dict[str, float]
    weight_bytes: dict[str, int]
    # By case, then by engine.
    studies: dict[str, dict[str, Study]]
