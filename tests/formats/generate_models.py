"""Writes models/ with TensorFlow 2.19 and Keras 3: small models in each format that people have.

models/answers/ has, for each run that the tests make, its inputs and TensorFlow's outputs.
"""

import os
import shutil
import struct
import tempfile
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow.python.ops import gen_io_ops

v1 = tf.compat.v1
X = np.array([[1, -2], [0.5, 3], [0, 0.25]], np.float32)
WEIGHTS = np.arange(8, dtype=np.float32).reshape(2, 4) / 4 - 1
WORDS = np.array([b"pear", b"fig", b"apple"])


def write_answer(name, inputs, outputs):
    arrays = {key: np.asarray(value) for key, value in outputs.items()}
    arrays = {key: a.astype("S") if a.dtype == object else a for key, a in arrays.items()}
    np.savez(f"answers/{name}.inputs.npz", **inputs)
    np.savez(f"answers/{name}.outputs.npz", **arrays)


def load_and_answer(name, model, signature, inputs, **defaults):
    """Only a server fills in a signature's defaults, so they are passed here."""
    loaded = tf.saved_model.load(model)
    arguments = {key: tf.constant(value) for key, value in (inputs | defaults).items()}
    outputs = loaded.signatures[signature](**arguments)
    flat = {}
    for key, value in outputs.items():
        parts = tf.nest.flatten(value, expand_composites=True)
        flat |= (
            {key: value}
            if len(parts) == 1
            else {f"{key}_component_{i}": part for i, part in enumerate(parts)}
        )
    write_answer(name, inputs, flat)


def write_module():
    """Weights, a counter, an input with a default, and a variable that no signature reads."""
    module = tf.Module()
    module.weights = tf.Variable(WEIGHTS, name="weights")
    module.calls = tf.Variable(41, name="calls")
    module.momentum = tf.Variable([12345.0, 678.0], name="momentum")

    @tf.function(input_signature=[tf.TensorSpec([None, 2]), tf.TensorSpec([])])
    def serve(x, scale=tf.constant(2.0)):  # noqa: B008
        y = tf.matmul(x, module.weights) * scale
        return {"y": y, "best": tf.argmax(y, 1)}

    @tf.function(input_signature=[])
    def count():
        return {"calls": module.calls.assign_add(1)}

    module.unused = tf.function(tf.linalg.eig, input_signature=[tf.TensorSpec([2, 2])])
    tf.saved_model.save(module, "module", {"serving_default": serve, "count": count})
    load_and_answer("module", "module", "serving_default", {"x": X}, scale=2.0)
    load_and_answer("module_count", "module", "count", {})


def write_tables(vocabulary):
    """A table from an asset, a saved mutable table, and a ragged output."""
    module = tf.Module()
    module.ids = tf.lookup.StaticHashTable(
        tf.lookup.TextFileInitializer(vocabulary, tf.string, -2, tf.int64, -1), -1
    )
    module.prices = tf.lookup.experimental.MutableHashTable(tf.string, tf.float32, 0.0)
    module.prices.insert(["fig", "pear"], [2.5, 0.75])

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
    def serve(words):
        ids = module.ids.lookup(words)
        rows = tf.RaggedTensor.from_row_splits(ids, [0, 1, 3], validate=False)
        return {"prices": module.prices.lookup(words), "ids": rows}

    tf.saved_model.save(module, "tables", serve)
    load_and_answer("tables", "tables", "serving_default", {"words": WORDS})


