"""Writes the cases of test_exports.py as GraphDefs, with JAX's answers, for the C++ tests."""

from pathlib import Path

import jax
import numpy as np
import tensorflow as tf
from test_exports import CASES, converted

# Locations would name files of this machine.
jax.config.update("jax_traceback_in_locations_limit", 0)
jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")

for name, (function, *arguments) in CASES.items():
    named, call = converted(function, arguments, is_free=True)
    with tf.Graph().as_default() as graph:
        fed = [tf.compat.v1.placeholder(x.dtype, x.shape, x.name) for x in call.input_signature]
        for key, result in call.python_function(*fed).items():
            tf.identity(result, name=key)
    path = Path(__file__).parents[1] / f"samples/{name}.jax"
    path.write_bytes(graph.as_graph_def().SerializeToString(deterministic=True))
    inputs = {f"x{i}": x for i, x in enumerate(arguments)}
    np.savez_compressed(f"{path}.npz", **inputs, **jax.jit(named)(*arguments))
