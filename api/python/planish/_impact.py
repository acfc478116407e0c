"""Measures what each pass buys, and one model against another."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from planish import _native, _options
from planish._option_types import Options
from planish._types import PathLike, Source, listed, name_of

if TYPE_CHECKING:
    from typing_extensions import Unpack


def impact(
    model: Source,
    inputs: Mapping[str, Any] | None = None,
    *,
    fetches: Any = None,
    signature: str | None = None,
    seconds: float | None = None,
    html: PathLike | None = None,
    overwrite: bool = False,
    config: Source | None = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> dict[str, Any]:
    """What `planish impact --json` prints. Without `inputs`, they are generated."""
    settings = _settings({"config": config, "threads": threads, **options})
    report = _native.impact(
        _options.load(model, settings),
        _native.Choice(listed(signature), [], listed(fetches)),
        _named(inputs),
        settings,
        seconds,
        _destination(html, overwrite),
        _title(model, "model"),
    )
    return json.loads(report)


def compare(
    model: Source,
    against: Source,
    inputs: Mapping[str, Any] | None = None,
    *,
    against_options: Mapping[str, Any] | None = None,
    fetches: Any = None,
    signature: str | None = None,
    seconds: float | None = None,
    html: PathLike | None = None,
    overwrite: bool = False,
    config: Source | None = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> dict[str, Any]:
    """What `planish impact MODEL --against OTHER --json` prints. Its "summary" is for people.

    Both models get the same inputs, which are generated if there are none, and the same options.
    With `against_options`, the baseline has those in place of the optimizer options.
    """
    given = {"config": config, "threads": threads, **options}
    settings = baseline_settings = _settings(given)
    if against_options is not None:
        baseline_settings = _settings({**_options.without_optimizer(given), **against_options})
    report = _native.compare(
        _options.load(model, settings),
        _options.load(against, baseline_settings),
        _native.Choice(listed(signature), [], listed(fetches)),
        _named(inputs),
        settings,
        baseline_settings,
        seconds,
        _destination(html, overwrite),
        f"{_title(model, 'model')} against {_title(against, 'baseline')}",
    )
    return json.loads(report)


def _settings(options: Mapping[str, Any]) -> _native.Settings:
    return _options.settings(_options.plain_values(options))


def _named(inputs: Mapping[str, Any] | None) -> list[tuple[str, Any]] | None:
    return None if inputs is None else [(name_of(key), value) for key, value in inputs.items()]


def _destination(html: PathLike | None, overwrite: bool) -> _native.Destination | None:
    return None if html is None else _native.Destination(os.fsencode(html), bool(overwrite))


def _title(model: Source, default: str) -> str:
    return os.fspath(model) if isinstance(model, str | os.PathLike) else default
