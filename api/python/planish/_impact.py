"""Measures what each pass buys."""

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
    seconds: float = 0.3,
    html: PathLike | None = None,
    overwrite: bool = False,
    config: Source | None = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> dict[str, Any]:
    """What `planish impact --json` prints. Without `inputs`, they are generated."""
    values = _options.plain_values({"config": config, "threads": threads, **options})
    settings = _native.Settings(values)
    report = _native.impact(
        _options.load(model, settings),
        _native.Choice(listed(signature), [], listed(fetches)),
        None if inputs is None else [(name_of(key), value) for key, value in inputs.items()],
        settings,
        seconds,
        html=None if html is None else _native.Destination(os.fsencode(html), bool(overwrite)),
        title=os.fspath(model) if isinstance(model, str | os.PathLike) else "model",
    )
    return json.loads(report)
