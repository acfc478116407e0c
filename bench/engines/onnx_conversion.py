"""Converts a case for ONNX Runtime, with tf2onnx."""

import os
from pathlib import Path
from typing import Any

from bench import conversions, plain_graph
from bench.case import Case

_OPSET = 18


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
    # tf2onnx copies every weight in each of its passes. Native messages free none of those copies,
    # and so run out of memory, where Python's share the bytes.
    os.environ["PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION"] = "python"
    import tensorflow.compat.v1 as tf

    graph_def = tf.GraphDef.FromString(plain_graph.file_of(case).read_bytes())
    convert(graph_def, *tensor_names(case), target)


def convert(graph_def: Any, inputs: list[str], outputs: list[str], target: Path) -> None:
    import tf2onnx

    model, _ = tf2onnx.convert.from_graph_def(
        graph_def,
        input_names=inputs,
        output_names=outputs,
        opset=_OPSET,
        custom_op_handlers={"Erfc": (_spell_erfc_as_one_minus_erf, [])},
    )
    _drop_unit_batches(model)
    target.write_bytes(model.SerializeToString())


def _drop_unit_batches(model: Any) -> None:
    """ONNX Runtime packs, and quantizes by channel, only weights that are matrices."""
    import onnx

    for weight in model.graph.initializer:
        if len(weight.dims) != 3 or weight.dims[0] != 1:
            continue
        users = [node for node in model.graph.node if weight.name in node.input]
        if users and all(node.op_type == "MatMul" for node in users):
            inferred = onnx.shape_inference.infer_shapes(model).graph.value_info
            ranks = {each.name: len(each.type.tensor_type.shape.dim) for each in inferred}
            if all(ranks.get(node.input[0], 0) >= 3 for node in users):
                del weight.dims[0]


def _spell_erfc_as_one_minus_erf(graph: Any, node: Any, _name: str, _arguments: Any) -> None:
    """ONNX has no Erfc, which Keras's GELU uses."""
    import numpy as np
    from tf2onnx import utils

    dtype = utils.map_onnx_to_numpy_type(graph.get_dtype(node.input[0]))
    one = graph.make_const(utils.make_name("one"), np.ones((), dtype))
    erf = graph.make_node("Erf", [node.input[0]])
    node.type = "Sub"
    graph.replace_inputs(node, [one.output[0], erf.output[0]])
