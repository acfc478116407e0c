"""Measures what each pass buys."""

import json
import os
from collections.abc import Mapping
from typing import Any, Unpack

from planish import _arrays, _native, _options
from planish._options import Options, PathLike, Source
from planish._signature import choose_key, interfaces_of, with_port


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
    settings = _options.settings_of(options, config, threads)
    loaded = _options.load(model, settings)
    if html is not None:
        _native.check_output(loaded, os.fsencode(html), overwrite)
    values = dict(inputs or {})
    outputs = _options.listed(fetches)
    interfaces = interfaces_of(loaded)
    if signature is not None or not outputs or (inputs is None and interfaces):
        chosen = interfaces[choose_key(list(interfaces), signature)]
        values = (dict.fromkeys(chosen.inputs) if inputs is None else {}) | chosen.defaults | values
        values = {_tensor(key, chosen.inputs): value for key, value in values.items()}
        outputs = [_tensor(key, chosen.outputs) for key in outputs or chosen.outputs]
    tensors = [
        None if value is None else _arrays.to_tensor(name, value, None)
        for name, value in values.items()
    ]
    title = os.fspath(model) if isinstance(model, str | os.PathLike) else "model"
    report, page = _native.impact(
        loaded, list(values), tensors, outputs, settings, seconds, "" if html is None else title
    )
    if html is not None:
        _native.write_file(os.fsencode(html), page)
    return json.loads(report)


def _tensor(name: str, endpoints: Mapping[str, Any]) -> str:
    return with_port(endpoints[name].name) if name in endpoints else name
