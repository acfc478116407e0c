"""Keras models and tf.functions, as they are."""

import pickle
import sys

import keras
import numpy as np
import planish
import pytest
import tensorflow as tf
import tf_keras

X = np.linspace(-1, 1, 12, dtype=np.float32).reshape(3, 4)


def network(library):
    layers = library.layers
    inputs = library.Input([4], name="x")
    hidden = layers.Dropout(0.5)(layers.BatchNormalization()(layers.Dense(8, "relu")(inputs)))
    return library.Model(inputs, layers.Dense(2, "softmax")(hidden))


def answer(session, x=X):
    (output,) = session.signatures["serving_default"](x=x).values()
    return output


@pytest.mark.parametrize("library", [keras, tf_keras])
def test_a_model(library, capsys):
    model = network(library)
    np.testing.assert_allclose(answer(planish.Session(model)), model(X), rtol=1e-5)
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("name", ["model.keras", "model.h5"])
def test_a_file(name, tmp_path):
    model = network(keras)
    model.save(tmp_path / name)
    folder = planish.optimize(tmp_path / name, f"{tmp_path}/optimized/")
    (output,) = tf.saved_model.load(folder).signatures["serving_default"](x=X).values()
    np.testing.assert_allclose(output, model(X), rtol=1e-5)


@pytest.mark.parametrize("name", ["model.keras", "model.h5"])
def test_a_files_code_does_not_run(name, tmp_path):
    keras.Sequential([keras.Input([4]), keras.layers.Lambda(lambda x: 2 * x)]).save(tmp_path / name)
    with pytest.raises(planish.InvalidArgumentError, match=f"{name}: Keras can't load it"):
        planish.Session(tmp_path / name)


def test_without_keras_a_file_gets_advice(tmp_path, monkeypatch):
    network(keras).save(tmp_path / "model.keras")
    monkeypatch.setitem(sys.modules, "keras", None)
    with pytest.raises(planish.Error, match="make a SavedModel of it"):
        planish.Session(tmp_path / "model.keras")


def test_assets_outlive_the_export(tmp_path):
    (tmp_path / "words").write_text("fig\npear\n")
    inputs = tf_keras.Input([], dtype="string", name="x")
    model = tf_keras.Model(
        inputs, tf_keras.layers.StringLookup(vocabulary=str(tmp_path / "words"))(inputs)
    )
    session = pickle.loads(pickle.dumps(planish.Session(model)))
    assert answer(session, ["pear", "kiwi", "fig"]).tolist() == [2, 0, 1]


def test_a_function():
    scale = tf.Variable([1.0, 2.0, 3.0, 4.0])
    function = tf.function(lambda x: scale * x)
    spec = tf.TensorSpec([None, 4], name="x")
    for given in (
        function.get_concrete_function(spec),
        tf.function(function.python_function, [spec]),
    ):
        np.testing.assert_array_equal(answer(planish.Session(given)), X * np.float32([1, 2, 3, 4]))
    with pytest.raises(planish.InvalidArgumentError, match="no input_signature"):
        planish.Session(function)
