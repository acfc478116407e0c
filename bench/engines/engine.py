"""What the benchmark needs from an engine."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from bench.case import Case, Tensors


@dataclass(frozen=True)
class Turn:
    median_us: float
    # Only Planish reports this: a peer's conversion is not comparable work.
    prepare_ms: float | None = None
    # From the file to a session that holds the weights. Not for a converted model.
    load_ms: float | None = None
    # The most memory that the process has had resident: by the end of loading, and ever.
    load_peak_bytes: int | None = None
    peak_bytes: int | None = None
    weight_bytes: int | None = None


class Runner(ABC):
    """An engine with one case, on fixed cores. Every method may raise WorkerError."""

    @abstractmethod
    def answer(self) -> Tensors:
        """The fetches of the first run after loading, which matters if the model has state."""

    @abstractmethod
    def take_turn(self, seconds: float) -> Turn:
        """Warms up, then runs the case again and again for about `seconds`."""

    @abstractmethod
    def close(self) -> None:
        """Ends the runner's process, if it has one."""


class Engine(ABC):
    title: str
    # Tells apart the members of variants().
    variant = ""
    # A narrow engine's error is reported, where any other's must be within the case's tolerance.
    is_narrow = False

    @abstractmethod
    def version(self) -> str: ...

    @abstractmethod
    def start(self, case: Case, cores: Sequence[int]) -> Runner:
        """Uses one thread for each of `cores`. Raises WorkerError if it cannot run the case."""

    def variants(self, case: Case) -> list["Engine"]:
        """The ways in which this engine can take the case. The fastest one counts."""
        return [self]
