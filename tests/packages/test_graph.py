"""The graph API. Its logic is tested in tests/api/cpp/; these are about Python and TensorFlow."""

import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import planish
import pytest
import tensorflow as tf
from planish import Model, Pass, Rule, ops
from samples import CHECKOUT, DIGITS, IMAGES, MODELS, PROBABILITIES, assert_matches

LAYER = """graph(%x: float32[?,2]) {
  %w = Const() {value = float32[2,2]{1, 2, 3, 4}}
  %product = MatMul(%x, %w)
  %y = Relu(%product)
  return %y
}"""
X = np.array([[2, -1], [1, 1]], np.float32)
W = np.array([[1, 2], [3, 4]], np.float32)
CUSTOM_OP = CHECKOUT / "examples/custom_op"


@pytest.fixture
def layer():
    return Model.from_text(LAYER)


def y_of(model):
    return planish.Session(model).run("y", {"x": X})


def in_tensorflow(model, folder):
    model.save(f"{folder}/saved/")
    return tf.saved_model.load(folder / "saved")


def call(loaded, key="serving_default", /, **inputs):
    outputs = loaded.signatures[key](**{name: tf.constant(each) for name, each in inputs.items()})
    return {name: value.numpy() for name, value in outputs.items()}


def test_walking(layer):
    graph = layer.edit()
    assert [node.op for node in graph.nodes] == ["Placeholder", "Const", "MatMul", "Relu"]
    product = graph.find_node("product")
    x, w = product.inputs
    assert (graph.inputs, x.shape, x.dtype, x.constant) == ([x], (None, 2), np.float32, None)
    assert {*w.users, *x.users} == {product}
    assert product.attrs["T"] == np.float32
    assert product.attrs["transpose_a"] is False
    assert repr(w) == "<Value w:0 float32[2,2]>"
    np.testing.assert_array_equal(w.constant, W)
    assert np.shares_memory(w.constant, layer.edit().find_value("w").constant)
    with pytest.raises(ValueError, match="read-only"):
        w.constant[0, 0] = 7
    assert Model.from_text(layer.to_text()).to_text() == layer.to_text()


def test_every_node_of_a_saved_model_can_be_read_and_written_again():
    graph = Model(MODELS / "keras_export").edit()
    copied = set()
    for each in [graph, *graph.functions.values()]:
        for node in each.nodes:
            assert set(node.callees) <= graph.functions.keys()
            # The ops that save a checkpoint are opaque.
            if node.outputs and not node.callees and node.op != "ShardedFilename":
                copy = each.add(getattr(ops, node.op)(*node.inputs, **node.attrs))
                assert copy.dtype == node.outputs[0].dtype
                copied.add(node.op)
    assert copied >= {"Const", "MatMul", "Placeholder", "VarHandleOp"}


def test_formulas_take_numbers_lists_and_arrays(layer):
    graph = layer.edit()
    (y,) = graph.outputs
    both = ops.ConcatV2(np.array([1, 2]) * y, 1 / (y - [3, 5]), 0)
    graph.replace(y, ops.Cast(ops.Reshape(both, [-1]), DstT=np.float32))
    want = np.maximum(X @ W, 0)
    np.testing.assert_allclose(y_of(graph.commit()), np.r_[want * [1, 2], 1 / (want - [3, 5])].flat)


def test_mistakes_raise(layer):
    graph = layer.edit()
    (y,) = graph.outputs
    with pytest.raises(planish.NotFoundError, match="did you mean 'Relu'"):
        graph.add(ops.Rellu(y))
    for operand in (None, y.node, [y, y], [[1], [2, 3]]):
        with pytest.raises(TypeError, match="neither a formula nor a constant"):
            graph.add(ops.Neg(operand))
    graph.erase(y.node)
    assert repr(y) == "<stale Value>"
    with pytest.raises(planish.Error, match="its node was erased"):
        _ = y.shape


