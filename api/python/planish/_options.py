"""Turns a user's options into plain values, which the extension takes and a pickle holds."""

import operator
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from planish import _native
from planish._errors import NotFoundError
from planish._native import OptionType
from planish._types import PathLike, Source, bytes_of, listed, name_of

_TABLE = {option.name: option for option in _native.options()}


def plain_values(options: Mapping[str, Any]) -> dict[str, Any]:
    values = {}
    for name, value in options.items():
        if name not in _TABLE:
            raise TypeError(f"there is no option {name!r}; there are {', '.join(_TABLE)}")
        if value is not None:
            try:
                values[name] = _TO_PLAIN[_TABLE[name].type](value)
            except TypeError as error:
                raise TypeError(f"{name}: {error}") from None
    return values


def portable(values: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out the options that loading has applied, or that concern this machine's files."""
    return {name: value for name, value in values.items() if not _TABLE[name].is_local}


def without_optimizer(options: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out the options that say how to optimize."""
    return {name: value for name, value in options.items() if not _TABLE[name].steers_optimizer}


def load(model: Source, settings: _native.Settings) -> _native.Model:
    if isinstance(model, str | os.PathLike):
        return _native.Model.load(os.fsencode(model), settings)
    return _native.Model.parse(bytes_of(model, "a model"), settings)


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
