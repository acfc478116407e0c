"""Optimizes a model for TensorFlow, or for later."""

from __future__ import annotations

import json
import os
from collections.abc import MutableMapping
from typing import Any, TypeVar, Unpack, overload

from planish import _native, _options
from planish._options import Message, Options, PathLike, Source

_Output = TypeVar("_Output", bound=PathLike)
_Message = TypeVar("_Message", bound=Message)


class _Arguments(Options, total=False):
    feeds: Any
    fetches: Any
    signatures: _options.Names | None
    config: Source | None
    report: MutableMapping[str, Any] | None
    overwrite: bool


@overload
def optimize(model: Source, output: _Output, **options: Unpack[_Arguments]) -> _Output: ...
@overload
def optimize(
    model: PathLike | bytes, output: None = None, **options: Unpack[_Arguments]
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
    overwrite = options.pop("overwrite", False)
    config = options.pop("config", None)
    signatures, feeds, fetches = (
        _options.listed(options.pop(key, None)) for key in ("signatures", "feeds", "fetches")
    )
    settings = _options.settings_of(options, config)
    path = None if output is None else os.fsencode(output)
    graph_def, done = _native.optimize(
        _options.load(model, settings), signatures, feeds, fetches, settings, path, overwrite
    )
    if report is not None:
        report.update(json.loads(done))
    if output is not None:
        return output
    kind: Any = type(model)
    return kind.FromString(graph_def) if kind.__name__ == "GraphDef" else graph_def
