"""Compiles a model ahead of time."""

from __future__ import annotations

import json
import operator
import os
from collections.abc import Iterable, Mapping, MutableMapping
from typing import TYPE_CHECKING, Any, TypeVar

from planish import _native, _options
from planish._option_types import Options
from planish._types import Names, PathLike, Source, listed, name_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

_Output = TypeVar("_Output", bound=PathLike)
# A size, the name of a free dimension, or None for the model's own size.
Dimension = int | str | None
Shapes = Mapping[Any, Iterable[Dimension]]


def compile(
    model: Source,
    output: _Output,
    *,
    shapes: Shapes | Iterable[Shapes] = (),
    inputs: Mapping[Any, Any] | None = None,
    targets: Names | None = None,
    prepack: bool = False,
    feeds: Any = None,
    fetches: Any = None,
    signatures: Names | None = None,
    report: MutableMapping[str, Any] | None = None,
    overwrite: bool = False,
    config: Source | None = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> _Output:
    """As `planish compile`: writes a .planish file with machine code, and returns its path.

    `shapes` is a dictionary by input, or a list of them for several sets of shapes. A dimension
    that is a string stays free, and is shared by the inputs that name it. A dictionary given as
    `report` gets what `planish compile --json` prints.
    """
    values = _options.plain_values({"config": config, "threads": threads, **options})
    settings = _options.settings(values)
    declared = _declare([shapes] if isinstance(shapes, Mapping) else list(shapes))
    done = _native.compile(
        _options.load(model, settings),
        os.fspath(model) if isinstance(model, str | os.PathLike) else "the model",
        _native.Choice(listed(signatures), listed(feeds), listed(fetches)),
        declared,
        None if inputs is None else [(name_of(key), value) for key, value in inputs.items()],
        listed(targets),
        bool(prepack),
        settings,
        _native.Destination(os.fsencode(output), bool(overwrite)),
    )
    if report is not None:
        report.update(json.loads(done))
    return output


def _declare(sets: list[Shapes]) -> list[_native.DeclaredShape]:
    if not all(isinstance(each, Mapping) for each in sets):
        raise TypeError("shapes: it takes a dictionary by input, or a list of them")
    # The n-th shapes of all inputs go together, so a gap would mix two sets.
    if len({frozenset(map(name_of, each)) for each in sets}) > 1:
        raise ValueError("shapes: each dictionary must name the same inputs")
    return [_declare_one(name_of(key), shape) for each in sets for key, shape in each.items()]


def _declare_one(name: str, shape: Iterable[Dimension]) -> _native.DeclaredShape:
    if isinstance(shape, str | bytes) or not isinstance(shape, Iterable):
        raise TypeError(f"shapes: {name!r} takes a shape like ('batch', 8), not {shape!r}")
    return _native.DeclaredShape(name, list(map(_size_and_name, shape)))


def _size_and_name(dimension: Dimension) -> tuple[int, str]:
    if dimension is None or isinstance(dimension, str):
        return -1, dimension or ""
    return operator.index(dimension), ""
