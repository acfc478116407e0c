"""planish.Session"""

import collections
import gc
import os
import pickle
import shutil
import signal
import sys
import threading
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import planish
import pytest
import tensorflow.compat.v1 as tf
from samples import (
    CHECKOUT,
    DIGITS,
    IMAGES,
    MODELS,
    PROBABILITIES,
    answer,
    assert_matches,
    output_of,
)


def graph_of(build):
    with tf.Graph().as_default() as graph:
        build()
    return graph.as_graph_def()


def identity(dtype, shape=None):
    return planish.Session(graph_of(lambda: tf.identity(tf.placeholder(dtype, shape, "x"), "y")))


def endless():
    def build():
        start = tf.placeholder(tf.float32, [], "x")
        tf.identity(tf.while_loop(lambda x: x < 2, lambda x: [tf.sin(x)], [start]), "y")

    return planish.Session(graph_of(build))


@pytest.mark.parametrize("form", [str, lambda path: path, lambda path: path.read_bytes()])
def test_gives_tensorflows_answer(form):
    got = planish.Session(form(DIGITS)).run("probabilities:0", {"images:0": IMAGES})
    np.testing.assert_allclose(got, PROBABILITIES, atol=1e-5)


def test_runs_as_tensorflow_does():
    pair = collections.namedtuple("Pair", "first second")
    with tf.Graph().as_default() as graph:
        x = tf.placeholder(tf.float32, [None], "x")
        text = tf.placeholder(tf.string, None, "text")
        total = tf.Variable(0.0)
        add = total.assign_add(tf.reduce_sum(x), read_value=False)
        fetches = {
            "a": [x * 2, (tf.size(x), "x:0")],
            "b": pair(text + "!", add),
            "c": tf.no_op().name,
        }
        read = total.read_value()
    outcomes = []
    for session in (tf.Session(graph=graph), planish.Session(graph.as_graph_def())):
        session.run(total.initializer)
        for feed in (b"a\0", ["é", "b"]):
            outcomes.append(repr(session.run(fetches, {x: [1, 2], "text:0": feed})))
        outcomes.append(repr(session.run(read)))
    assert outcomes[3:] == outcomes[:3]


@pytest.mark.parametrize(
    ("dtype", "value", "want"),
    [
        (tf.float32, np.arange(6.0).reshape(2, 3).T, np.float32([[0, 3], [1, 4], [2, 5]])),
        (tf.float32, np.array([1.5], ">f4"), np.float32([1.5])),
        (
            tf.float32,
            np.frombuffer(b"." + np.float32(3).tobytes(), "f4", offset=1),
            np.float32([3]),
        ),
        (tf.int32, [1, -2], np.int32([1, -2])),
        (tf.int32, np.float64([1.7, -2.7]), np.int32([1, -2])),
        (tf.int32, [], np.int32([])),
        (tf.int64, 3, np.int64(3)),
        (tf.int64, np.broadcast_to(np.int64(3), [2]), np.int64([3, 3])),
        (tf.float16, np.frombuffer(b"\0\x3c", "f2"), np.float16([1])),
        (tf.float64, np.longdouble([1.5]), np.float64([1.5])),
        (tf.qint8, np.int8([-3]), np.int8([-3])),
        (tf.float32, tf.constant([2.0]), np.float32([2])),
        (tf.bool, True, np.True_),
        (tf.bfloat16, [1.5], np.float32([1.5])),
        (tf.complex64, [2j], np.complex64([2j])),
        (tf.string, np.array(["é"]), np.array(["é".encode()], object)),
    ],
)
def test_converts_feeds(dtype, value, want):
    got = identity(dtype).run("y", {"x": value})
    assert (type(got), got.dtype, got.tolist()) == (type(want), want.dtype, want.tolist())


@pytest.mark.parametrize(
    ("dtype", "value", "words"),
    [
        (tf.int32, [2**31], "can't hold 2147483648"),
        (tf.int32, [np.nan], "can't hold nan"),
        (tf.float32, [1j], "it is complex128"),
        (tf.float32, ["a"], "must be numbers"),
        (tf.uint8, b"abc", "must be numbers"),
        (tf.float32, [[1], [2, 3]], "inhomogeneous"),
        (tf.float32, None, "must be numbers"),
        (tf.string, [1], "takes strings"),
    ],
)
def test_refuses_feeds_that_would_change(dtype, value, words):
    with pytest.raises(planish.InvalidArgumentError, match=f"feed 'x'.*{words}"):
        identity(dtype).run("y", {"x": value})


