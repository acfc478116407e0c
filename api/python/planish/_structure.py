"""Nested lists, tuples and dictionaries of fetches."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any


def leaves(structure: Any) -> Iterator[Any]:
    if isinstance(structure, Mapping):
        structure = list(structure.values())
    if isinstance(structure, list | tuple):
        for item in structure:
            yield from leaves(item)
    else:
        yield structure


def rebuild(structure: Any, next_leaf: Callable[[], Any]) -> Any:
    """Copies the nesting, with other leaves."""
    if isinstance(structure, Mapping):
        return {key: rebuild(item, next_leaf) for key, item in structure.items()}
    if isinstance(structure, list | tuple):
        items = [rebuild(item, next_leaf) for item in structure]
        return getattr(structure, "_make", type(structure))(items)
    return next_leaf()
