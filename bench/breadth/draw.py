"""Seeded sizes and arrays for one case."""

import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

_SPREAD = 1.3


class Draw:
    def __init__(self, seed: int, name: str, is_large: bool) -> None:
        self.rng = np.random.default_rng([seed, zlib.crc32(name.encode()), is_large])
        self.is_large = is_large

    def near(self, size: float) -> int:
        return max(1, round(size * _SPREAD ** self.rng.uniform(-1, 1)))

    def size(self, small: int, large: int) -> int:
        return self.near(large if self.is_large else small)

    def floats(self, *shape: int, dtype: Any = np.float32) -> Any:
        return self.rng.standard_normal(shape).astype(dtype)

    def fractions(self, *shape: int) -> Any:
        return self.rng.random(shape, np.float32)

    def complexes(self, *shape: int) -> Any:
        return self.floats(*shape) + 1j * self.floats(*shape)

    def ints(self, limit: Any, *shape: int, dtype: Any = np.int32) -> Any:
        return self.rng.integers(limit, size=shape).astype(dtype)

    def words(self, count: int) -> Any:
        """A few are common and most are rare, as in a language."""
        letters = np.array(list("etaoinshrdlucmfwETA"))
        known = ["".join(self.rng.choice(letters, self.rng.integers(2, 11))) for _ in range(2000)]
        return np.array(known, "S")[self.rng.zipf(1.2, count) % len(known)]

    def sentences(self, count: int) -> Any:
        return np.array([b" ".join(row) + b"." for row in self.words(12 * count).reshape(-1, 12)])


# Gives a function of tensors, and then its arguments.
Maker = Callable[[Draw], tuple[Any, ...]]
