"""A model's entry points."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from planish import _arrays, _native
from planish._errors import InvalidArgumentError, NotFoundError

DEFAULT_KEY = "serving_default"


@dataclass(frozen=True)
class TensorInfo:
    # In the graph.
    name: str
    dtype: np.dtype[Any] | None
    # None for an unknown rank or dimension.
    shape: tuple[int | None, ...] | None


class Interface:
    """A signature's inputs and outputs, by key."""

    def __init__(
        self,
        key: str,
        inputs: Sequence[_native.Endpoint],
        outputs: Sequence[_native.Endpoint],
        targets: Sequence[str],
    ) -> None:
        self.key = key
        self.inputs = _describe(inputs)
        self.outputs = _describe(outputs)
        self.targets = [f"^{node}" for node in targets]
        self.defaults = {each[0]: _arrays.to_array(each[4]) for each in inputs if each[4]}


class Signature:
    """Call it with its inputs by keyword, to get its outputs by key."""

    def __init__(self, interface: Interface, run: Callable[[Any, Mapping[str, Any]], Any]) -> None:
        self.inputs: Mapping[str, TensorInfo] = interface.inputs
        self.outputs: Mapping[str, TensorInfo] = interface.outputs
        self._interface = interface
        self._fetches = {key: with_port(info.name) for key, info in self.outputs.items()}
        self._feeds = {key: with_port(info.name) for key, info in self.inputs.items()}
        self._run = run

    def __call__(self, /, *only_input: Any, **inputs: Any) -> dict[str, Any]:
        name = f"signature '{self._interface.key}'"
        if only_input:
            if len(only_input) > 1 or inputs or len(self.inputs) != 1:
                raise InvalidArgumentError(f"{name} takes keywords: {', '.join(self.inputs)}")
            inputs = dict.fromkeys(self.inputs, only_input[0])
        values = self._interface.defaults | inputs
        for key in values.keys() - self.inputs.keys():
            raise InvalidArgumentError(
                f"{name} has no input '{key}'; it has {', '.join(self.inputs)}"
            )
        for key in self.inputs.keys() - values.keys():
            raise InvalidArgumentError(f"{name} needs input '{key}'")
        feeds = {feed: values[key] for key, feed in self._feeds.items()}
        if targets := self._interface.targets:
            return self._run((self._fetches, targets), feeds)[0]
        return self._run(self._fetches, feeds)

    def __repr__(self) -> str:
        return (
            f"<Signature {self._interface.key}({', '.join(self.inputs)}) -> {list(self.outputs)}>"
        )


def interfaces_of(model: _native.Model) -> dict[str, Interface]:
    return {each[0]: Interface(*each) for each in _native.signatures(model)}


def choose_key(keys: Sequence[str], wanted: str | None) -> str:
    default = "__call__" if "__call__" in keys and DEFAULT_KEY not in keys else DEFAULT_KEY
    key = wanted or (keys[0] if len(keys) == 1 else default)
    if key not in keys:
        raise NotFoundError(
            f"there is no signature '{key}'; the model has {', '.join(keys) or 'none'}"
        )
    return key


def with_port(tensor: str) -> str:
    """No key has one, so the name can't be taken for a key."""
    return tensor if tensor.rpartition(":")[2].isdecimal() and ":" in tensor else f"{tensor}:0"


def _describe(endpoints: Sequence[_native.Endpoint]) -> dict[str, TensorInfo]:
    return {
        key: TensorInfo(tensor, _arrays.dtype_of(dtype), shape)
        for key, tensor, dtype, shape, _ in endpoints
    }
