"""Has TensorFlow load, run and save again what `planish optimize` makes of each sample model.

Usage: ./dev python tests/api/check_exports.py bazel-bin/planish
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1
MODELS = Path(__file__).resolve().parents[1] / "formats" / "models"
# For each model, the answers of its signatures.
SAMPLES = {
    "module": {"serving_default": "module", "count": "module_count"},
    "tables": {"serving_default": "tables"},
    "reusable": {
        "__call__": "reusable",
        "__call__(training=True)": "reusable_training",
        "step": "reusable_step",
    },
    "keras_export": {"serving_default": "keras_export"},
    "keras_saved": {"serving_default": "keras_saved"},
    "session": {
        "serving_default": "session",
        "head": "session_head",
        "lookup": "session_lookup",
        "sparse": "session_sparse",
    },
    "training": {"serving_default": "training_2"},
    "old_training": {"serving_default": "training_2"},
}


def flatten(values):
    """Gives each part of a sparse or ragged tensor a key of its own."""
    flat = {}
    for key, value in values.items():
        if isinstance(value, tf.SparseTensor):
            flat |= {f"{key}_{p}": getattr(value, p) for p in ("indices", "values", "dense_shape")}
        elif isinstance(value, tf.RaggedTensor):
            parts = tf.nest.flatten(value, expand_composites=True)
            flat |= {f"{key}_component_{i}": part for i, part in enumerate(parts)}
        else:
            flat[key] = value
    return flat


def run_in_session(folder, key, inputs):
    """Returns the outputs, and the inputs with their defaults."""
    with tf.Graph().as_default(), v1.Session() as session:
        meta = v1.saved_model.load(session, ["serve"], folder)
        if meta.HasField("saver_def"):
            saver = v1.train.Saver(saver_def=meta.saver_def)
            saver.restore(session, saver.save(session, f"{folder}.ckpt", write_meta_graph=False))
        signature = meta.signature_def[key]
        inputs = {name: tf.make_ndarray(t) for name, t in signature.defaults.items()} | inputs
        feeds, fetches = (
            flatten({k: v1.saved_model.get_tensor_from_tensor_info(i) for k, i in infos.items()})
            for infos in (signature.inputs, signature.outputs)
        )
        return session.run(fetches, {feeds[name]: inputs[name] for name in feeds}), inputs


def check(folder, key, answer):
    expected = np.load(MODELS / "answers" / f"{answer}.outputs.npz")
    in_session, inputs = run_in_session(
        folder, key, dict(np.load(MODELS / "answers" / f"{answer}.inputs.npz"))
    )
    loaded = tf.saved_model.load(folder)
    eager = flatten(loaded.signatures[key](**{k: tf.constant(v) for k, v in inputs.items()}))
    for outputs in (in_session, eager):
        assert sorted(outputs) == sorted(expected), f"the outputs are {sorted(outputs)}"
        for name, value in expected.items():
            np.testing.assert_allclose(outputs[name], value, rtol=1e-5, atol=1e-6, err_msg=name)


def main(planish):
    for model, answers in SAMPLES.items():
        for flags in ([], ["--max-frozen-bytes", "0"], ["--opt-level", "L0"]):
            print(model, *flags, flush=True)
            with tempfile.TemporaryDirectory() as scratch:
                folder = f"{scratch}/optimized"
                command = [planish, "optimize", MODELS / model, "-o", folder, *flags]
                subprocess.run(
                    [*command, "--format", "saved-model"], check=True, stdout=subprocess.DEVNULL
                )
                for key, answer in answers.items():
                    check(folder, key, answer)
    print("TensorFlow gives the expected answer for every export")


if __name__ == "__main__":
    main(sys.argv[1])
