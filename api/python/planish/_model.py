"""A graph with its weights and signatures."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, MutableMapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from planish import _native, _options
from planish._option_types import Options
from planish._signature import TensorInfos, describe
from planish._types import Loaded, Names, PathLike, Source, listed, name_of

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class SignatureInfo:
    inputs: TensorInfos
    outputs: TensorInfos


class Model(Loaded):
    """It never changes, and many threads may use it at once. Whatever takes a path takes it too.

    `source` and the options that choose a graph are as for a Session.
    """

    def __init__(self, source: Source, **options: Unpack[Options]) -> None:
        self._loaded = _options.load(source, _options.settings(_options.plain_values(options)))
        # Whether it does all that the file does, and so may replace that.
        self._is_whole: bool = source._is_whole if isinstance(source, Model) else True

    @staticmethod
    def from_text(text: str, **options: Unpack[Options]) -> Model:
        """The text form holds the graphs, but no signatures, variables' values or assets."""
        settings = _options.settings(_options.plain_values(options))
        return edited(_native.Model.from_text(text, settings))

    @staticmethod
    def join(first: Model, second: Model, connections: Mapping[str, str] | None = None) -> Model:
        """Feeds the default signature of `second` from that of `first`.

        `connections` gives, for an input key of the second, an output key of the first. By default
        equal keys connect, or else the only output and the only input.
        """
        pairs = (connections or {}).items()
        return edited(Model(first)._loaded.join(Model(second)._loaded, dict(pairs)))

    @property
    def signatures(self) -> Mapping[str, SignatureInfo]:
        """A bare graph's likely inputs and outputs make its "serving_default"."""
        return {
            key: SignatureInfo(describe(each.inputs), describe(each.outputs))
            for key, each in self._loaded.signatures.items()
        }

    @property
    def node_count(self) -> int:
        """With those of its functions."""
        return self._loaded.node_count

    def edit(self) -> _native.Graph:
        """The main graph of a copy that shares the weights."""
        return self._loaded.edit()

    def variables(self) -> dict[str, Any]:
        """The arrays that a session starts with, by the variable's node. They are not copied."""
        return self._loaded.variables()

    def with_variables(self, values: Mapping[str, Any]) -> Model:
        """A model in which these variables start with copies of these values."""
        return edited(self._loaded.with_variables(list(values.items())))

    def optimize(
        self,
        *,
        feeds: Any = None,
        fetches: Any = None,
        signatures: Names | None = None,
        verify: bool | Mapping[Any, Any] = False,
        tolerance: float | None = None,
        report: MutableMapping[str, Any] | None = None,
        config: Source | None = None,
        **options: Unpack[Options],
    ) -> Model:
        """As `planish optimize`, with `feeds`, `fetches` and `signatures` for what to keep.

        `verify` runs both models, on the inputs that it holds or else on generated ones, and fails,
        naming the pass, if an output differs by more than `tolerance` of its largest value. A
        dictionary given as `report` gets what each pass did.
        """
        inputs = None
        if isinstance(verify, Mapping):
            inputs = [(name_of(key), value) for key, value in verify.items()]
        elif verify:
            inputs = []
        elif tolerance is not None:
            raise TypeError("tolerance is for verify")
        choice = _native.Choice(listed(signatures), listed(feeds), listed(fetches))
        settings = _options.settings(_options.plain_values({"config": config, **options}))
        native, done, keeps_all = self._loaded.optimized(choice, settings, inputs, tolerance)
        if report is not None:
            report.update(json.loads(done))
        optimized = edited(native)
        optimized._is_whole = self._is_whole and keeps_all
        return optimized

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """A GraphDef for .pb or .pbtxt, a SavedModel for a final /, or else as it was loaded."""
        self._loaded.save(_native.Destination(os.fsencode(path), bool(overwrite)), self._is_whole)

    def to_text(self) -> str:
        return self._loaded.to_text()

    def to_graph_def(self) -> bytes:
        return self._loaded.to_graph_def()


def edited(native: _native.Model) -> Model:
    model = Model.__new__(Model)
    model._loaded = native
    model._is_whole = False
    return model