def write_reusable(vocabulary):
    """Functions without signatures, which capture each kind of object."""
    module = tf.Module()
    module.weights = tf.Variable(WEIGHTS, name="v")
    module.bias = tf.Variable([1.0, 2, 3, 4], name="v")
    offset = tf.constant(np.linspace(0, 1, 200, dtype=np.float32))

    def call(x, training=False, scale=0.5):
        return tf.matmul(x, module.weights) * scale + (offset[7] if training else module.bias)

    def step(x, state):
        h = state[0]["h"] + x * state[0]["c"] - state[1]
        return {"y": tf.matmul(h, module.weights), "state": [{"h": h, "c": -h}, None]}

    def look_up(features):
        words = features["words"]
        found = module.text.ids.lookup(words), module.text.prices.lookup(words)
        return *found, tf.strings.length(tf.io.read_file(module.text.file)) + features["extra"]

    rows = tf.TensorSpec([None, 2])
    module.__call__ = tf.function(call)
    for training in (True, False):
        module.__call__.get_concrete_function(rows, training, tf.TensorSpec([]))
    module.step = tf.function(step, [rows, [{"h": rows, "c": rows}, tf.TensorSpec([])]])
    module.text = tf.Module()
    module.text.file = tf.saved_model.Asset(vocabulary)
    module.text.ids = tf.lookup.StaticHashTable(
        tf.lookup.TextFileInitializer(module.text.file, tf.string, -2, tf.int64, -1), -1
    )
    module.text.prices = tf.lookup.experimental.MutableHashTable(tf.string, tf.float32, 0.0)
    module.text.prices.insert(["fig", "pear"], [2.5, 0.75])
    specs = {"words": tf.TensorSpec([None], tf.string), "extra": tf.TensorSpec([], tf.int32)}
    module.text.look_up = tf.function(look_up, [specs])
    tf.saved_model.save(module, "reusable", signatures={})

    loaded = tf.saved_model.load("reusable")
    write_answer("reusable", {"x": X}, {"output_0": loaded(X)})
    inputs = {"x": X, "scale": np.float32(3)}
    write_answer("reusable_training", inputs, {"output_0": loaded(X, True, tf.constant(3.0))})
    inputs = {"x": X, "state/0/h": X + 1, "state/0/c": X * 3, "state/1": np.float32(7)}
    result = loaded.step(X, [{"h": X + 1, "c": X * 3}, 7.0])
    state = {f"state/0/{key}": value for key, value in result["state"][0].items()}
    write_answer("reusable_step", inputs, {"y": result["y"]} | state)
    inputs = {"words": WORDS, "extra": np.int32(100)}
    results = loaded.text.look_up(inputs)
    write_answer("reusable_look_up", inputs, {f"output_{i}": r for i, r in enumerate(results)})


def write_policy():
    """Signatures without outputs, with and without effects."""
    module = tf.Module()
    module.position = tf.Variable(0)

    @tf.function(input_signature=[tf.TensorSpec([], tf.int32)])
    def seek(position):
        tf.debugging.Assert(position >= 0, ["before the start"])
        module.position.assign(position)
        return {}

    signatures = {
        "get_initial_state": tf.function(lambda: {}, []),
        "seek": seek,
        "tell": tf.function(lambda: {"position": module.position + 0}, []),
    }
    tf.saved_model.save(module, "policy", signatures)


def write_untagged():
    """As in a module of TensorFlow 1's Hub, the graph for inference has no tags."""
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None, 2], "x")
        y = tf.matmul(x, WEIGHTS)
        signature = v1.saved_model.predict_signature_def
        builder = v1.saved_model.Builder("untagged")
        builder.add_meta_graph_and_variables(
            session, ["train"], {"default": signature({"x": x}, {"y": -y})}
        )
        builder.add_meta_graph([], {"default": signature({"x": x}, {"y": y})})
        builder.save()
        write_answer("untagged", {"x": X}, session.run({"y": y}, {x: X}))


def write_keras():
    keras.utils.set_random_seed(0)
    x = keras.Input((2,), name="x")
    model = keras.Model(x, keras.layers.Dense(3, "tanh", bias_initializer="ones")(x))
    model.export("keras_export", verbose=False)
    load_and_answer("keras_export", "keras_export", "serving_default", {"x": X})
    # Its restore op fills copies of the variables, so a TensorFlow session can't run it.
    tf.saved_model.save(model, "keras_saved")
    load_and_answer("keras_saved", "keras_saved", "serving_default", {"inputs": X})

    model.save("foreign/model.h5")
    model.save("foreign/model.keras")
    model.save_weights("foreign/model.weights.h5")
    lite = tf.lite.TFLiteConverter.from_saved_model("keras_export").convert()
    Path("foreign/model.tflite").write_bytes(lite)


