"""Converts a case for ONNX Runtime, with tf2onnx."""

import os
from pathlib import Path
from typing import Any

from bench import conversions, plain_graph
from bench.case import Case

_OPSET = 18
_LARGE_GRAPH_BYTES = 100_000_000


def tensor_names(case: Case) -> tuple[list[str], list[str]]:
    return (
        [f"{name}:0" for name in plain_graph.input_names(case)],
        [f"{name}:0" for name in plain_graph.output_names(case)],
    )


def file_of(case: Case) -> Path:
    return conversions.cached(
        _write,
        case,
        "model.onnx",
        sources=[plain_graph.file_of(case)],
        packages=["tensorflow-cpu", "tf2onnx", "onnx"],
    )


def _write(case: Case, target: Path) -> None:
    import tensorflow.compat.v1 as tf

    graph_def = tf.GraphDef.FromString(plain_graph.file_of(case).read_bytes())
    convert(graph_def, *tensor_names(case), target)


def convert(graph_def: Any, inputs: list[str], outputs: list[str], target: Path) -> None:
    import tf2onnx

    if graph_def.ByteSize() > _LARGE_GRAPH_BYTES:
        # To survive a failed pass it copies the graph before each, until memory runs out.
        os.environ["TF2ONNX_CATCH_ERRORS"] = "FALSE"
    tf2onnx.convert.from_graph_def(
        graph_def,
        input_names=inputs,
        output_names=outputs,
        opset=_OPSET,
        custom_op_handlers={"Erfc": (_spell_erfc_as_one_minus_erf, [])},
        output_path=str(target),
    )


def _spell_erfc_as_one_minus_erf(graph: Any, node: Any, _name: str, _arguments: Any) -> None:
    """ONNX has no Erfc, which Keras's GELU uses."""
    import numpy as np
    from tf2onnx import utils

    dtype = utils.map_onnx_to_numpy_type(graph.get_dtype(node.input[0]))
    one = graph.make_const(utils.make_name("one"), np.ones((), dtype))
    erf = graph.make_node("Erf", [node.input[0]])
    node.type = "Sub"
    graph.replace_inputs(node, [one.output[0], erf.output[0]])
