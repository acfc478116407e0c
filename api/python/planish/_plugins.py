"""Passes and ops that the user writes."""

from __future__ import annotations

import inspect
import runpy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from planish import _native


@dataclass(frozen=True)
class Rule:
    """Rewrites each place that looks like `pattern`, in function bodies too.

    `pattern` is called once, and its parameters are wildcards. `replacement` and `condition` are
    called for each match, with the values that they stand for. One more parameter gets the value
    that the whole pattern matched. The report counts rewrites under `name`, or else the pattern's.
    """

    pattern: Callable[..., Any]
    replacement: Callable[..., Any]
    condition: Callable[..., Any] | None = None
    name: str | None = None


@dataclass(frozen=True)
class Pass:
    """Applies its `rules`, and then calls `edit` with the main graph.

    One that is `exact` promises that every result keeps its bits, and runs under strict math too.
    """

    name: str
    rules: Sequence[Rule] = ()
    edit: Callable[[_native.Graph], object] | None = None
    exact: bool = False


@dataclass(frozen=True)
class CustomOp:
    """An op that loading a model replaces by built-in ones.

    `decomposition` gets the inputs by position, and by keyword the attributes that it has
    parameters for. It returns a formula, or a tuple of one for each output.
    """

    signature: str
    decomposition: Callable[..., Any]


def pack(passes: Iterable[Pass], ops: Iterable[CustomOp]) -> _native.Plugins:
    return _native.Plugins(
        [_pack_pass(each) for each in _all_of(Pass, passes)],
        [(op.signature, _spread(op.decomposition)) for op in _all_of(CustomOp, ops)],
    )


def load(paths: Iterable[str]) -> _native.Plugins:
    """The passes and ops that the files' global variables hold, in the order of those."""
    found = {
        id(value): value
        for path in paths
        for value in runpy.run_path(path, run_name="planish_plugin").values()
    }.values()
    return pack(
        [each for each in found if isinstance(each, Pass)],
        [each for each in found if isinstance(each, CustomOp)],
    )


def _all_of(kind: type, items: Any) -> list[Any]:
    listed = [items] if isinstance(items, kind) else list(items)
    for item in listed:
        if not isinstance(item, kind):
            raise TypeError(f"{item!r} is no planish.{kind.__name__}")
    return listed


def _pack_pass(given: Pass) -> Any:
    rules = [
        (
            rule.name or getattr(rule.pattern, "__name__", "rewrites"),
            _counted(rule.pattern),
            _counted(rule.replacement),
            None if rule.condition is None else _counted(rule.condition),
        )
        for rule in _all_of(Rule, given.rules)
    ]
    return (given.name, rules, given.edit, bool(given.exact))


def _counted(function: Callable[..., Any]) -> tuple[Callable[..., Any], int]:
    """A parameter with a default is the function's own affair."""
    return function, sum(
        each.default is each.empty
        and each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
        for each in inspect.signature(function).parameters.values()
    )


def _spread(decomposition: Callable[..., Any]) -> Callable[..., Any]:
    parameters = inspect.signature(decomposition).parameters
    takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters.values())

    def call(inputs: list[_native.Value], attrs: dict[str, Any]) -> tuple[Any, ...]:
        wanted = {name: value for name, value in attrs.items() if takes_all or name in parameters}
        outputs = decomposition(*inputs, **wanted)
        return outputs if isinstance(outputs, tuple) else (outputs,)

    return call
