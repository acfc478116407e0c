"""Derives a timing case for an op from one of its golden cases, by growing the inputs.

Axes of one extent grow together, unless TensorFlow then refuses the inputs. Short lists of
integers, such as axes and paddings, stay as constants.
"""

import collections
import functools
import importlib
import math
import runpy
import statistics
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from bench.breadth import GOLDEN, pipelines
from bench.breadth.draw import Draw, Maker

_SMALL_ELEMENTS = 3_000
_LARGE_ELEMENTS = 500_000
_SMALL_STRINGS = 30
_LARGE_STRINGS = 10_000
_MAX_CONSTANT_INTEGERS = 8
_MAX_RANK = 5
_MAX_TRIED_CASES = 12
# Values are drawn from the first of these that gives finite results.
_DOMAINS = ((-2.0, 2.0), (0.05, 0.95), (1.05, 3.0))

# The report's family for each file of golden cases. The other files' ops move no data, or take
# inputs with a structure that growing would break: pipelines.py has those.
_FAMILIES = {
    "Elementwise": "bits dtypes elementwise special gradients quantize",
    "Moving data": "diagonal pad rearrange space_to_batch split_and_concat transpose",
    "Reductions and sorting": "reductions search sequences",
    "Products": "products",
    "Layers": "nn pooling",
    "Signal": "fourier",
    "Images": "image_sampling",
    "Records and text": "strings string_conversions",
}


@dataclass(frozen=True)
class _Growth:
    call: Any
    arrays: list[Any]
    domain: tuple[float, float]
    extents: tuple[int, ...] = ()

    def is_fed(self, index: int) -> bool:
        array, first = self.arrays[index], self.arrays[0]
        is_list = array.dtype.kind == "i" and array.size <= _MAX_CONSTANT_INTEGERS
        return array.ndim > 0 and (
            not is_list or (array.shape == first.shape and array.size > _MAX_RANK)
        )

    def draw(self, draw: Draw, sizes: dict[int, int]) -> tuple[Any, ...]:
        fed = [index for index in range(len(self.arrays)) if self.is_fed(index)]

        def function(*tensors: Any) -> Any:
            given = dict(zip(fed, tensors, strict=True))
            inputs = [given.get(index, array) for index, array in enumerate(self.arrays)]
            return self.call.add_to_graph(list(map(tf.convert_to_tensor, inputs))).outputs

        return function, *(self._values(draw, self.arrays[index], sizes) for index in fed)

    def _values(self, draw: Draw, old: Any, sizes: dict[int, int]) -> Any:
        shape = [sizes.get(extent, extent) for extent in old.shape]
        if old.dtype.kind not in "fc":
            return draw.rng.choice(old.ravel(), shape).astype(
                "S" if old.dtype == object else old.dtype
            )
        real, imaginary = draw.rng.uniform(*self.domain, [2, *shape])
        return (real + 1j * imaginary if old.dtype.kind == "c" else real).astype(old.dtype)

    def times(self, factor: int) -> dict[int, int]:
        return {extent: extent * factor for extent in self.extents}

    def elements(self, sizes: dict[int, int]) -> int | None:
        """In the largest input or output once grown, or None if there is no finite result."""
        function, *inputs = self.draw(Draw(0, "", is_large=False), sizes)
        try:
            outputs = [each.numpy() for each in tf.function(function, autograph=False)(*inputs)]
        except (tf.errors.OpError, ValueError, TypeError):
            return None
        arrays = [*inputs, *map(np.asarray, outputs)]
        is_finite = all(np.isfinite(each).all() for each in arrays if each.dtype.kind in "fc")
        return max(each.size for each in arrays) if inputs and is_finite else None

    def make(self, at_once: int, at_twice: int, draw: Draw) -> tuple[Any, ...]:
        if any(array.dtype == object for array in self.arrays):
            wanted = _LARGE_STRINGS if draw.is_large else _SMALL_STRINGS
        else:
            wanted = _LARGE_ELEMENTS if draw.is_large else _SMALL_ELEMENTS
        grown_axes = max(np.isin(array.shape, self.extents).sum() for array in self.arrays)
        factor = (wanted / at_once) ** (1 / max(grown_axes, math.log2(at_twice / at_once)))
        sizes = {extent: max(extent, draw.near(extent * factor)) for extent in self.extents}
        # Some ops need their extents to keep an order or a ratio.
        return self.draw(draw, sizes if self.elements(sizes) else self.times(draw.near(factor)))


def makers() -> dict[str, tuple[str, Maker]]:
    """By op, with its family."""
    calls: dict[str, list[Any]] = collections.defaultdict(list)
    families: dict[str, list[str]] = collections.defaultdict(list)
    for family, files in _FAMILIES.items():
        for call in _plain_calls(files.split()):
            calls[call.definition.name].append(call)
            families[call.definition.name].append(family)
    del calls["GuaranteeConst"]  # It moves no data.
    return {
        op: (statistics.mode(families[op]), maker)
        for op in calls
        if op not in pipelines.MAKERS and (maker := _first_that_grows(calls[op]))
    }


def _plain_calls(files: list[str]) -> list[Any]:
    sys.path.append(str(GOLDEN))
    declared = importlib.import_module("harness").declared
    declared.clear()
    for file in files:
        runpy.run_path(str(GOLDEN / "cases" / f"{file}.py"))
    calls = filter(None, (case.plain_call() for case in declared))
    # A .npz file holds no other types.
    return [c for c in calls if all(a.size and a.dtype.kind in "biufcO" for a in c.arrays())]


def _first_that_grows(calls: list[Any]) -> Maker | None:
    def oddness(call: Any) -> tuple[bool, bool, bool]:
        arrays = call.arrays() or [np.zeros(())]
        first = arrays[0]
        usual = (np.float32, np.complex64, np.int32, np.bool_, np.object_)
        return first.dtype not in usual, first.dtype != np.float32, first.ndim not in (2, 3, 4)

    for call in sorted(calls, key=oddness)[:_MAX_TRIED_CASES]:
        for domain in _DOMAINS:
            growth = _Growth(call, call.arrays(), domain)
            if call.inputs and (at_once := growth.elements({})):
                if maker := _grow(growth, at_once):
                    return maker
                break
    return None


def _grow(growth: _Growth, at_once: int) -> Maker | None:
    at_twice = at_once
    for extent in sorted(set(growth.arrays[0].shape) - {1}, reverse=True):
        wider = _Growth(growth.call, growth.arrays, growth.domain, (*growth.extents, extent))
        if elements := wider.elements(wider.times(2)):
            growth, at_twice = wider, elements
    return functools.partial(growth.make, at_once, at_twice) if at_twice >= 2 * at_once else None
