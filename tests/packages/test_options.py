"""Every option, through Python. tests/api/options/every_option_test.cc describes the cases."""

import json
import pickle
import re
import shutil
import sys

import numpy as np
import planish
import pytest
from samples import CHECKOUT, MODELS, output_of

GRAPH = CHECKOUT / "tests/api/options/graph.pbtxt"
CASES = json.loads(GRAPH.with_name("cases.json").read_text())
TABLE = {option.name: option for option in planish._native.options()}


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("options")
    command = [sys.executable, "-m", "planish", "compile", GRAPH, "-o", folder / "graph.planish"]
    output_of(*command, "--fetch", "maps", "--fetch", "range", "--fetch", "sum")
    return folder


def run(case, options, pickled):
    session = planish.Session(case.get("model", GRAPH), **options)
    with pickle.loads(pickle.dumps(session)) if pickled else session as session:
        trace = session.trace(case["fetch"], {"x": case["x"]} if "x" in case else {})
        lines = ["ok", f"stored_clusters: {session.stored_clusters}"]
    values = np.ravel(np.asarray(trace.outputs, object))
    if len(values) == 1 and isinstance(values[0], bytes):
        lines.append(f"value: {values[0].decode()}")
    if session.precisions is not None:
        lines += [f"choice: {layer['precision']}" for layer in session.precisions["layers"]]
    return [*lines, json.dumps(trace.chrome, separators=(",", ":"))]


def optimize(case, options, out):
    output = f"{out}/{case.get('output', 'optimized.pbtxt')}"
    planish.optimize(case.get("model", GRAPH), output, fetches=case.get("fetch"), **options)
    return ["ok"]


def observe(case, options, out, pickled):
    shutil.rmtree(out)
    out.mkdir()
    try:
        lines = (
            run(case, options, pickled) if case["task"] == "run" else optimize(case, options, out)
        )
    except planish.Error as error:
        return f"error: {error}"
    for file in filter(lambda path: path.is_file(), out.rglob("*")):
        lines.append(f"file: {file.relative_to(out)}")
        if file.suffix == ".pbtxt":
            lines.append(file.read_text())
    return "\n".join(lines) + "\n"


def assert_has_its_effect(case, scratch, out, pickled=False):
    text = json.dumps(case)
    for name, folder in {
        "HERE": GRAPH.parent,
        "MODELS": MODELS,
        "OUT": out,
        "SCRATCH": scratch,
    }.items():
        text = text.replace(f"{name}/", f"{folder}/")
    case = json.loads(text)
    others = case.get("with", {})
    without = observe(case, others, out, pickled)
    with_it = observe(case, others | {case["option"]: case["value"]}, out, pickled)
    assert re.search(case["before"], without), without
    assert re.search(case["after"], with_it), with_it
    assert not (re.search(case["before"], with_it) and re.search(case["after"], without))


def name_of(case):
    return f"{case['option']}-{case['task']}"


def is_pickled(case):
    options = [case["option"], *case.get("with", {})]
    return case["task"] == "run" and not any(TABLE[name].is_local for name in options)


def test_every_row_of_the_table_has_a_case_and_a_type():
    assert {case["option"] for case in CASES} == TABLE.keys()
    typed = {"config", "threads", *planish.Options.__annotations__}
    assert typed == {*TABLE, "custom_passes", "custom_ops"}


@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_an_option_has_its_effect(case, scratch, tmp_path):
    assert_has_its_effect(case, scratch, tmp_path)


@pytest.mark.parametrize("case", list(filter(is_pickled, CASES)), ids=name_of)
def test_an_option_survives_pickling(case, scratch, tmp_path):
    assert_has_its_effect(case, scratch, tmp_path, pickled=True)


def test_a_pickle_keeps_the_choice_of_passes_and_drops_local_options(tmp_path):
    session = planish.Session(GRAPH, drop_asserts=True, passes="drop-asserts", cache=tmp_path / "c")
    assert np.isnan(pickle.loads(pickle.dumps(session)).run("checked", {"x": [np.nan]})).all()
    assert not list(tmp_path.glob("c/*"))
    with pytest.raises(planish.Error, match="NaN"):
        planish.Session(GRAPH).run("checked", {"x": [np.nan]})


@pytest.mark.parametrize("option", [{"max_error": 0.01}, {"precision": "int8"}])
def test_a_pickle_keeps_what_the_samples_led_to_and_not_them(tmp_path, option):
    np.savez(tmp_path / "samples.npz", x=np.tile([1000, 1], (8, 1)))
    layer = GRAPH.with_name("layer.pbtxt")
    session = planish.Session(layer, samples=tmp_path / "samples.npz", **option)
    (tmp_path / "samples.npz").unlink()
    copy = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(session))))
    assert copy.precisions == session.precisions
    # The samples' mean is multiplied exactly. Of the rest, [1000, 1], int8 loses the 1.
    np.testing.assert_allclose(copy.run("y", {"x": [2000, 2]}), 16016 + 16000, rtol=1e-5)
    assert planish.Session(layer).precisions is None


def test_the_search_leaves_the_state_as_it_was():
    counter = b"""
        node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
        node { name: "zero" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } }
          attr { key: "value" value {
            tensor { dtype: DT_FLOAT tensor_shape { dim { size: 1 } } } } } }
        node { name: "sum" op: "VariableV2" attr { key: "dtype" value { type: DT_FLOAT } }
          attr { key: "shape" value { shape { dim { size: 1 } } } } }
        node { name: "start" op: "Assign" input: ["sum", "zero"] }
        node { name: "add" op: "AssignAdd" input: ["sum", "x"] }
        node { name: "y" op: "Neg" input: "add" }
    """
    session = planish.Session(counter, initializers="start", max_error=1, samples={"x": [1] * 8})
    assert session.precisions["searched_samples"] == 4
    assert session.run("y", {"x": [2]}) == [-2]


def test_a_pin_is_a_copy_and_no_longer_an_input():
    x = np.float32([[1, 2]])
    want = planish.Session(MODELS / "module").signatures["serving_default"](x=x)
    session = planish.Session(MODELS / "module", pin={"x": x})
    x[:] = 0
    for each in (session, pickle.loads(pickle.dumps(session))):
        signature = each.signatures["serving_default"]
        assert "x" not in signature.inputs
        np.testing.assert_equal(signature(), want)


def test_a_shape_may_leave_a_dimension_free():
    signature = planish.Session(MODELS / "module", shape={"x": [None, 2]}).signatures
    assert signature["serving_default"].inputs["x"].shape == (None, 2)
    with pytest.raises(planish.InvalidArgumentError, match=r"^shape: 'x'"):
        planish.Session(GRAPH, shape={"x": [-2]})


def test_impact_takes_pins_and_shapes():
    def nodes(**options):
        report = planish.impact(GRAPH, fetches="sum", seconds=0.001, jit="OFF", **options)
        return report["added"][-1]["nodes"]

    assert nodes(pin={"x": [1, 2]}) == 1 < nodes(shape={"x": [2]})
