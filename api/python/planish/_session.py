"""Runs a model."""

from __future__ import annotations

import copy
import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from planish import _native, _options, _structure
from planish._errors import Error
from planish._option_types import Options
from planish._signature import Signature, describe
from planish._types import Source, listed, name_of

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

_TRACE_LEVELS = (None, "SOFTWARE_TRACE", "HARDWARE_TRACE", "FULL_TRACE")
_CLOSED = "the session is closed"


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


class PreparedCall(Protocol):
    def __call__(self, *inputs: Any, out: Any = None) -> Any:
        """Takes the feeds in order, and returns the fetch or a tuple of them, as arrays.

        With `out`, it writes into that array or those arrays. Many threads may call it at once.
        """


class Session:
    """Holds a model's variables and compiled code. Many threads may use it at once.

    `model` is a path, a file's bytes, a GraphDef or MetaGraphDef, a Keras model or a tf.function.
    `config` is a ConfigProto or OptimizerOptions: the message, its text, or a file of it. With
    `compiled`, the machine code of a .planish file runs, so trust that file as you would a shared
    library.
    """

    _natives: tuple[_native.Model, _native.Session] | None

    def __init__(
        self,
        model: Source,
        config: Source | None = None,
        threads: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        values = _options.plain_values({"config": config, "threads": threads, **options})
        self._options = _options.portable(values)
        settings = _options.settings(values)
        self._start(_options.load(model, settings), settings)
        self._precisions: dict[str, Any] | None = json.loads(self._open().precisions)
        self._calibrations = _native.save_calibrations(self._open())

    @property
    def signatures(self) -> Mapping[str, Signature]:
        """A bare graph's likely inputs and outputs make its "serving_default"."""
        return {key: Signature(key, *ends, self._call) for key, ends in self._interfaces.items()}

    @property
    def stored_clusters(self) -> int:
        """How many clusters so far have run on a compiled model's own code."""
        return self._open().stored_clusters

    @property
    def prepare_ms(self) -> float:
        """The time so far in planning and compiling for new input shapes."""
        return self._open().prepare_ms

    @property
    def precisions(self) -> dict[str, Any] | None:
        """What the `samples` led to for each layer, with the errors and gains."""
        return copy.deepcopy(self._precisions)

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
        if options is None and timeout is None and type(feed_dict) is dict:
            return self._run_plainly(fetches, feed_dict)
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
        feeds = [(name_of(feed), list(shape)) for feed, shape in feed_shapes.items()]
        returns_tuple = isinstance(fetches, list | tuple)
        return _native.prepare(self._open(), feeds, listed(fetches), returns_tuple)

    def take_profile(self) -> dict[str, Any]:
        """The profile of the runs since the last call, as `profiling_mode` asks for it."""
        return json.loads(self._open().take_profile())

    def close(self) -> None:
        """Frees the model, once no run or prepared call uses it."""
        self._natives = None
        self._runners.clear()
        self._signature_runners.clear()
        self._feed_orders.clear()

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
            "model": _native.pack_model(model),
            "settings": self._options,
            "precisions": self._precisions,
            "calibrations": self._calibrations,
            "resources": _native.save_state(session, model),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] > 2:
            raise Error(f"the pickle is of version {state['version']}, from a later release")
        self._options = state["settings"]
        settings = _native.Settings(self._options)
        self._precisions = state.get("precisions")
        self._calibrations = state.get("calibrations", {})
        if self._precisions is not None:
            layers = {each["name"]: each["precision"] for each in self._precisions["layers"]}
            others = self._precisions["other_layers"]
            _native.restore_precisions(settings, layers, others, self._calibrations)
        model = _options.load(state["model"], settings)
        if state["version"] == 1:
            resources = [("variable", key, [value]) for key, value in state["variables"]]
        else:
            resources = state["resources"]
            _native.drop_initializers(model)
        self._start(model, settings)
        _native.restore_state(self._open(), resources)

    def _start(self, model: _native.Model, settings: _native.Settings) -> None:
        session = _native.Session(model, settings)
        self._natives = (model, session)
        self._interfaces = {
            key: (describe(each.inputs), describe(each.outputs))
            for key, each in session.signatures.items()
        }
        self._signature_runners = {
            key: _native.SignatureRunner(session, key) for key in self._interfaces
        }
        self._runners: dict[tuple[tuple[str, ...], tuple[str, ...]], _native.Runner] = {}
        # By their sorted names: the order in which feeds first came, which their runners have.
        self._feed_orders: dict[tuple[str, ...], tuple[str, ...]] = {}

    def _open(self) -> _native.Session:
        if (natives := self._natives) is None:
            raise Error(_CLOSED)
        return natives[1]

    def _call(self, signature: str, inputs: dict[str, Any]) -> dict[str, Any]:
        if (runner := self._signature_runners.get(signature)) is None:
            raise Error(_CLOSED)
        return runner.call(inputs)

    def _run_plainly(self, fetches: Any, feeds: dict[Any, Any]) -> Any:
        """Spares a call that has come before, by plain names, the walk through its fetches."""
        is_list = type(fetches) is list
        try:
            runner = self._runners[(*feeds,), (*fetches,) if is_list else (fetches,)]
        except (KeyError, TypeError):
            runner = None
        if runner is None:
            return self._run(fetches, feeds, None, None)[0]
        return runner.run_plainly(feeds) if is_list else runner.run_plainly(feeds)[0]

    def _run(
        self, fetches: Any, feeds: Mapping[Any, Any], timeout: float | None, level: str | None
    ) -> tuple[Any, tuple[str, bytes, Sequence[str]] | None]:
        key = (tuple(map(name_of, feeds)), tuple(map(_fetch_name, _structure.leaves(fetches))))
        values = tuple(feeds.values())
        runner = self._runners.get(key)
        if runner is None:
            order = self._feed_orders.setdefault(tuple(sorted(key[0])), key[0])
            values = tuple(map(dict(zip(key[0], values, strict=True)).get, order))
            key = (order, key[1])
            runner = self._runners.get(key)
        if runner is None:
            start = time.monotonic()
            runner = self._runners[key] = self._open().make_runner(*key, timeout)
            if timeout is not None:
                timeout -= time.monotonic() - start
        outputs, trace = runner.run(values, timeout, level)
        return _structure.rebuild(fetches, iter(outputs).__next__), trace


def _fetch_name(fetch: Any) -> str:
    """One of TensorFlow's operations gives no value, so its name gets a caret."""
    return f"^{fetch.name}" if hasattr(fetch, "outputs") else name_of(fetch)