def write_session_models(vocabulary):
    """Two tag sets, a partitioned reference variable, a sparse input and a legacy init op."""
    sparse = {
        "s_indices": np.array([[0, 1], [1, 0]]),
        "s_values": np.array([3, -1], np.float32),
        "s_dense_shape": np.array([2, 2]),
    }
    with tf.Graph().as_default(), v1.Session(config=v1.ConfigProto(allow_soft_placement=True)) as s:
        x = v1.placeholder(tf.float32, [None, 2], "x")
        weights = v1.get_variable(
            "weights",
            [2, 4],
            initializer=v1.random_normal_initializer(seed=1),
            partitioner=v1.fixed_size_partitioner(2, axis=1),
            use_resource=False,
        )
        with tf.device("/GPU:0"):
            hidden = tf.matmul(x, weights, name="hidden")
        y = tf.nn.relu(hidden, name="y")
        parts = v1.sparse_placeholder(tf.float32, [None, 2], "s")
        doubled = tf.SparseTensor(parts.indices, 2 * parts.values, parts.dense_shape)
        words = v1.placeholder(tf.string, [None], "words")
        ids = v1.lookup.StaticHashTable(
            v1.lookup.TextFileInitializer(vocabulary, tf.string, -2, tf.int64, -1), -1
        ).lookup(words)
        v1.add_to_collection("author", "nobody")
        init = v1.tables_initializer()
        s.run([v1.global_variables_initializer(), init])

        signature = v1.saved_model.predict_signature_def
        signatures = {
            "serving_default": signature({"features": x}, {"scores": y}),
            "head": signature({"hidden": hidden}, {"scores": y}),
            "sparse": signature({"s": parts}, {"doubled": doubled}),
            "lookup": signature({"words": words}, {"ids": ids}),
        }
        assets = v1.get_collection(v1.GraphKeys.ASSET_FILEPATHS)
        v1.add_to_collection("legacy_init_op", init)
        builder = v1.saved_model.Builder("session")
        builder.add_meta_graph_and_variables(s, ["serve"], signatures, assets)
        builder.add_meta_graph(["train", "gpu"], {"inner": signature({"x": x}, {"h": hidden})})
        builder.save()

        write_answer("session", {"features": X}, s.run({"scores": y}, {x: X}))
        write_answer("session_head", {"hidden": WEIGHTS}, s.run({"scores": y}, {hidden: WEIGHTS}))
        write_answer("session_train", {"x": X}, s.run({"h": hidden}, {x: X}))
        result = s.run(doubled, {parts: tuple(sparse.values())})._asdict()
        write_answer("session_sparse", sparse, {f"doubled_{k}": v for k, v in result.items()})


def write_text_model():
    """The builder's own text leaves quotes unescaped under protobuf 5, so nothing can read it."""
    shutil.copytree("session", "session_text")
    binary = Path("session_text/saved_model.pb")
    message = saved_model_pb2.SavedModel.FromString(binary.read_bytes())
    del message.meta_graphs[1:]
    binary.with_suffix(".pbtxt").write_text(text_format.MessageToString(message))
    binary.unlink()
    load_and_answer("session_lookup", "session_text", "lookup", {"words": WORDS})


