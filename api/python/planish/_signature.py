"""A model's entry points."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from planish import _native
from planish._errors import InvalidArgumentError


@dataclass(frozen=True)
class TensorInfo:
    # The graph's name for the tensor.
    name: str
    dtype: np.dtype[Any] | None
    # None for an unknown rank or dimension.
    shape: tuple[int | None, ...] | None


TensorInfos = Mapping[str, TensorInfo]


class Signature:
    """Call it with its inputs by keyword, to get its outputs by key."""

    def __init__(
        self,
        key: str,
        inputs: TensorInfos,
        outputs: TensorInfos,
        call: Callable[[str, dict[str, Any]], dict[str, Any]],
    ) -> None:
        self.inputs = inputs
        self.outputs = outputs
        self._key = key
        self._call = call

    def __call__(self, /, *only_input: Any, **inputs: Any) -> dict[str, Any]:
        if only_input:
            if len(only_input) > 1 or inputs or len(self.inputs) != 1:
                raise InvalidArgumentError(
                    f"signature '{self._key}' takes keywords: {', '.join(self.inputs)}"
                )
            inputs = dict.fromkeys(self.inputs, only_input[0])
        return self._call(self._key, inputs)

    def __repr__(self) -> str:
        return f"<Signature {self._key}({', '.join(self.inputs)}) -> {list(self.outputs)}>"


def describe(endpoints: Sequence[_native.Endpoint]) -> TensorInfos:
    return {
        each.key: TensorInfo(each.tensor, np.dtype(each.dtype) if each.dtype else None, each.shape)
        for each in endpoints
    }
