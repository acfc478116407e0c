"""What exports and pickles keep of a model's state. TensorFlow builds the models."""

import pickle
import shutil
import sys

import numpy as np
import planish
import pytest
import tensorflow.compat.v1 as tf
from samples import CHECKOUT, MODELS, answer, assert_matches, output_of

KEYS = [1, 2, 3]


def hash_table():
    return tf.lookup.experimental.MutableHashTable(tf.int64, tf.int64, -1, name="t")


def dense_table():
    return tf.lookup.experimental.DenseHashTable(tf.int64, tf.int64, -1, -8, -9, 16, name="t")


@pytest.fixture(params=[hash_table, dense_table])
def table_model(request, tmp_path):
    """The checkpoint maps 1 to 10, and the init op maps 2 to twice what it finds for 1."""
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.placeholder("int64", [None], "x")
        table = request.param()
        signature = tf.saved_model.predict_signature_def({"x": x}, {"y": table.lookup(x)})
        init = tf.group(table.insert(np.array([2]), 2 * table.lookup(np.array([1]))))
        tf.group(table.remove(x), name="remove")
        session.run(tf.group(table.insert(x, x * 10), name="put"), {x: [1]})
        builder = tf.saved_model.Builder(str(tmp_path / "table"))
        builder.add_meta_graph_and_variables(
            session, ["serve"], {"serving_default": signature}, main_op=init
        )
        builder.save()
    return tmp_path / "table"


def look_up(session):
    return session.signatures["serving_default"](x=KEYS)["y"].tolist()


def look_up_in_tensorflow(folder):
    with tf.Graph().as_default(), tf.Session() as session:
        signature = tf.saved_model.load(session, ["serve"], str(folder)).signature_def
        x, y = signature["serving_default"].inputs["x"], signature["serving_default"].outputs["y"]
        return session.run(y.name, {x.name: KEYS}).tolist()


def copy_of(session):
    return pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(session))))


def test_an_export_initializes_after_it_restores(table_model, tmp_path):
    exported = planish.optimize(table_model, tmp_path / "out")
    compiled = tmp_path / "out.planish"
    output_of(sys.executable, "-m", "planish", "compile", table_model, "-o", compiled)
    assert look_up_in_tensorflow(table_model) == look_up_in_tensorflow(exported) == [10, 20, -1]
    assert look_up(planish.Session(exported)) == look_up(planish.Session(compiled)) == [10, 20, -1]


def test_a_graph_def_is_refused_if_a_table_would_be_empty(table_model, tmp_path):
    for output in (None, tmp_path / "out.pb"):
        with pytest.raises(planish.InvalidArgumentError, match="would be empty"):
            planish.optimize(table_model, output)


def test_a_pickle_keeps_what_a_table_gained_and_lost(table_model):
    session = planish.Session(table_model)
    session.run("put", {"x:0": [3]})
    session.run("remove", {"x:0": [2]})
    assert look_up(copy_of(session)) == [10, -1, 30]


def test_a_pickle_goes_on_in_a_seeded_sequence():
    with tf.Graph().as_default() as graph, tf.Session() as reference:
        noise = tf.random.uniform([5], seed=7)
        first, second = reference.run(noise), reference.run(noise)
    session = planish.Session(graph.as_graph_def())
    np.testing.assert_array_equal(session.run(noise), first)
    np.testing.assert_array_equal(copy_of(session).run(noise), second)


def test_a_pickle_keeps_what_chance_and_hand_run_initializers_gave():
    with tf.Graph().as_default() as graph:
        noise = tf.random.uniform([5])
        weights = tf.get_variable("weights", initializer=noise)
        table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [4]), -1)
        fetches = [noise, weights.read_value(), table.lookup(tf.constant(["a", "b"]))]
    session = planish.Session(graph.as_graph_def(), initializers=weights.initializer)
    session.run(table.initializer.name)
    got, want = copy_of(session).run(fetches), session.run(fetches)
    np.testing.assert_equal(got, want)
    assert got[2].tolist() == [4, -1]


