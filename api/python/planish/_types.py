"""What several functions take as arguments."""

from __future__ import annotations

import os
import reprlib
from collections.abc import Iterable
from typing import Any, Protocol, runtime_checkable

from planish import _native

PathLike = str | os.PathLike[str]
Names = str | Iterable[str]


@runtime_checkable
class Message(Protocol):
    """One of TensorFlow's protocol buffers."""

    def SerializeToString(self) -> bytes: ...


@runtime_checkable
class KerasModel(Protocol):
    def export(self, folder: str, /) -> Any: ...
    def predict(self, x: Any, /) -> Any: ...


@runtime_checkable
class Function(Protocol):
    """A tf.function, or one of its concrete functions."""

    @property
    def function_type(self) -> Any: ...


class Loaded:
    """The base of planish.Model, for the modules that it imports."""

    _loaded: _native.Model


Source = PathLike | bytes | Message | Loaded | KerasModel | Function


def name_of(tensor: Any) -> str:
    """TensorFlow's tensors and operations stand for their names."""
    name = tensor if isinstance(tensor, str) else getattr(tensor, "name", None)
    if not isinstance(name, str):
        raise TypeError(f"{reprlib.repr(tensor)} is neither a name nor one of TensorFlow's tensors")
    return name


def listed(names: Any) -> list[str]:
    """Takes None, one name or several."""
    if names is None:
        return []
    if isinstance(names, str) or hasattr(names, "name"):
        names = [names]
    return list(map(name_of, names))


def bytes_of(source: object, role: str) -> bytes:
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if isinstance(source, Message):
        return source.SerializeToString()
    raise TypeError(f"{role} is a path, bytes or a protocol buffer, not {type(source).__name__}")