def test_a_rule_may_read_its_match(layer):
    def dense(x, w):
        return ops.MatMul(x, w)

    def transposed(x, w):
        return ops.MatMul(x, w.constant.T, transpose_b=True)

    rule = Rule(dense, transposed, condition=lambda _, w: w.constant is not None)
    report = {}
    edited = layer.optimize(passes=[Pass("transpose", [rule]), "cse"], verify=True, report=report)
    assert "transpose_b = true" in edited.to_text()
    names = [each["name"] for each in report["passes"]]
    assert names.index("transpose") + 1 == names.index("cse")
    assert report["passes"][names.index("transpose")]["counters"] == {"dense": 1}
    assert report["verified"][0]["outputs"] == 1
    np.testing.assert_array_equal(y_of(edited), np.maximum(X @ W, 0))


def test_an_exception_in_a_pass_reaches_the_caller(layer):
    for own in (
        Pass("own", edit=lambda _: 1 / 0),
        Pass("own", [Rule(lambda x: ops.Relu(x), lambda _: 1 / 0)]),
        Pass("own", [Rule(lambda x: ops.Relu(x), lambda x: x, lambda _: 1 / 0)]),
    ):
        with pytest.raises(ZeroDivisionError):
            layer.optimize(custom_passes=[own])
    with pytest.raises(planish.Error, match=r"pass 'own': rule 'r' at node 'y' .* returned None"):
        layer.optimize(passes=Pass("own", [Rule(lambda x: ops.Relu(x), lambda _: None, name="r")]))


def test_verification_names_the_pass(layer):
    wrong = Pass("drop-relu", [Rule(lambda x: ops.Relu(x), lambda x: x)])
    with pytest.raises(planish.Error, match="pass 'drop-relu' changes the results"):
        layer.optimize(custom_passes=[wrong], verify={"x": X})


def test_an_edit_keeps_signatures_and_variables(tmp_path):
    model = Model(MODELS / "module")
    graph = model.edit()
    y = graph.find_value(model.signatures["serving_default"].outputs["y"].name)
    graph.replace(y, y + 1)
    loaded = in_tensorflow(graph.commit(), tmp_path)
    want = call(tf.saved_model.load(MODELS / "module"), x=X, scale=3.0)
    assert_matches(call(loaded, x=X, scale=3.0), want | {"y": want["y"] + 1})
    assert call(loaded, "count")["calls"] + 1 == call(loaded, "count")["calls"]
    with pytest.raises(planish.Error, match="overwrite=True"):
        Model(shutil.copytree(MODELS / "module", tmp_path / "copy")).edit().commit().save(
            tmp_path / "copy"
        )


def test_new_values_of_variables_reach_tensorflow(tmp_path):
    root = tf.Module()
    root.w = tf.Variable(W, name="w")
    function = tf.function(
        lambda x: {"y": x @ root.w}, input_signature=[tf.TensorSpec([None, 2], name="x")]
    )
    tf.saved_model.save(root, tmp_path / "original", function)
    model = Model(tmp_path / "original")
    changed = model.with_variables({"w": model.variables()["w"] * 2})
    np.testing.assert_array_equal(call(in_tensorflow(changed, tmp_path), x=X)["y"], 2 * X @ W)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(planish.Session(changed))).run("y", {"x": X}), 2 * X @ W
    )


def test_cutting(layer):
    head = layer.optimize(feeds=["product"], fetches=["y"], opt_level="L0")
    assert [node.op for node in head.edit().nodes] == ["Placeholder", "Relu"]


def test_preprocessing_joins_a_network(tmp_path):
    scaling = Model.from_text("""graph(%pixels: float32[?,8,8,1]) {
      %scale = Const() {value = float32[]{16}}
      %scaled = RealDiv(%pixels, %scale)
      return %scaled
    }""")
    joined = Model.join(scaling, Model(DIGITS))
    want = {"probabilities": PROBABILITIES}
    assert_matches(planish.Session(joined).signatures["serving_default"](pixels=IMAGES * 16), want)
    assert_matches(call(in_tensorflow(joined, tmp_path), pixels=IMAGES * 16), want)


