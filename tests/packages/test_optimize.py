"""planish.optimize, planish.impact and planish.compare"""

import shutil

import numpy as np
import planish
import pytest
import tensorflow as tf
from samples import DIGITS, IMAGES, MODELS, PROBABILITIES, answer, assert_matches

GraphDef = tf.compat.v1.GraphDef


def assert_classifies(graph_def):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(graph_def, name="")
        got = session.run("probabilities:0", {"images:0": IMAGES})
    np.testing.assert_allclose(got, PROBABILITIES, atol=1e-5)


def test_returns_what_it_was_given(tmp_path):
    original = GraphDef.FromString(DIGITS.read_bytes())
    report = {}
    optimized = planish.optimize(original, fetches=["probabilities"], report=report)
    assert len(optimized.node) == report["nodes_after"] < report["nodes_before"]
    assert_classifies(optimized)
    assert_classifies(GraphDef.FromString(planish.optimize(DIGITS.read_bytes())))
    assert_classifies(
        GraphDef.FromString(planish.optimize(DIGITS, tmp_path / "out.pb").read_bytes())
    )


def test_obeys_options():
    report = {}
    planish.optimize(DIGITS, opt_level="l0", report=report)
    assert report["nodes_after"] == report["nodes_before"]


@pytest.mark.parametrize("name", ["module", "tables", "keras_export"])
def test_tensorflow_loads_a_saved_model(name, tmp_path):
    inputs, outputs = answer(name)
    loaded = tf.saved_model.load(planish.optimize(MODELS / name, str(tmp_path / "out")))
    arguments = inputs | ({"scale": np.float32(2)} if name == "module" else {})
    got = loaded.signatures["serving_default"](**{k: tf.constant(v) for k, v in arguments.items()})
    want = {key: value for key, value in outputs.items() if "component" not in key}
    assert_matches({key: got[key].numpy() for key in want}, want)


def test_the_report_names_what_a_graph_def_cannot():
    report = {}
    graph_def = planish.optimize(MODELS / "session", signatures="lookup", report=report)
    names = {each["role"]: each for each in report["names"]}
    inputs, outputs = answer("session_lookup")
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(GraphDef.FromString(graph_def), name="")
        session.run(names["init"]["name"], {names["asset"]["name"]: names["asset"]["key"]})
        got = session.run(names["output"]["name"], {names["input"]["name"]: inputs["words"]})
    assert_matches({names["output"]["key"]: got}, outputs)


def test_an_original_is_replaced_only_on_request(tmp_path):
    model = shutil.copytree(MODELS / "module", tmp_path / "module")
    with pytest.raises(planish.Error, match="overwrite=True"):
        planish.optimize(model, model)
    with pytest.raises(planish.Error, match="overwrite=True"):
        planish.impact(model, html=model / "saved_model.pb")
    assert (model / "fingerprint.pb").exists()
    planish.optimize(model, model, overwrite=True)
    assert not (model / "fingerprint.pb").exists()


def test_state_needs_a_saved_model():
    with pytest.raises(planish.InvalidArgumentError, match="variable 'calls'"):
        planish.optimize(MODELS / "module")


def test_impact_is_data(tmp_path):
    page = tmp_path / "report.html"
    result = planish.impact(DIGITS, {"images": IMAGES}, seconds=0.001, threads=1, html=page)
    assert result["added"][-1]["nodes"] < result["added"][0]["nodes"]
    assert page.read_text().lower().startswith("<!doctype html")
    assert planish.impact(MODELS / "module", seconds=0.001, jit="OFF")["threads"] >= 1


def test_compare_sets_a_model_against_a_baseline(tmp_path):
    page = tmp_path / "report.html"
    optimized = planish.optimize(DIGITS)
    result = planish.compare(optimized, DIGITS, {"images": IMAGES}, seconds=0.001, html=page)
    assert result["verdict"] in {"faster", "slower", "no difference", "inconclusive"}
    assert result["output_change"] < 1e-5
    assert result["inputs"][0]["shape"] == list(IMAGES.shape)
    assert page.read_text().lower().startswith("<!doctype html")


def test_a_baseline_may_have_its_own_options():
    result = planish.compare(
        DIGITS, DIGITS, seconds=0, threads=3, opt_level="L0", against_options={}
    )
    assert result["before"]["nodes"] < result["after"]["nodes"]
    assert result["before"]["threads"] == 3
    with pytest.raises(planish.InvalidArgumentError, match="seconds"):
        planish.compare(DIGITS, DIGITS, seconds=float("nan"))