def write_training_run():
    """What a TensorFlow 1 training loop leaves behind, in both checkpoint formats."""
    with tf.Graph().as_default() as graph, v1.Session() as session:
        x = v1.placeholder(tf.float32, [None, 2], "x")
        weights = v1.Variable(tf.zeros([2, 4]), name="weights", use_resource=False)
        bias = v1.Variable(tf.zeros([4]), name="bias", use_resource=True)
        y = tf.add(tf.matmul(x, weights), bias, name="y")
        v1.global_variables_initializer()
        tf.io.write_graph(graph, "training", "without_saver.pb", as_text=False)
        saver = v1.train.Saver()
        tf.io.write_graph(graph, "training", "graph.pbtxt")
        for step in (1, 2):
            weights.load(step * WEIGHTS, session)
            bias.load([step, 0, -1, 0.5], session)
            saver.save(session, "training/model.ckpt", step, write_meta_graph=step == 2)
            write_answer(f"training_{step}", {"x": X}, session.run({"y": y}, {x: X}))
        v1.train.Saver(write_version=1, sharded=True).save(session, "old_training/model.ckpt")


def masked_crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)


def write_snappy_bundle():
    """Only early writers compressed an index, so this one's block is wrapped here."""
    gen_io_ops.save_v2("checkpoints/snappy", ["w"], [""], [WEIGHTS])
    path = Path("checkpoints/snappy.index")
    table = path.read_bytes()
    size = table[-48] - 5  # The metaindex follows the one data block.
    assert size <= 60
    blocks = [bytes([size, (size - 1) << 2]) + table[:size] + b"\1"]
    restarts = struct.pack("<II", 0, 1)
    blocks += [restarts + b"\0", bytes([0, 1, 2, ord("x"), 0, size + 2]) + restarts + b"\0"]
    handles = bytes([size + 7, 8, size + 20, 14])
    body = b"".join(block + masked_crc32c(block) for block in blocks)
    path.write_bytes(body + handles.ljust(40, b"\0") + table[-8:])
    assert (tf.train.load_variable("checkpoints/snappy", "w") == WEIGHTS).all()


def write_checkpoints():
    """The same tensors in each format. `grid` is in three slices, over two shards."""
    grid = (np.arange(2 * 9000) % 251).astype(np.uint8).reshape(2, 9000)
    whole = {
        "float": WEIGHTS,
        "half": np.array([1.5, -2], np.float16),
        "scalar": np.int64(-5),
        "flags": np.array([True, False]),
        "complex": np.array([1 + 2j], np.complex64),
        "empty": np.zeros((0, 3), np.float32),
        "strings": np.array([[b"a\0b", b""], [b"x" * 200, b"\xff"]], object),
    }
    shards = [
        [(name, "", value) for name, value in whole.items()]
        + [("grid", "2 9000 -:0,100", grid[:, :100])],
        [
            ("grid", "2 9000 -:100,8400", grid[:, 100:8500]),
            ("grid", "2 9000 0,2:8500,500", grid[:, 8500:]),
        ],
    ]
    for index, shard in enumerate(shards):
        names, slices, values = zip(*shard, strict=True)
        gen_io_ops.save_v2(f"parts/{index}", names, slices, list(values))
        gen_io_ops.save_slices(f"checkpoints/v1-0000{index}-of-00002", names, slices, list(values))
    gen_io_ops.merge_v2_checkpoints(["parts/0", "parts/1"], "checkpoints/bundle")
    gen_io_ops.save_v2(
        "checkpoints/one_shard", sorted(whole), [""] * 7, [whole[k] for k in sorted(whole)]
    )
    shutil.rmtree("parts", ignore_errors=True)
    whole["strings"] = whole["strings"].astype("S")
    np.savez_compressed("checkpoints/tensors.npz", grid=grid, **whole)
    write_snappy_bundle()


if __name__ == "__main__":
    models = Path(__file__).resolve().parent / "models"
    shutil.rmtree(models, ignore_errors=True)
    for name in ("answers", "checkpoints", "foreign", "old_training"):
        (models / name).mkdir(parents=True)
    os.chdir(models)
    with tempfile.TemporaryDirectory() as scratch:
        words = Path(scratch) / "vocabulary.txt"
        words.write_text("apple\nquince\npear\n")
        write_module()
        write_tables(str(words))
        write_reusable(str(words))
        write_policy()
        write_untagged()
        write_keras()
        write_session_models(str(words))
        write_text_model()
        write_training_run()
        write_checkpoints()
