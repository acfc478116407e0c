"""Between NumPy's arrays and the extension's tensors."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from planish import _native
from planish._errors import InvalidArgumentError

Array = NDArray[Any]

_STRING = 7
_BFLOAT16 = 14
# By TensorFlow's numbers.
_NUMBERS = {
    number: np.dtype(name)
    for number, name in {
        1: "float32",
        2: "float64",
        3: "int32",
        4: "uint8",
        5: "int16",
        6: "int8",
        8: "complex64",
        9: "int64",
        10: "bool",
        17: "uint16",
        18: "complex128",
        19: "float16",
        22: "uint32",
        23: "uint64",
    }.items()
}
_NUMBER_OF = {dtype: number for number, dtype in _NUMBERS.items()}
_QUANTIZED = {11: "int8", 12: "uint8", 13: "int32", 15: "int16", 16: "uint16"}
_AS_RETURNED = {**_NUMBERS, **_QUANTIZED, _STRING: "object", _BFLOAT16: "float32"}


def dtype_of(number: int) -> np.dtype[Any] | None:
    """That of the arrays that a run returns, if it can return any."""
    return np.dtype(_AS_RETURNED[number]) if number in _AS_RETURNED else None


def is_stored_as_returned(number: int) -> bool:
    return number in _NUMBERS or number in _QUANTIZED


def to_tensor(name: str, value: Any, wanted: int | None) -> _native.Tensor:
    """Copies only what has to change. What is left of converting, the extension does and checks."""
    if wanted == _STRING:
        return _to_strings(name, value)
    try:
        array = np.asarray(value)
    except (ValueError, OverflowError) as error:
        raise InvalidArgumentError(f"feed '{name}': {error}") from None
    dtype = _NUMBERS.get(wanted or 0)
    if array.dtype is not dtype:
        if wanted is None and array.dtype.kind in "OSU":
            return _to_strings(name, value)
        array = _nearer(name, array, dtype)
    if not (array.flags.c_contiguous and array.flags.aligned):
        array = array.copy(order="C")
    return _NUMBER_OF[array.dtype], array.shape, array


def to_array(tensor: _native.Tensor) -> Any:
    """As in TensorFlow, a scalar is NumPy's scalar, or bytes."""
    number, shape, elements = tensor
    if number == _STRING:
        array = np.array(elements, dtype=object).reshape(shape)
    elif number == _BFLOAT16:
        array = (np.frombuffer(elements, np.uint16).astype(np.uint32) << 16).view(np.float32)
        array = array.reshape(shape)
    else:
        array = np.ndarray(shape, _AS_RETURNED[number], elements)
    return array if shape else array[()]


def convert(name: str, value: Any, wanted: int) -> Array:
    """Wholly, by the same rules."""
    array: Array = to_tensor(name, value, wanted)[2]
    dtype = np.dtype(_AS_RETURNED[wanted])
    if array.dtype.kind == "f" and dtype.kind in "iu":
        array = np.trunc(array)
    with np.errstate(invalid="ignore"):
        converted = array if array.dtype.kind == "c" else array.astype(dtype, copy=False)
    if converted.dtype != dtype or (converted is not array and (converted != array).any()):
        raise InvalidArgumentError(f"feed '{name}': this {array.dtype} does not fit {dtype}")
    return converted


def _nearer(name: str, array: Array, dtype: np.dtype[Any] | None) -> Array:
    if dtype is not None:
        only_rounds = dtype.kind in "fc" and np.can_cast(array.dtype, dtype, "same_kind")
        if only_rounds or array.size == 0:
            with np.errstate(over="ignore"):
                return array.astype(dtype)
    if array.dtype.name == "bfloat16":
        return array.astype(np.float32)
    if array.dtype.kind == "O":
        array = np.array(array.tolist())
    native = array.dtype.newbyteorder("=")
    if native not in _NUMBER_OF:
        raise InvalidArgumentError(f"feed '{name}': it is {array.dtype}, but must be numbers")
    return array.astype(native, copy=False)


def _to_strings(name: str, value: Any) -> _native.Tensor:
    # Not as NumPy's own strings, which lose trailing zero bytes.
    array = np.asarray(value, dtype=object)
    texts = array.ravel().tolist()
    if not all(isinstance(text, bytes | str) for text in texts):
        raise InvalidArgumentError(f"feed '{name}': the model takes strings, as bytes or str")
    return _STRING, array.shape, texts
