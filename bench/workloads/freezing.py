"""Writes a TensorFlow function as a case: a frozen graph, inputs, and the unoptimized answer."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from bench.case import as_array


def write_case(
    folder: Path, function: Callable[..., Any], inputs: dict[str, Any], **fields: Any
) -> None:
    """As `write_any_case`, for an answer that must not be trivial."""
    for name, value in write_any_case(folder, function, inputs, **fields).items():
        if not np.isfinite(value).all() or value.std() < 1e-3:
            raise ValueError(f"{name} is flat or not finite, so comparing answers would be empty")


def write_any_case(
    folder: Path,
    function: Callable[..., Any],
    inputs: dict[str, Any],
    *,
    rtol: float = 1e-4,
    **extra_fields: str,
) -> dict[str, Any]:
    """`function` takes the arrays of `inputs` in order; their keys name the placeholders.

    Returns the answer.
    """
    signature = [tf.TensorSpec(value.shape, value.dtype, name) for name, value in inputs.items()]
    traced = tf.function(function, autograph=False).get_concrete_function(*signature)
    frozen = convert_variables_to_constants_v2(traced, lower_control_flow=False)
    graph_def = frozen.graph.as_graph_def()
    # Stack traces would tie the bytes to the place of the checkout.
    graph_def.ClearField("debug_info")
    fetches = [tensor.name for tensor in frozen.outputs]
    feeds = {f"{name}:0": value for name, value in inputs.items()}

    answer = _run_as_written(graph_def, feeds, fetches)
    expected = {name: as_array(value) for name, value in answer.items()}
    (folder / "model.pb").write_bytes(graph_def.SerializeToString(deterministic=True))
    np.savez(folder / "inputs.npz", **feeds)
    np.savez(folder / "expected.npz", **expected)
    needs = ["control_flow_v2"] if any("While" in node.op for node in graph_def.node) else []
    fields = {"model": "model.pb", "fetches": fetches, "rtol": rtol, "atol": 1e-6, "needs": needs}
    (folder / "case.json").write_text(json.dumps(fields | extra_fields, indent=2) + "\n")
    return expected


def _run_as_written(graph_def: Any, feeds: dict[str, Any], fetches: list[str]) -> dict[str, Any]:
    config = tf.compat.v1.ConfigProto()
    config.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with tf.Graph().as_default(), tf.compat.v1.Session(config=config) as session:
        tf.import_graph_def(graph_def, name="")
        return session.run({name: name for name in fetches}, feeds)
