"""Optimizes a model for TensorFlow, or for later."""

from __future__ import annotations

import json
import os
from collections.abc import MutableMapping
from typing import TYPE_CHECKING, Any, TypeVar, overload

from planish import _native, _options
from planish._option_types import Options
from planish._types import Function, KerasModel, Message, Names, PathLike, Source, listed

if TYPE_CHECKING:
    from typing_extensions import Unpack

_Output = TypeVar("_Output", bound=PathLike)
_Message = TypeVar("_Message", bound=Message)


class _Arguments(Options, total=False):
    feeds: Any
    fetches: Any
    signatures: Names | None
    config: Source | None
    report: MutableMapping[str, Any] | None
    overwrite: bool


@overload
def optimize(model: Source, output: _Output, **options: Unpack[_Arguments]) -> _Output: ...
@overload
def optimize(
    model: PathLike | bytes | KerasModel | Function,
    output: None = None,
    **options: Unpack[_Arguments],
) -> bytes: ...
@overload
def optimize(model: _Message, output: None = None, **options: Unpack[_Arguments]) -> _Message: ...
def optimize(model: Source, output: PathLike | None = None, **options: Any) -> Any:
    """As `planish optimize`, with `feeds`, `fetches` and `signatures` for what to keep.

    With `output`, it writes there and returns that path. Otherwise a GraphDef gives a GraphDef,
    and anything else the bytes of one. A dictionary given as `report` gets what each pass did.
    Only with `overwrite` does it replace what the output would not keep.
    """
    report = options.pop("report", None)
    overwrite = bool(options.pop("overwrite", False))
    kept = (listed(options.pop(key, None)) for key in ("signatures", "feeds", "fetches"))
    choice = _native.Choice(*kept)
    settings = _options.settings(_options.plain_values(options))
    destination = None if output is None else _native.Destination(os.fsencode(output), overwrite)
    graph_def, done = _options.load(model, settings).optimize(choice, settings, destination)
    if report is not None:
        report.update(json.loads(done))
    if output is not None:
        return output
    kind: Any = type(model)
    return kind.FromString(graph_def) if kind.__name__ == "GraphDef" else graph_def
