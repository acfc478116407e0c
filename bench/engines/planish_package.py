"""Planish called from Python, as the peers are."""

import functools
import pickle
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from bench.case import Case, Tensors
from bench.engines.peer import Call, Peer
from bench.launcher import WITH_PACKAGE


class PlanishPackage(Peer):
    """A session uses each core that its process is pinned to."""

    package = "planish"
    environment = WITH_PACKAGE

    def __init__(self, title: str, options: Mapping[str, Any], takes_samples: bool = False) -> None:
        self.title = title
        self.is_narrow = options.get("precision") != "float32"
        self.searches = "max_error" in options
        self.options = options
        self.takes_samples = takes_samples

    def model_for(self, case: Case) -> Path:
        return case.model

    def load(self, case: Case, model: Path, threads: int) -> Call:
        return functools.partial(runner_of(self.open(case), case), case.inputs())

    def open(self, case: Case) -> Any:
        import planish

        tags = None if case.signature is None else case.tags
        samples = case.samples_file if self.takes_samples else None
        return planish.Session(case.model, tags=tags, samples=samples, **self.options)


class PickledPlanish(PlanishPackage):
    """Holds what the original made of its samples, so that this is done only once."""

    def __init__(self, original: PlanishPackage, file: Path) -> None:
        super().__init__(original.title, original.options)
        self._file = file

    def open(self, case: Case) -> Any:
        return pickle.loads(self._file.read_bytes())


def runner_of(session: Any, case: Case) -> Callable[[Tensors], list[Any]]:
    """From inputs to the case's fetches."""
    if case.signature is None:
        return functools.partial(session.run, case.fetches)
    signature = session.signatures[case.signature]
    return lambda inputs: list(map(signature(**inputs).__getitem__, case.fetches))
