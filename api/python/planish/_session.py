"""Runs a model."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, Unpack

from planish import _arrays, _native, _options, _structure
from planish._errors import Error
from planish._options import Options, Source
from planish._prepared import Helper, PreparedCall
from planish._signature import Signature, interfaces_of

_TRACE_LEVELS = (None, "SOFTWARE_TRACE", "HARDWARE_TRACE", "FULL_TRACE")
# A pickle has these applied, or they concern this machine's files.
_LEFT_OUT_OF_PICKLES = ("tags", "checkpoint", "initializers", "mmap", "allowed_folders", "cache")


@dataclass(frozen=True)
class Trace:
    # What `run` would have returned.
    outputs: Any
    # json.dump it for Perfetto.
    chrome: dict[str, Any]
    # TensorFlow's message, in binary.
    run_metadata: bytes
    # What is not as it was asked for.
    notes: Sequence[str]


class _Selection(NamedTuple):
    callable: _native.Callable
    dtypes: Sequence[int]
    # For each fetch as it was given. The others are only run.
    has_value: Sequence[bool]


class Session:
    """Holds a model's variables and compiled code. Many threads may use it at once.

    `model` is a path, a file's bytes, or TensorFlow's GraphDef or MetaGraphDef. `config` is a
    ConfigProto or OptimizerOptions: the message, its text, or a file of it. With `compiled`, the
    machine code of a .planish file runs, so trust that file as you would a shared library.
    """

    _natives: tuple[_native.Model, _native.Session] | None

    def __init__(
        self,
        model: Source,
        config: Source | None = None,
        threads: int | None = None,
        *,
        compiled: bool = False,
        **options: Unpack[Options],
    ) -> None:
        settings = {**_options.settings_of(options, config, threads), "compiled": compiled}
        self._start(_options.load(model, settings), settings)

    @property
    def signatures(self) -> Mapping[str, Signature]:
        """A bare graph's likely inputs and outputs make its "serving_default"."""
        return {key: Signature(each, self.run) for key, each in self._interfaces.items()}

    @property
    def stored_clusters(self) -> int:
        """How many clusters so far have run on a compiled model's own code."""
        return _native.stored_clusters(self._open())

    def run(
        self,
        fetches: Any,
        feed_dict: Mapping[Any, Any] | None = None,
        options: Any = None,
        run_metadata: Any = None,
        *,
        timeout: float | None = None,
    ) -> Any:
        """As tf.compat.v1.Session.run, whose RunOptions and RunMetadata it takes too.

        A name is a tensor's, a node's, or a key of the default signature. A node's gives its first
        output, or None if it has none. `timeout` is in seconds, and replaces the session's.
        """
        if options is None:
            return self._run(fetches, feed_dict or {}, timeout, None)[0]
        if timeout is None and options.timeout_in_ms > 0:
            timeout = options.timeout_in_ms / 1e3
        outputs, trace = self._run(
            fetches, feed_dict or {}, timeout, _TRACE_LEVELS[options.trace_level]
        )
        if trace is not None and run_metadata is not None:
            run_metadata.ParseFromString(trace[1])
        return outputs

    def trace(
        self,
        fetches: Any,
        feed_dict: Mapping[Any, Any] | None = None,
        level: str = "SOFTWARE_TRACE",
    ) -> Trace:
        """Runs, and records each op and cluster."""
        outputs, trace = self._run(fetches, feed_dict or {}, None, level)
        chrome, metadata, notes = trace or ('{"traceEvents": []}', b"", ())
        return Trace(outputs, json.loads(chrome), metadata, notes)

    def prepare(self, fetches: Any, feed_shapes: Mapping[Any, Sequence[int]]) -> PreparedCall:
        """The cheapest way to run one fetch, or a list of them, again and again on fixed shapes."""
        feeds = _options.listed(feed_shapes)
        selected, dtypes = _native.select(self._open(), feeds, _options.listed(fetches), (), None)
        helper = Helper(feeds, dtypes, is_single=not isinstance(fetches, list | tuple))
        return _native.bind(selected, list(feed_shapes.values()), helper)

    def take_profile(self) -> dict[str, Any]:
        """Of the runs since the last call, with the tables that `profiling_mode` asks for."""
        return json.loads(_native.take_profile(self._open()))

    def close(self) -> None:
        """Frees the model, once no run or prepared call uses it."""
        self._natives = None
        self._selections.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        session = self._open()
        assert self._natives is not None
        model = self._natives[0]
        return {
            "version": 2,
            "model": _native.pack(model),
            "settings": {k: v for k, v in self._settings.items() if k not in _LEFT_OUT_OF_PICKLES},
            "resources": [
                (kind, key, list(map(_picklable, parts)))
                for kind, key, parts in _native.save_state(session, model)
            ],
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] > 2:
            raise Error(f"the pickle is of version {state['version']}, from a later release")
        model = _options.load(state["model"], state["settings"])
        if state["version"] == 1:
            resources = [("variable", key, [value]) for key, value in state["variables"]]
        else:
            resources = state["resources"]
            _native.skip_initializers(model)
        self._start(model, state["settings"])
        _native.restore_state(self._open(), resources)

    def _start(self, model: _native.Model, settings: dict[str, Any]) -> None:
        self._settings = settings
        self._natives = (model, _native.new_session(model, settings))
        self._interfaces = interfaces_of(model)
        self._selections: dict[tuple[tuple[Any, ...], tuple[Any, ...]], _Selection] = {}

    def _open(self) -> _native.Session:
        if (natives := self._natives) is None:
            raise Error("the session is closed")
        return natives[1]

    def _run(
        self, fetches: Any, feeds: Mapping[Any, Any], timeout: float | None, level: str | None
    ) -> tuple[Any, tuple[str, bytes, Sequence[str]] | None]:
        names = tuple(map(_feed_name, feeds))
        key = (names, tuple(map(_fetch_name, _structure.leaves(fetches))))
        selection = self._selections.get(key)
        if selection is None:
            start = time.monotonic()
            selection = self._selections[key] = self._select(*key, timeout)
            if timeout is not None:
                timeout -= time.monotonic() - start
        values = list(map(_arrays.to_tensor, names, feeds.values(), selection.dtypes))
        results, trace = _native.run(selection.callable, values, timeout, level)
        arrays = map(_arrays.to_array, results)
        outputs = iter([next(arrays) if has_value else None for has_value in selection.has_value])
        return _structure.rebuild(fetches, outputs.__next__), trace

    def _select(
        self, feeds: Sequence[str], fetches: Sequence[str], timeout: float | None
    ) -> _Selection:
        session = self._open()
        has_value = [
            not name.startswith("^") and _native.has_outputs(session, name) for name in fetches
        ]
        tensors = [name for name, gives in zip(fetches, has_value, strict=True) if gives]
        targets = [name.removeprefix("^") for name in fetches if name not in tensors]
        return _Selection(*_native.select(session, feeds, tensors, targets, timeout), has_value)


def _picklable(tensor: _native.Tensor | None) -> _native.Tensor | None:
    if tensor is None:
        return None
    dtype, shape, elements = tensor
    return dtype, shape, elements if isinstance(elements, tuple) else bytes(elements)


def _feed_name(feed: Any) -> str:
    name = feed if isinstance(feed, str) else getattr(feed, "name", None)
    if not isinstance(name, str):
        raise TypeError(f"{feed!r} is neither a name nor one of TensorFlow's tensors")
    return name


def _fetch_name(fetch: Any) -> str:
    """With a caret for one of TensorFlow's operations, which gives no value."""
    return f"^{fetch.name}" if hasattr(fetch, "outputs") else _feed_name(fetch)
