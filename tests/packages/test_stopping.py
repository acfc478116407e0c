"""Timeouts, Ctrl-C and the interpreter's exit"""

import ctypes
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import planish
import pytest
import tensorflow.compat.v1 as tf


def never_ending(x):
    return tf.while_loop(lambda x: x < 2, lambda x: [tf.sin(x)], [x])


@pytest.fixture
def endless_initializer(tmp_path):
    with tf.Graph().as_default(), tf.Session() as session:
        table = tf.lookup.StaticHashTable(
            tf.lookup.KeyValueTensorInitializer([1], [never_ending(1.0)]), 0.0
        )
        x = tf.placeholder(tf.int32, [], "x")
        builder = tf.saved_model.Builder(str(tmp_path / "model"))
        signature = tf.saved_model.predict_signature_def({"x": x}, {"y": table.lookup(x)})
        builder.add_meta_graph_and_variables(
            session, ["serve"], {"serving_default": signature}, main_op=tf.tables_initializer()
        )
        builder.save()
    return tmp_path / "model"


def model_of(function, shape):
    with tf.Graph().as_default() as graph:
        tf.identity(function(tf.placeholder(tf.float32, shape, "x")), "y")
    return graph.as_graph_def()


def expect_ctrl_c_to_stop(work):
    # A process that was started in the background ignores the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        work()


def test_initializers_are_stopped(endless_initializer):
    with pytest.raises(planish.DeadlineExceededError):
        planish.Session(endless_initializer, timeout=0.1)
    with pytest.raises(planish.DeadlineExceededError):
        planish.Session(endless_initializer, tf.ConfigProto(operation_timeout_in_ms=100))
    expect_ctrl_c_to_stop(lambda: planish.Session(endless_initializer))


def test_a_sessions_timeout_bounds_every_kind_of_call():
    session = planish.Session(model_of(never_ending, []), timeout=2)
    signature = session.signatures["serving_default"]
    for call in (lambda x: signature(x)["y"], session.prepare("y", {"x": []})):
        assert call(5) == 5
        with pytest.raises(planish.DeadlineExceededError):
            call(1)


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_one_kernel_of_hours(threads):
    def pool(x):
        return tf.nn.max_pool2d(x, 2000, 1, "VALID")

    session = planish.Session(model_of(pool, [1, 5000, 5000, 1]), threads=threads, jit="OFF")
    image = np.zeros((1, 5000, 5000, 1), np.float32)
    expect_ctrl_c_to_stop(lambda: session.run("y", {"x": image}))


def test_the_interpreter_exits_while_daemon_threads_are_in_calls(tmp_path):
    model = model_of(lambda x: tf.tanh(x @ np.ones((64, 64), np.float32)), [None, 64])
    (tmp_path / "model.pb").write_bytes(model.SerializeToString())
    program = """if True:
        import contextlib, itertools, threading, time, numpy, planish
        session = planish.Session("model.pb")
        call = session.prepare("y", {"x": (500, 64)})
        def prepared():
            while True: call(numpy.ones((500, 64)))
        def compiling():
            for rows in itertools.count(1):
                planish.Session("model.pb").run("y", {"x": numpy.ones((rows, 64))}, timeout=99)
        def failing():
            while True:
                with contextlib.suppress(planish.Error): session.run("y", {"x": [[1, 2]]})
        for work in (prepared, prepared, compiling, failing):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.2)
    """
    for _ in range(15):
        done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")


def test_the_c_library_obeys_the_run_options_of_loading(prefix, endless_initializer):
    library = ctypes.CDLL(str(prefix / "lib/libplanish_c.so"))

    def new(function, *arguments):
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*arguments))

    options = tf.RunOptions(timeout_in_ms=100).SerializeToString()
    status = new(library.TF_NewStatus)
    library.TF_LoadSessionFromSavedModel(
        new(library.TF_NewSessionOptions),
        new(library.TF_NewBufferFromString, options, ctypes.c_size_t(len(options))),
        bytes(endless_initializer),
        (ctypes.c_char_p * 1)(b"serve"),
        1,
        new(library.TF_NewGraph),
        None,
        status,
    )
    assert library.TF_GetCode(status) == tf.errors.DEADLINE_EXCEEDED
