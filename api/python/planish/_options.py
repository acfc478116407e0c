"""Where a model comes from, and how it is optimized and run."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol, TypedDict, runtime_checkable

from planish import _native
from planish._errors import NotFoundError

PathLike = str | os.PathLike[str]
Names = str | Iterable[str]


@runtime_checkable
class Message(Protocol):
    """One of TensorFlow's protocol buffers."""

    def SerializeToString(self) -> bytes: ...


Source = PathLike | bytes | Message


class Options(TypedDict, total=False):
    """Each means what the command line's flag of that name does."""

    tags: Names | None
    checkpoint: PathLike | None
    initializers: Names | None
    allowed_folders: PathLike | Iterable[PathLike] | None
    mmap: bool
    opt_level: str | None
    jit: str | None
    cse: bool
    constant_folding: bool
    function_inlining: bool
    strict_math: bool
    max_folded_constant_bytes: int | None
    enable_passes: Names | None
    disable_passes: Names | None
    profiling_mode: Names | None
    cache: PathLike | None
    timeout: float | None


def set_limit(name: str, value: int) -> None:
    """Changes a bound on what any model in this process may take."""
    _native.set_limit(name, value)


def limits() -> dict[str, int]:
    return dict(_native.limits())


def listed(names: Any) -> list[str]:
    """One name or several. TensorFlow's tensors and operations stand for theirs."""
    if names is None:
        return []
    if isinstance(names, str) or hasattr(names, "name"):
        names = [names]
    return [getattr(name, "name", name) for name in names]


def settings_of(
    options: Mapping[str, Any], config: Source | None = None, threads: int | None = None
) -> dict[str, Any]:
    """Plain values, for the extension and for a pickle."""
    for key in options.keys() - Options.__annotations__.keys():
        raise TypeError(
            f"there is no option {key!r}; there are {', '.join(Options.__annotations__)}"
        )
    settings = {key: value for key, value in options.items() if value is not None}
    for key, value in settings.items():
        if key in ("tags", "enable_passes", "disable_passes"):
            settings[key] = [part for name in listed(value) for part in name.split(",")]
        elif key == "initializers":
            settings[key] = listed(value)
        elif key == "profiling_mode":
            settings[key] = ",".join(listed(value)) or None
        elif key in ("checkpoint", "cache"):
            settings[key] = os.fsencode(value)
        elif key == "allowed_folders":
            folders = [value] if isinstance(value, str | os.PathLike) else value
            settings[key] = [os.fsencode(folder) for folder in folders]
    return {**settings, "config": _config_bytes(config), "threads": threads}


def load(model: Source, settings: Mapping[str, Any]) -> _native.Model:
    if isinstance(model, str | os.PathLike):
        return _native.load(os.fsencode(model), True, settings)
    return _native.load(_bytes_of(model, "a model"), False, settings)


def _config_bytes(config: Source | None) -> bytes | None:
    if config is None:
        return None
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
    return _bytes_of(config, "a config")


def _is_file(text: str) -> bool:
    try:
        return Path(text).is_file()
    except (OSError, ValueError):
        return False


def _bytes_of(source: object, role: str) -> bytes:
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if isinstance(source, Message):
        return source.SerializeToString()
    raise TypeError(f"{role} is a path, bytes or a protocol buffer, not {type(source).__name__}")
