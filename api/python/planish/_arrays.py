"""Makes arrays of the feeds that the extension can't read where they are."""

import contextlib
import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from planish._errors import InvalidArgumentError

_NUMBERS = frozenset(map(np.dtype, "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split()))


def as_numbers(feed: str, value: Any) -> NDArray[Any]:
    """An aligned array in C order. The extension converts it to the model's dtype."""
    array = _as_array(feed, value)
    if array.dtype not in _NUMBERS:
        array = _with_known_dtype(feed, array)
    return array if array.flags.aligned and array.flags.c_contiguous else array.copy(order="C")


def as_strings(value: Any) -> NDArray[np.object_]:
    """The extension checks the elements. NumPy's own strings would lose trailing zero bytes."""
    return np.asarray(value, dtype=object, order="C")


def as_either(feed: str, value: Any) -> NDArray[Any]:
    """For a feed whose dtype is not known."""
    is_text = _as_array(feed, value).dtype.kind in "OSU"
    return as_strings(value) if is_text else as_numbers(feed, value)


def as_constant(value: Any) -> NDArray[Any]:
    """For an operand in a formula."""
    with contextlib.suppress(InvalidArgumentError):
        array = as_either("", value)
        if array.dtype != object or all(isinstance(each, bytes | str) for each in array.flat):
            return array
    raise TypeError(f"{reprlib.repr(value)} is neither a formula nor a constant")


def _as_array(feed: str, value: Any) -> NDArray[Any]:
    try:
        return np.asarray(value)
    except (ValueError, OverflowError) as error:
        raise InvalidArgumentError(f"feed '{feed}': {error}") from None


def _with_known_dtype(feed: str, array: NDArray[Any]) -> NDArray[Any]:
    if array.size == 0 or array.dtype.name == "bfloat16":
        return array.astype(np.float32)
    if array.dtype.kind == "O":
        array = _as_array(feed, array.tolist())
    # TensorFlow has no long double.
    dtype = {"g": np.dtype("f8"), "G": np.dtype("c16")}.get(array.dtype.char, array.dtype)
    if dtype.newbyteorder("=") not in _NUMBERS:
        raise InvalidArgumentError(f"feed '{feed}': it is {array.dtype}, but must be numbers")
    return array.astype(dtype.newbyteorder("="), copy=False)
