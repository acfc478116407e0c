"""Runs one op in TensorFlow, on its plain CPU kernel."""

import numpy as np
import tensorflow as tf
from inputs import Noise
from tensorflow.python.framework import op_def_library, op_def_registry

UNOPTIMIZED = tf.compat.v1.ConfigProto(intra_op_parallelism_threads=1)
UNOPTIMIZED.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0
UNOPTIMIZED.graph_options.rewrite_options.disable_meta_optimizer = True


def as_array(value):
    """Plain Python numbers become int32 and float32, as they do in TensorFlow."""
    if isinstance(value, Noise):
        return value.array
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value)
    tensor = tf.constant(value)
    return np.asarray(tensor.numpy(), tensor.dtype.as_numpy_dtype)


class Call:
    """An op with its inputs, flattened, and the attributes that were spelled out."""

    def __init__(self, op, inputs, attrs):
        self.definition = op_def_registry.get(op)
        if self.definition is None:
            raise ValueError(f"TensorFlow has no op {op}")
        kinds = {attr.name: attr.type for attr in self.definition.attr}
        self.attrs = {
            name: op_def_library.value_to_attr_value(value, kinds[name], name)
            for name, value in attrs.items()
        }
        self.inputs = []
        implied = {}
        for arg, given in zip(self.definition.input_arg, inputs, strict=True):
            values = list(given) if arg.number_attr or arg.type_list_attr else [given]
            self.inputs += values
            dtypes = [tf.as_dtype(as_array(value).dtype) for value in values]
            implied |= {arg.number_attr: len(values), arg.type_list_attr: dtypes}
            if dtypes:
                implied.setdefault(arg.type_attr, dtypes[0])
        self._implied_attrs = {
            name: op_def_library.value_to_attr_value(value, kinds[name], name)
            for name, value in implied.items()
            if name
        }
        # The flat inputs don't tell where one list ends and the next begins.
        lists = {arg.number_attr or arg.type_list_attr for arg in self.definition.input_arg} - {""}
        if len(lists) > 1:
            self.attrs = {name: self._implied_attrs[name] for name in sorted(lists)} | self.attrs

    def arrays(self):
        return [as_array(value) for value in self.inputs]

    def add_to_graph(self, inputs):
        """The op, on those tensors of the default graph."""
        attrs = self._implied_attrs | self.attrs
        return tf.compat.v1.get_default_graph().create_op(self.definition.name, inputs, attrs=attrs)

    def run(self):
        # Without shapes the kernel alone judges the inputs, but a few ops don't import then.
        try:
            return self._run(declares_shapes=False)
        except ValueError:
            return self._run(declares_shapes=True)

    def _run(self, declares_shapes):
        arrays = self.arrays()
        graph_def = tf.compat.v1.GraphDef()
        # Old models still hold ops that TensorFlow accepts only from a producer as old as they are.
        removed_in = self.definition.deprecation.version
        graph_def.versions.producer = removed_in - 1 if removed_in else tf.version.GRAPH_DEF_VERSION
        for i, array in enumerate(arrays):
            placeholder = graph_def.node.add(name=f"input{i}", op="Placeholder")
            placeholder.attr["dtype"].type = tf.as_dtype(array.dtype).as_datatype_enum
            shape = tf.TensorShape(array.shape if declares_shapes else None)
            placeholder.attr["shape"].shape.CopyFrom(shape.as_proto())
        names = [node.name for node in graph_def.node]
        attrs = self._implied_attrs | self.attrs
        graph_def.node.add(name="op", op=self.definition.name, input=names, attr=attrs)

        with tf.Graph().as_default(), tf.compat.v1.Session(config=UNOPTIMIZED) as session:
            (op,) = tf.import_graph_def(graph_def, return_elements=["op"], name="")
            feeds = {f"{name}:0": array for name, array in zip(names, arrays, strict=True)}
            results, _ = session.run([list(op.outputs), op], feeds)
            dtypes = [output.dtype.as_numpy_dtype for output in op.outputs]
        return [np.asarray(*pair) for pair in zip(results, dtypes, strict=True)]


def run(op, inputs, /, **attrs):
    """The op's outputs, as a list of arrays."""
    return Call(op, inputs, attrs).run()
