"""Turns a user's options into plain values, which the extension takes and a pickle holds."""

import operator
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from planish import _exporting, _native, _plugins
from planish._errors import NotFoundError
from planish._native import OptionType
from planish._types import Loaded, PathLike, Source, bytes_of, listed, name_of

_TABLE = {option.name: option for option in _native.options()}
# They hold the user's code, which has no plain form.
_PLUGINS = ("custom_passes", "custom_ops")


def plain_values(options: Mapping[str, Any]) -> dict[str, Any]:
    values = {}
    for name, value in _with_passes_by_name(options).items():
        if name in _PLUGINS:
            values[name] = value
        elif name not in _TABLE:
            raise TypeError(f"there is no option {name!r}; there are {', '.join(_TABLE)}")
        elif value is not None:
            try:
                values[name] = _TO_PLAIN[_TABLE[name].type](value)
            except TypeError as error:
                raise TypeError(f"{name}: {error}") from None
    return values


def settings(values: Mapping[str, Any]) -> _native.Settings:
    """What the result of `plain_values` adds up to."""
    plugins = _plugins.pack(*(values.get(name) or () for name in _PLUGINS))
    return _native.Settings(
        {name: values[name] for name in values if name not in _PLUGINS}, plugins
    )


def portable(values: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out the options that loading has applied, or that concern this machine's files."""
    return {
        name: value
        for name, value in values.items()
        if name in _TABLE and not _TABLE[name].is_local
    }


def without_optimizer(options: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out the options that say how to optimize."""
    steering = {"custom_passes", *(name for name, each in _TABLE.items() if each.steers_optimizer)}
    return {name: value for name, value in options.items() if name not in steering}


def load(model: Source, settings: _native.Settings) -> _native.Model:
    if isinstance(model, Loaded):
        return model._loaded
    if export := _exporting.export_of(model):
        return _exporting.load(export, settings)
    if isinstance(model, str | os.PathLike):
        return _native.Model.load(os.fsencode(model), settings)
    return _native.Model.parse(bytes_of(model, "a model"), settings)


def _with_passes_by_name(options: Mapping[str, Any]) -> Mapping[str, Any]:
    """A Pass that stands in the order of `passes` is one of the `custom_passes` too."""
    order = options.get("passes")
    if isinstance(order, _plugins.Pass):
        order = [order]
    if not isinstance(order, list | tuple):
        return options
    own = [
        *(options.get("custom_passes") or ()),
        *(p for p in order if isinstance(p, _plugins.Pass)),
    ]
    return {**options, "custom_passes": list({id(each): each for each in own}.values())}


def _number(value: Any) -> float:
    if isinstance(value, str | bytes):
        raise TypeError(f"{value!r} is not a number")
    return float(value)


def _folders(folders: PathLike | Iterable[PathLike]) -> list[bytes]:
    return list(map(os.fsencode, [folders] if isinstance(folders, str | os.PathLike) else folders))


def _config(config: Source) -> bytes:
    if (
        isinstance(config, str)
        and not _is_file(config)
        and (not config or {":", "{"} & set(config))
    ):
        return config.encode()
    if isinstance(config, str | os.PathLike):
        try:
            return Path(config).read_bytes()
        except OSError as error:
            raise NotFoundError(f"{config}: can't read the config: {error.strerror}") from None
    # In binary it would pass for a ConfigProto.
    if type(config).__name__ == "OptimizerOptions":
        return f"graph_options {{ optimizer_options {{ {config!s} }} }}".encode()
    return bytes_of(config, "a config")


def _is_file(text: str) -> bool:
    try:
        return Path(text).is_file()
    except (OSError, ValueError):
        return False


def _by_name(mapping: Mapping[Any, Any]) -> dict[str, Any]:
    if not isinstance(mapping, Mapping):
        raise TypeError(f"it takes a dictionary by input, not {type(mapping).__name__}")
    return {name_of(key): value for key, value in mapping.items()}


def _arrays(arrays: Mapping[Any, Any]) -> dict[str, Any]:
    return {name: _native.pack_value(name, value) for name, value in _by_name(arrays).items()}


def _samples(samples: PathLike | Mapping[Any, Any]) -> bytes | dict[str, Any]:
    return os.fsencode(samples) if isinstance(samples, str | os.PathLike) else _arrays(samples)


def _shapes(shapes: Mapping[Any, Iterable[int | None]]) -> dict[str, list[int]]:
    return {
        name: [-1 if size is None else operator.index(size) for size in shape]
        for name, shape in _by_name(shapes).items()
    }


_TO_PLAIN: dict[OptionType, Callable[[Any], Any]] = {
    OptionType.SWITCH: bool,
    OptionType.COUNT: operator.index,
    OptionType.BYTES: operator.index,
    OptionType.NUMBER: _number,
    OptionType.WORD: lambda word: word,
    OptionType.WORDS: listed,
    OptionType.NAMES: listed,
    OptionType.PATH: os.fsencode,
    OptionType.FOLDER: os.fsencode,
    OptionType.FOLDERS: _folders,
    OptionType.CONFIG: _config,
    OptionType.PINS: _arrays,
    OptionType.SHAPES: _shapes,
    OptionType.SAMPLES: _samples,
}
