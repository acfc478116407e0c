"""Tensors that share their memory in TensorFlow, and so show a write to their later readers."""

import tensorflow as tf
from graph_case import graph_case, placeholder
from inputs import f32, i32, iota

v1 = tf.compat.v1
ops = tf.raw_ops
ROW = [[10.0, 20.0]]


def after(*earlier):
    return tf.control_dependencies(earlier)


def for_both_loops(build):
    graph_case(build, name=f"{build.__name__}_v1", control_flow_v1=True)
    return graph_case(build)


@graph_case
def later_readers_of_an_update(run):
    x = placeholder("x", shape=[None, 2])
    for update in [ops.InplaceUpdate, ops.InplaceAdd, ops.InplaceSub]:
        buffer, twin = x * 2, x * 2
        flat, copy, early = tf.reshape(buffer, [-1]), ops.DeepCopy(x=buffer), -buffer
        with after(flat, copy, early):
            updated = update(x=tf.identity(buffer), i=[1], v=ROW)
        with after(updated):
            late = [-buffer, -flat, -copy, -twin]
        run([early, *late], {x: iota(3, 2)}).exact()
        run([buffer, updated], {x: iota(2, 2)}).exact()
        run(buffer, {x: iota(2, 2)}).exact()


@graph_case
def several_updates_of_one_buffer(run):
    x = placeholder("x", shape=[3, 2])
    buffer = x + 1
    first, second = (ops.InplaceAdd(x=buffer, i=[row], v=ROW) for row in (0, 2))
    with after(first, second):
        both = -buffer
    with after(both):
        third = ops.InplaceSub(x=tf.reshape(first, [6]), i=[3], v=[5.0])
    with after(third):
        run([both, -second, -buffer], {x: iota(3, 2)}).exact()


@for_both_loops
def updates_of_a_loop_variable(run):
    x, n = placeholder("x", shape=[3, 2]), placeholder("n", tf.int32, [])

    def step(i, rows, total):
        updated = ops.InplaceAdd(x=rows, i=[i], v=ROW)
        with after(updated):
            return i + 1, updated, total + tf.reduce_sum(rows)

    results = tf.while_loop(lambda i, *_: i < n, step, [0, x * 2, 0.0], parallel_iterations=1)
    for count in [0, 2]:
        run(results, {x: iota(3, 2), n: i32(count)}).exact()


@graph_case
def views_of_a_reference(run):
    v = v1.Variable([[1.0, 2.0]], use_resource=False)
    view = tf.expand_dims(tf.reshape(v, [2]), 1)
    early = -view
    with after(early):
        write = v.assign_add(ROW)
    with after(write):
        late = -view
    run(v.initializer)
    for _ in range(2):
        run([early, late]).exact()
        run([view, write.op]).exact()


@graph_case(control_flow_v1=True)
def reference_read_in_a_branch_and_a_loop(run):
    read_in_a_branch_and_a_loop(run, tf.identity)


@graph_case(control_flow_v1=True)
def view_read_in_a_branch_and_a_loop(run):
    read_in_a_branch_and_a_loop(run, lambda v: tf.squeeze(tf.identity(tf.reshape(v, [1, 1]))))


def read_in_a_branch_and_a_loop(run, view):
    n = placeholder("n", tf.int32, [])
    v = v1.Variable(1.0, use_resource=False)
    snapshot = view(v)

    def write_then_read():
        with after(snapshot + 0):
            write = v.assign_add(2.0)
        with after(write):
            return -snapshot

    def step(i, total):
        with after(total):
            total += write_then_read()
        with after(total):
            return i + 1, total

    chosen = tf.cond(n > 1, write_then_read, lambda: snapshot + 0)
    _, total = tf.while_loop(lambda i, _: i < n, step, [0, 0.0], parallel_iterations=1)
    _, nested = tf.while_loop(
        lambda i, _: i < n,
        lambda i, total: tf.cond(i > 0, lambda: step(i, total), lambda: (i + 1, total)),
        [0, 0.0],
        parallel_iterations=1,
    )
    run(v.initializer)
    for count in [3, 0, 2]:
        run(nested, {n: i32(count)}).exact()
        run(chosen, {n: i32(count)}).exact()
        run(total, {n: i32(count)}).exact()


@graph_case
def variable_assigned_another_shape(run):
    x = placeholder("x")
    v = v1.Variable([1.0, 2.0], use_resource=True)

    @tf.function
    def assign(value):
        ops.AssignVariableOp(resource=v.handle, value=value)
        return tf.size(value)

    write = assign(x)
    total = tf.reduce_sum(v.read_value())
    with after(write):
        doubled = v.read_value() * 2
    run(v.initializer)
    for size in [3, 1, 4, 2]:
        run(doubled, {x: iota(size)}).exact()
        run(total).exact()
    run(write.op, {x: f32([[5], [6]])})
    run(total).exact()