def test_the_state_in_a_saved_function_goes_through_an_export_and_a_pickle(tmp_path):
    module = tf.Module()
    module.table = hash_table()
    module.table.insert(np.array([1]), np.array([10]))

    @tf.function(input_signature=[tf.TensorSpec([None], tf.int64)])
    def step(x):
        module.table.insert(x, module.table.lookup(x) + 1)
        return {"y": module.table.lookup(x), "noise": tf.random.uniform([2], seed=5)}

    tf.saved_model.save(module, str(tmp_path / "model"), signatures=step)
    reference = tf.saved_model.load_v2(str(tmp_path / "model")).signatures["serving_default"]
    second = [reference(x=tf.constant(KEYS, tf.int64)) for _ in range(2)][1]
    for model in (tmp_path / "model", planish.optimize(tmp_path / "model", tmp_path / "out")):
        session = planish.Session(model)
        session.signatures["serving_default"](x=KEYS)
        got = copy_of(session).signatures["serving_default"](x=KEYS)
        assert_matches(got, {key: value.numpy() for key, value in second.items()})
    with pytest.raises(planish.InvalidArgumentError, match="would be empty"):
        planish.optimize(tmp_path / "model")


def test_a_pickle_remembers_how_often_a_node_has_printed(capfd):
    with tf.Graph().as_default() as graph:
        y = tf.raw_ops.Print(input=1.0, data=[2], message="once", first_n=1)
    session = planish.Session(graph.as_graph_def())
    session.run(y)
    copy_of(session).run(y)
    assert capfd.readouterr().err.count("once") == 1


def test_a_pickle_keeps_a_vocabulary_whose_file_has_changed(tmp_path):
    session = planish.Session(shutil.copytree(MODELS / "tables", tmp_path / "tables"))
    (tmp_path / "tables/assets/vocabulary.txt").write_text("other\n")
    inputs, outputs = answer("tables")
    assert_matches(copy_of(session).signatures["serving_default"](**inputs), outputs)


def test_a_pickle_finds_an_asset_that_is_read_at_each_run(tmp_path):
    (tmp_path / "note.txt").write_text("hello")
    module = tf.Module()
    module.asset = tf.saved_model.Asset(str(tmp_path / "note.txt"))
    read = tf.function(lambda: {"text": tf.io.read_file(module.asset)}, input_signature=[])
    tf.saved_model.save(module, str(tmp_path / "model"), signatures=read)
    pickled = pickle.dumps(planish.Session(tmp_path / "model"))
    shutil.rmtree(tmp_path)
    assert copy_of(pickle.loads(pickled)).signatures["serving_default"]()["text"] == b"hello"


def test_a_pickle_of_the_second_version_opens():
    session = pickle.loads((CHECKOUT / "tests/formats/data/session_2.pickle").read_bytes())
    with tf.Graph().as_default(), tf.Session() as reference:
        noise = tf.raw_ops.RandomUniform(shape=[2], dtype=tf.float32, seed=1, seed2=2)
        second = [reference.run(noise) for _ in range(2)][1]
    assert session.run("found", {"x": KEYS}).tolist() == [10, -1, 30]
    assert session.run("count") == 2
    np.testing.assert_array_equal(session.run("noise"), second)


@pytest.mark.parametrize("compiled", [False, True])
def test_a_loaded_model_does_not_depend_on_its_file(compiled, tmp_path):
    weights = np.arange(64_000, dtype="f").reshape(1000, 64)
    with tf.Graph().as_default() as graph:
        y = tf.gather(weights, tf.placeholder("int32", [2], "x"))
    (tmp_path / "model.pb").write_bytes(graph.as_graph_def().SerializeToString())
    path = tmp_path / "model.planish"
    output_of(sys.executable, "-m", "planish", "compile", tmp_path / "model.pb", "-o", path)
    mapped = planish.Session(path, compiled=compiled, mmap=True).run(y, {"x": [5, 900]})
    session = planish.Session(path, compiled=compiled)
    for contents in (bytes(path.stat().st_size), b""):
        path.write_bytes(contents)
        np.testing.assert_equal([session.run(y, {"x": [5, 900]}), mapped], [weights[[5, 900]]] * 2)
