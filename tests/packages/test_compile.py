"""planish.compile"""

import sys

import numpy as np
import planish
import pytest
import tensorflow as tf
from samples import DIGITS, IMAGES, MODELS, PROBABILITIES, answer, assert_matches, output_of


def classify(session, count):
    got = session.signatures["serving_default"](IMAGES[:count])["probabilities"]
    np.testing.assert_allclose(got, PROBABILITIES[:count], atol=1e-5)


def test_writes_what_the_command_does(tmp_path):
    ours, theirs = tmp_path / "ours.planish", tmp_path / "theirs.planish"
    shapes = [{"images": (2, 8, 8, 1)}, {"images": ("count", None, 8, 1)}]
    targets = ["x86-64-v3", "armv8-a"]
    assert planish.compile(DIGITS, ours, shapes=shapes, targets=targets, threads=2) == ours
    flags = ["--shape=images=2,8,8,1", "--shape=images=count,-1,8,1", "--threads=2"]
    flags.append("--target=" + ",".join(targets))
    output_of(sys.executable, "-m", "planish", "compile", DIGITS, "-o", theirs, *flags)
    assert ours.read_bytes() == theirs.read_bytes()


def test_a_named_dimension_is_free(tmp_path):
    report = {}
    shapes = {"images": ["count", 8, 8, 1]}
    path = planish.compile(DIGITS.read_bytes(), tmp_path / "out", shapes=shapes, report=report)
    [images] = report["shapes"][0]["inputs"]
    assert images["shape"] == [None, 8, 8, 1]
    assert images["dimension_names"] == ["count", None, None, None]
    assert report["bytes"] == path.stat().st_size
    session = planish.Session(path, compiled=True)
    for count in (5, 1, 9):
        classify(session, count)
    assert session.stored_clusters == 1


def test_inputs_give_the_shapes_that_the_model_leaves_open(tmp_path):
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder("float32", name="x")
        y = tf.square(x + 1, name="y")
    path, report = tmp_path / "out", {}
    planish.compile(graph.as_graph_def(), path, fetches=y, report=report)
    assert report["no_code_for"][0]["reason"] == "an input's rank is unknown; give shapes"
    inputs = {x: np.float32([1, 2, 3])}
    planish.compile(graph.as_graph_def(), path, fetches=y, inputs=inputs)
    session = planish.Session(path, compiled=True)
    assert session.run(y, inputs).tolist() == [4, 9, 16]
    assert session.stored_clusters == 1


def test_a_saved_model_keeps_its_answer(tmp_path):
    inputs, outputs = answer("module")
    session = planish.Session(planish.compile(MODELS / "module", tmp_path / "out"), compiled=True)
    assert_matches(session.signatures["serving_default"](**inputs), outputs)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"shapes": {"image": [1]}}, planish.NotFoundError, "shapes: there is no input 'image'"),
        ({"shapes": {"images": [1, "h", 8, 1]}}, planish.InvalidArgumentError, "can't be free"),
        ({"shapes": {"images": [-5, 8, 8, 1]}}, planish.InvalidArgumentError, "shapes: 'images'"),
        ({"shapes": {"images": "batch,8,8,1"}}, TypeError, "takes a shape like"),
        ({"shapes": [1, 8, 8, 1]}, TypeError, "a dictionary by input"),
        ({"shapes": [{"images": [1, 8, 8, 1]}, {}]}, ValueError, "the same inputs"),
        ({"targets": "z80"}, planish.InvalidArgumentError, "x86-64-v3"),
        ({"inputs": {}}, planish.InvalidArgumentError, "needs input 'images'"),
    ],
)
def test_names_what_is_wrong(tmp_path, arguments, error, message):
    with pytest.raises(error, match=message):
        planish.compile(DIGITS, tmp_path / "out", **arguments)
    assert not list(tmp_path.iterdir())


def test_replaces_its_model_only_on_request(tmp_path):
    model = tmp_path / "model.pb"
    model.write_bytes(DIGITS.read_bytes())
    with pytest.raises(planish.Error, match="overwrite=True"):
        planish.compile(model, model)
    classify(planish.Session(planish.compile(model, model, overwrite=True), compiled=True), 1)
