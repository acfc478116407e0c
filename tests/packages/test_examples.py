"""The examples of passes and ops, outside the checkout, on the installed packages alone."""

import shutil
import sys

import numpy as np
import pytest
import tensorflow as tf
from samples import CHECKOUT, output_of

IDS = tf.constant([[101, 2023, 2003, 1037, 3231, 102]])
INPUTS = {"input_ids": IDS, "attention_mask": IDS * 0 + 1, "token_type_ids": IDS * 0}


class SmallBert(tf.Module):
    """It has BERT's signature, and two feed-forward layers."""

    def __init__(self):
        random = np.random.default_rng(0)
        self.words = tf.Variable(random.normal(size=(8000, 8)), dtype=tf.float32)
        self.layers = tf.Variable(random.normal(size=(2, 8, 8)) / 2, dtype=tf.float32)

    def __call__(self, input_ids, attention_mask, token_type_ids, approximate=False):
        x = tf.gather(self.words, input_ids + token_type_ids)
        for i in range(2):
            x += tf.nn.gelu(x @ self.layers[i], approximate)
        return {"last_hidden_state": x * tf.cast(attention_mask, tf.float32)[..., None]}


def build(name, prefix, tmp_path):
    folder = shutil.copytree(CHECKOUT / "examples" / name, tmp_path / name)
    output_of("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=folder)
    output_of("cmake", "--build", "build", cwd=folder)
    return folder / "build" / name


@pytest.mark.parametrize("language", ["python", "cpp"])
def test_tanh_gelu(language, tmp_path, request):
    if language == "python":
        script = shutil.copy(CHECKOUT / "examples/custom_pass/tanh_gelu.py", tmp_path)
        program = [sys.executable, script]
    else:
        program = [build("custom_pass", request.getfixturevalue("prefix"), tmp_path)]
    bert = SmallBert()
    specs = {name: tf.TensorSpec([None, None], tf.int32, name) for name in INPUTS}
    signature = tf.function(bert.__call__).get_concrete_function(**specs)
    tf.saved_model.save(bert, tmp_path / "exact", signature)

    assert "output" in output_of(*program, "exact", "tanh", cwd=tmp_path)

    models = [tf.saved_model.load(tmp_path / name) for name in ("exact", "tanh")]
    exact, tanh = (model.signatures["serving_default"] for model in models)
    assert tanh.structured_input_signature == exact.structured_input_signature
    assert (tanh.output_dtypes, tanh.output_shapes) == (exact.output_dtypes, exact.output_shapes)
    got = tanh(**INPUTS)["last_hidden_state"]
    want = bert(**INPUTS, approximate=True)["last_hidden_state"]
    np.testing.assert_allclose(got, want, atol=1e-5)
    assert np.abs(got - exact(**INPUTS)["last_hidden_state"]).max() > 1e-4


def test_the_script_is_short_and_the_docs_show_it():
    script = (CHECKOUT / "examples/custom_pass/tanh_gelu.py").read_text()
    assert len(script.splitlines()) <= 25
    assert script in (CHECKOUT / "docs/rewriting.md").read_text()


def test_custom_op(prefix, tmp_path):
    program = build("custom_op", prefix, tmp_path)
    assert output_of(program, tmp_path / "custom_op/model.pbtxt") == "y = 3 -2 0 0\n"
