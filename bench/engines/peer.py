"""An engine that is called from Python, in a worker process."""

import statistics
import time
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from bench import conversions, machine
from bench.case import Case, Tensors, as_array
from bench.engines.engine import Engine, Runner, Turn
from bench.worker import Worker, start

# Runs the case once. The result is indexed by a fetch's position.
Call = Callable[[], Any]

_MIN_TIMED_CALLS = 5
_WARM_UP_SHARE = 0.2


class Peer(Engine):
    package: str
    environment: ClassVar[Mapping[str, str]] = {}
    # For load() to set: see Turn.
    load_ms: float | None = None

    @abstractmethod
    def model_for(self, case: Case) -> Path:
        """The model in a form that the engine reads."""

    @abstractmethod
    def load(self, case: Case, model: Path, threads: int) -> Call:
        """Runs in the worker. Returns the cheapest ordinary way to run the case."""

    def version(self) -> str:
        return conversions.version_of(self.package)

    def start(self, case: Case, cores: Sequence[int]) -> Runner:
        model = self.model_for(case)
        worker = start(self.title, cores, self.environment)
        try:
            worker.create(_LoadedCase, self, case, model, len(cores))
        except BaseException:
            worker.close()
            raise
        return _RemoteRunner(worker)


class _RemoteRunner(Runner):
    def __init__(self, worker: Worker) -> None:
        self._worker = worker

    def answer(self) -> Tensors:
        return self._worker.call("answer")

    def take_turn(self, seconds: float) -> Turn:
        return self._worker.call("take_turn", seconds, extra_seconds=2 * seconds)

    def close(self) -> None:
        self._worker.close()


class _LoadedCase:
    """The worker's side of _RemoteRunner."""

    def __init__(self, peer: Peer, case: Case, model: Path, threads: int) -> None:
        self._call = peer.load(case, model, threads)
        self._load_ms = peer.load_ms
        outputs = self._call()
        self._answer = {name: as_array(outputs[index]) for index, name in enumerate(case.fetches)}

    def answer(self) -> Tensors:
        return self._answer

    def take_turn(self, seconds: float) -> Turn:
        # The warm-up also outlasts the spinning threads of the engine that ran before.
        _durations_ns(self._call, seconds * _WARM_UP_SHARE, min_calls=1)
        median_us = statistics.median(_durations_ns(self._call, seconds, _MIN_TIMED_CALLS)) / 1e3
        return Turn(median_us, load_ms=self._load_ms, peak_bytes=machine.peak_bytes())


def _durations_ns(call: Call, seconds: float, min_calls: int) -> list[int]:
    clock = time.perf_counter_ns
    durations: list[int] = []
    end = clock()
    deadline = end + seconds * 1e9
    while end < deadline or len(durations) < min_calls:
        start = clock()
        call()
        end = clock()
        durations.append(end - start)
    return durations