def test_copies_no_array():
    gc.collect()
    session = planish.Session(
        graph_of(lambda: tf.negative(tf.placeholder(tf.float32, None, "x"), "y"))
    )
    x = np.ones(1 << 22, np.float32)
    before = planish.limits()["total_bytes"]
    tracemalloc.start()
    planish.set_limit("total_bytes", x.nbytes * 3 // 2)
    try:
        y = session.run("y", {"x": x})
        assert tracemalloc.get_traced_memory()[1] < x.nbytes // 2
        with pytest.raises(planish.ResourceExhaustedError, match="total_bytes"):
            session.run("y", {"x": x})
    finally:
        planish.set_limit("total_bytes", before)
        tracemalloc.stop()
    assert (y == -1).all()


def test_a_result_is_the_callers():
    session = planish.Session(graph_of(lambda: tf.constant([1.0, 2.0], name="c")))
    first, second = session.run(["c", "c"])
    first[:] = 0
    assert second.tolist() == session.run("c").tolist() == [1, 2]


@pytest.mark.parametrize(
    ("name", "model", "signature"),
    [
        ("module", "module", "serving_default"),
        ("module_count", "module", "count"),
        ("tables", "tables", "serving_default"),
        ("session_head", "session", "head"),
        ("session_sparse", "session", "sparse"),
    ],
)
def test_signatures_take_keywords(name, model, signature):
    inputs, outputs = answer(name)
    assert_matches(planish.Session(MODELS / model).signatures[signature](**inputs), outputs)


def test_signatures_describe_themselves():
    signature = planish.Session(MODELS / "module").signatures["serving_default"]
    assert signature.inputs["x"] == planish.TensorInfo("serving_default_x:0", np.float32, (None, 2))
    with pytest.raises(planish.InvalidArgumentError, match="needs input 'x'"):
        signature(scale=1)
    with pytest.raises(planish.InvalidArgumentError, match="no input 'z'; it has scale, x"):
        signature(z=1)


def test_errors_are_exceptions_and_leave_it_usable():
    with pytest.raises(planish.NotFoundError, match=r"nowhere\.pb"):
        planish.Session("nowhere.pb")
    with pytest.raises(planish.InvalidArgumentError, match="jit: 'ON_3'"):
        planish.Session(DIGITS, jit="ON_3")
    with pytest.raises(planish.Error, match="cze"):
        planish.Session(DIGITS, disable_passes=["cze"])
    with pytest.raises(TypeError, match="no option 'jitt'"):
        planish.Session(DIGITS, jitt="OFF")
    for option in ({"threads": "2"}, {"jit": 1}, {"timeout": "1"}, {"pin": [1]}):
        with pytest.raises(TypeError, match=f"^{next(iter(option))}"):
            planish.Session(DIGITS, **option)
    with identity(tf.float32, [2]) as session:
        with pytest.raises(ValueError, match="wrong shape"):
            session.run("y", {"x": [1]})
        assert session.run("y", {"x": [1, 2]}).tolist() == [1, 2]
    with pytest.raises(planish.Error, match="closed"):
        session.run("y", {"x": [1, 2]})


@pytest.mark.parametrize(
    "config",
    [
        "opt_level: L0",
        tf.OptimizerOptions(opt_level=tf.OptimizerOptions.L0),
        tf.ConfigProto(graph_options={"optimizer_options": {"opt_level": "L0"}}),
    ],
)
def test_obeys_a_config(config):
    trace = planish.Session(DIGITS, config, 1).trace("probabilities", {"images": IMAGES})
    assert "PartitionedCall" in {event["args"].get("op") for event in trace.chrome["traceEvents"]}
    np.testing.assert_allclose(trace.outputs, PROBABILITIES, atol=1e-5)


def test_traces_and_profiles_are_data():
    session = planish.Session(DIGITS, profiling_mode=["operations"])
    metadata = tf.RunMetadata()
    session.run(
        "probabilities", {"images": IMAGES}, tf.RunOptions(trace_level="FULL_TRACE"), metadata
    )
    assert metadata.step_stats.dev_stats[0].node_stats
    assert session.take_profile()["runs"] == 1
    assert session.take_profile()["runs"] == 0


@pytest.mark.parametrize("is_prepared", [False, True])
def test_ctrl_c_stops_a_run_while_other_threads_go_on(is_prepared):
    session = endless()
    call = session.prepare("y", {"x": []}) if is_prepared else lambda x: session.run("y", {"x": x})
    assert call(5) == 5
    # A process that was started in the background ignores the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # It can only fire if the GIL is free.
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        call(1)
    assert call(5) == 5


def test_a_run_has_a_timeout():
    with pytest.raises(TimeoutError):
        endless().run("y", {"x": 1}, timeout=0.05)


def test_a_prepared_call():
    call = planish.Session(DIGITS).prepare("probabilities", {"images": IMAGES.shape})
    np.testing.assert_allclose(call(IMAGES), PROBABILITIES, atol=1e-5)
    out = np.zeros_like(PROBABILITIES)
    assert call(IMAGES.tolist(), out=out) is out
    np.testing.assert_allclose(out, PROBABILITIES, atol=1e-5)
    with pytest.raises(planish.InvalidArgumentError, match="feed 'images' must be float32"):
        call(IMAGES[1:])
    with pytest.raises(planish.InvalidArgumentError, match="output 0 must be a writable"):
        call(IMAGES, out=out.astype(np.float64))


def test_a_prepared_call_checks_its_buffers():
    call = identity(tf.int32).prepare(["y", "x"], {"x": [2]})
    x = np.int32([1, 2])
    assert [each.tolist() for each in call([1, 2])] == [[1, 2], [1, 2]]
    for same in (x, memoryview(x)):
        with pytest.raises(planish.InvalidArgumentError, match="overlaps"):
            call(same, out=[x.copy(), x])
    assert call(np.float64([1.7, -2.7]))[0].tolist() == [1, -2]
    for number in (2**40, 1e10, np.nan, 1j):
        with pytest.raises(
            planish.InvalidArgumentError, match=r"feed 'x': .* the model takes int32"
        ):
            call([1, number])
    with pytest.raises(planish.InvalidArgumentError, match="takes 1 inputs"):
        call()
    read_only, strided = np.frombuffer(bytes(8), np.int32), np.int32([1, 0, 2, 0])[::2]
    assert [call(each)[0].tolist() for each in (read_only, strided)] == [[0, 0], [1, 2]]
    for out in (read_only, strided, [0, 0]):
        with pytest.raises(planish.InvalidArgumentError, match="output 1 must be a writable"):
            call(x, out=[x.copy(), out])


def test_a_prepared_call_outlives_its_session():
    with identity(tf.int32) as session:
        call = session.prepare("y", {"x": [1]})
    del session
    gc.collect()
    assert call([7]).tolist() == [7]


def test_calls_leak_no_references():
    session, x = identity(tf.float32, [2]), np.ones(2, np.float32)
    call, signature = session.prepare("y", {"x": [2]}), session.signatures["serving_default"]
    out = np.empty_like(x)
    before = sys.getrefcount(x), sys.getrefcount(out)
    results = [call(x), session.run("y", {"x": x}), signature(x)["y"]]
    call(x, out=out)
    assert (sys.getrefcount(x), sys.getrefcount(out)) == before
    references = list(map(weakref.ref, results))
    del results
    assert [reference() for reference in references] == [None] * 3


def test_a_path_need_not_be_utf8(tmp_path):
    path = shutil.copy(DIGITS, tmp_path / os.fsdecode(b"\xff.pb"))
    assert planish.Session(path).signatures
    with pytest.raises(planish.NotFoundError, match="other"):
        planish.Session(f"{path}.other")


def test_a_forked_child_goes_on_with_a_session():
    program = """if True:
        import os, sys, numpy, planish
        session, images = planish.Session(sys.argv[1], threads=2), numpy.load(sys.argv[2])["images"]
        want = session.run("probabilities", {"images": images})
        if os.fork() == 0:
            sys.exit(int((session.run("probabilities", {"images": images}) != want).any()))
        sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    output_of(sys.executable, "-c", program, DIGITS, DIGITS.with_name("inputs.npz"), timeout=60)


def test_threads_share_a_prepared_call():
    call = planish.Session(DIGITS).prepare("probabilities", {"images": IMAGES[:1].shape})
    with ThreadPoolExecutor(4) as pool:
        got = list(pool.map(call, np.tile(IMAGES[:, None], (20, 1, 1, 1, 1))))
    np.testing.assert_allclose(np.concatenate(got), np.tile(PROBABILITIES, (20, 1)), atol=1e-5)


def test_a_pickle_needs_no_file_and_keeps_variables(tmp_path):
    sessions = {
        name: planish.Session(shutil.copytree(MODELS / name, tmp_path / name))
        for name in ("module", "tables")
    }
    assert sessions["module"].signatures["count"]()["calls"] == 42
    pickled = pickle.dumps(sessions)
    shutil.rmtree(tmp_path)
    copies = pickle.loads(pickle.dumps(pickle.loads(pickled)))
    assert copies["module"].signatures["count"]()["calls"] == 43
    for name, copy in copies.items():
        inputs, outputs = answer(name)
        assert_matches(copy.signatures["serving_default"](**inputs), outputs)


def test_a_pickle_of_the_first_version_opens():
    session = pickle.loads((CHECKOUT / "tests/formats/data/session_1.pickle").read_bytes())
    assert session.signatures["count"]()["calls"] == 43


def test_machine_code_runs_only_on_request(tmp_path):
    path = tmp_path / "digits.planish"
    output_of(sys.executable, "-m", "planish", "compile", DIGITS, "-o", path)
    trusting = planish.Session(path, compiled=True)
    for session, stored in [
        (planish.Session(path), 0),
        (trusting, 1),
        (pickle.loads(pickle.dumps(trusting)), 1),
    ]:
        got = session.signatures["serving_default"](IMAGES[:1])["probabilities"]
        np.testing.assert_allclose(got, PROBABILITIES[:1], atol=1e-5)
        assert session.stored_clusters == stored


def test_saved_functions_are_signatures():
    signatures = planish.Session(MODELS / "reusable").signatures
    assert set(signatures) == {"__call__", "__call__(training=True)", "step", "text/look_up"}
    inputs, outputs = answer("reusable_step")
    assert_matches(signatures["step"](**inputs), outputs)


def test_a_signature_without_outputs_has_its_effects():
    signatures = planish.Session(MODELS / "policy").signatures
    assert signatures["get_initial_state"]() == signatures["seek"](position=5) == {}
    assert signatures["tell"]() == {"position": 5}
