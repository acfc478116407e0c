"""Every op, under TensorFlow's name, as a function that makes a formula.

Inputs go by position, one tensor each, and attributes by keyword:

    ops.ConcatV2(a, b, 0)
    ops.MatMul(x, w, transpose_b=True)
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from planish import _native
from planish._arrays import as_constant


def __getattr__(op: str) -> Callable[..., _native.Expr]:
    if op.startswith("__"):
        raise AttributeError(op)

    def apply(*inputs: Any, **attrs: Any) -> _native.Expr:
        return _native.apply(op, inputs, {name: _plain(value) for name, value in attrs.items()})

    apply.__name__ = apply.__qualname__ = op
    globals()[op] = apply
    return apply


def _plain(value: Any) -> Any:
    """A dtype goes by its name, an unknown dimension is -1, and an unknown rank stays None."""
    if isinstance(value, list | tuple):
        return [-1 if item is None else _plain(item) for item in value]
    if isinstance(value, np.dtype | type):
        return np.dtype(value).name
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise OverflowError(f"an attribute can't hold {value}")
    if value is None or isinstance(value, int | float | str | bytes):
        return value
    return as_constant(value)