def test_joining_keeps_the_tables_assets_and_variables_of_both(tmp_path):
    def look_up(name, words, scale):
        (tmp_path / name).mkdir()
        (tmp_path / name / "words.txt").write_text("\n".join(words))
        root = tf.Module()
        file = tf.lookup.TextFileInitializer(
            str(tmp_path / name / "words.txt"), tf.string, -2, tf.int64, -1
        )
        root.table = tf.lookup.StaticHashTable(file, -1)
        root.scale = tf.Variable(scale, dtype=tf.int64, name="scale")
        function = tf.function(
            lambda text: {"text": tf.strings.as_string(root.table[text] * root.scale)},
            input_signature=[tf.TensorSpec([None], tf.string, name="text")],
        )
        tf.saved_model.save(root, tmp_path / name / "model", function)
        return Model(tmp_path / name / "model")

    joined = Model.join(look_up("a", ["x", "y", "z"], 3), look_up("b", ["6", "0", "3"], 10))
    want = [b"10", b"20", b"0"]
    assert planish.Session(joined).run("text", {"text": [*"xyz"]}).tolist() == want
    loaded = in_tensorflow(joined, tmp_path)
    assert call(loaded, text=[*"xyz"])["text"].tolist() == want


def test_a_decomposition_is_compiled_and_saved_as_builtin_ops():
    soft_shrink = planish.CustomOp(
        '"Addons>Softshrink"(x: T) -> (y: T) {lower: float = -0.5, upper: float = 0.5}',
        lambda x, lower, upper: x - ops.Minimum(ops.Maximum(x, lower), upper),
    )
    model = Model(CUSTOM_OP / "model.pbtxt", custom_ops=[soft_shrink])
    trace = planish.Session(model).trace("y", {"x": [2, 3, 4, 1]})
    assert trace.outputs.tolist() == [3, -2, 0, 0]
    assert "cluster" in json.dumps(trace.chrome)
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(model.to_graph_def()), name="")
        assert session.run("y:0", {"x:0": [2, 3, 4, 1]}).tolist() == [3, -2, 0, 0]


class TestPlugin:
    @pytest.fixture(autouse=True)
    def _files(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        shutil.copytree(CUSTOM_OP, tmp_path, dirs_exist_ok=True)
        np.savez("in.npz", x=np.float32([2, 3, 4, 1]))
        (tmp_path / "double.py").write_text(
            "import planish\n"
            "def twice(g): g.replace(g.outputs[0], g.outputs[0] * 2)\n"
            "double = planish.Pass('double', edit=twice)\n"
        )

    @staticmethod
    def planish(words, status=0):
        command = [sys.executable, "-m", "planish", *words.split()]
        command += ["--plugin", "soft_shrink.py", "--plugin", "double.py"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    @pytest.mark.parametrize("flags", ["", "--passes cse,double"])
    def test_each_command_runs_a_pass_once(self, flags):
        self.planish(f"run model.pbtxt --inputs in.npz -o out.npz {flags}")
        self.planish(f"optimize model.pbtxt -o out.pb {flags}")
        self.planish(f"compile model.pbtxt -o out.planish {flags}")
        sessions = [planish.Session("out.pb"), planish.Session("out.planish", compiled=True)]
        for y in [
            np.load("out.npz")["y"],
            *(each.run("y", {"x": [2, 3, 4, 1]}) for each in sessions),
        ]:
            assert y.tolist() == [6, -4, 0, 0]

    def test_a_pass_is_listed_dumped_verified_and_measured(self, tmp_path):
        assert "double " in self.planish("passes")
        verify = "optimize model.pbtxt -o out.pb --verify --inputs in.npz --dump-ir dump"
        assert "pass 'double' changes the results" in self.planish(verify, status=1)
        assert list(tmp_path.glob("dump/*-double.ir"))
        self.planish(f"{verify} --disable-pass double")
        report = json.loads(self.planish("impact model.pbtxt --json --seconds 0.01"))
        assert '"double"' in json.dumps(report)

    def test_an_exception_shows_its_traceback(self, tmp_path):
        (tmp_path / "double.py").write_text(
            "import planish\np = planish.Pass('p', edit=lambda g: 1 / 0)"
        )
        printed = self.planish("optimize model.pbtxt -o out.pb", status=1)
        assert "pass 'p': it raised ZeroDivisionError" in printed
        assert 'double.py", line 2' in printed
