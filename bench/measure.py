"""Checks and times the engines on one case."""

import contextlib
import statistics
from collections.abc import Mapping
from dataclasses import dataclass, field

from bench import machine
from bench.case import Case, relative_error
from bench.engines.engine import Engine, Runner, Turn
from bench.worker import WorkerError


@dataclass(frozen=True)
class Failure:
    kind: str
    reason: str


@dataclass
class Measurement:
    case: str
    engine: str
    variant: str
    threads: int
    turns: list[Turn] = field(default_factory=list)
    failure: Failure | None = None
    error: float = 0

    @property
    def median_us(self) -> float:
        return statistics.median(turn.median_us for turn in self.turns)


def measure(
    case: Case, engines: Mapping[str, Engine], threads: int, rounds: int, seconds: float
) -> list[Measurement]:
    """Only an engine whose answer is right gets timed, and only one engine works at a time."""
    cores = machine.cores()[:threads]
    measurements = []
    contenders: list[tuple[Measurement, Runner]] = []
    with contextlib.ExitStack() as runners:
        for name, engine in engines.items():
            for variant in engine.variants(case):
                measurement = Measurement(case.name, name, variant.variant, threads)
                measurements.append(measurement)
                try:
                    runner = runners.enter_context(contextlib.closing(variant.start(case, cores)))
                    answer = runner.answer()
                    if not variant.is_narrow and (disagreement := case.disagreement(answer)):
                        measurement.failure = Failure("wrong answer", disagreement)
                    else:
                        measurement.error = relative_error(answer, case.expected())
                        contenders.append((measurement, runner))
                except WorkerError as error:
                    measurement.failure = Failure("can't run", str(error))
        for _ in range(rounds):
            _run_round(contenders, seconds)
            # No engine always follows the same one, and a drift in speed favours none.
            contenders.reverse()
    return measurements


def _run_round(contenders: list[tuple[Measurement, Runner]], seconds: float) -> None:
    for measurement, runner in contenders:
        if measurement.failure is None:
            try:
                measurement.turns.append(runner.take_turn(seconds))
            except WorkerError as error:
                measurement.failure = Failure("can't run", str(error))
