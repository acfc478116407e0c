"""What jax2tf and Keras on JAX export must give JAX's answers."""

import os
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import planish
import pytest
import tensorflow as tf
from jax import lax
from jax.experimental import jax2tf

RANDOM = np.random.default_rng(0)


def floats(*shape):
    return RANDOM.standard_normal(shape, dtype=np.float32)


def integers(low, high, *shape):
    return RANDOM.integers(low, high, shape, dtype=np.int32)


SQUARE, FILTERS, TABLE = floats(6, 6) / 3, floats(3, 3, 4, 8), floats(10, 6)
ROWS, IMAGES = floats(3, 6), floats(3, 7, 4, 4)
SPECIAL = np.float32(
    [[0.5, -0.0, 2.5, -1.5, np.inf, np.nan], [-np.inf, 3e9, -3e9, 0.0, 7.25, -0.5]]
)
NHWC = ("NHWC", "HWIO", "NHWC")


def recur(x):
    def step(state, row):
        state = jnp.tanh(state @ SQUARE + row)
        return state, state

    last, states = lax.scan(step, jnp.zeros_like(x[:, 0]), x.swapaxes(0, 1))
    return last, states.swapaxes(0, 1)


def attend(x):
    heads = (x @ SQUARE).reshape(*x.shape[:2], 2, 3)
    return jax.nn.gelu(
        jax.nn.dot_product_attention(heads, heads, heads, is_causal=True), approximate=False
    )


def convolve(x, strides=(1, 1), padding="SAME", filters=FILTERS, **options):
    return lax.conv_general_dilated(x, filters, strides, padding, dimension_numbers=NHWC, **options)


def pool(x, combine, initial, padding="SAME", **options):
    return lax.reduce_window(x, initial, combine, (1, 3, 2, 1), (1, 2, 2, 1), padding, **options)


# The first axis of each argument is the batch.
CASES = {
    "arithmetic": (
        lambda x: (
            jnp.exp(x) / (1 + x * x),
            jnp.cbrt(x),
            x % 0.7,
            jnp.arctan2(x, 2.0),
            jnp.tan(x),
            jnp.abs(x) ** 1.5,
        ),
        ROWS,
    ),
    "special_values": (
        lambda x: (
            x.astype("int32"),
            jnp.sign(x),
            lax.round(x),
            jnp.round(x),
            jnp.maximum(x, 0),
            jnp.isfinite(x),
        ),
        SPECIAL,
    ),
    "bits": (
        lambda x: (
            x << 3,
            x >> 2,
            lax.shift_right_logical(x, 2),
            x << 40,
            x ^ 5,
            ~x,
            x // 4,
            x % 7,
            lax.population_count(x),
        ),
        integers(-99, 99, 3, 6),
    ),
    "narrow_floats": (
        lambda x: (x.astype("bfloat16").astype("float32"), lax.reduce_precision(x, 5, 10)),
        ROWS,
    ),
    "reductions": (
        lambda x: (
            x.sum(1),
            x.max((1, 2)),
            x.prod(3),
            (x > 0).any(1),
            jax.nn.logsumexp(x, 0),
            x.var(-1),
        ),
        IMAGES,
    ),
    "arg_extremes": (lambda x: (x.argmax(1), x.argmin(0), x.round().argmax(2)), IMAGES),
    "argmax_of_nan": (lambda x: x.argmax(1), SPECIAL),
    "running_totals": (
        lambda x: (x.cumsum(1), lax.cumprod(x, 1, reverse=True), lax.cummax(x, 1)),
        ROWS,
    ),
    "shapes": (
        lambda x: (
            x.transpose(0, 3, 1, 2).reshape(x.shape[0], -1),
            x[:, 1:7:2, ::-1],
            jnp.concatenate([x, x], 0),
            jnp.arange(x.shape[0]),
        ),
        IMAGES,
    ),
    "pads": (
        lambda x: (lax.pad(x, 2.0, [(0, 0, 0), (1, -2, 2)]), jnp.pad(x, ((1, 0), (2, 1)))),
        ROWS,
    ),
    "products": (
        lambda x: (jnp.einsum("bhwc,bhvc->bwv", x, x), jnp.einsum("bhwc,ijco->obhi", x, FILTERS)),
        IMAGES,
    ),
    "convolutions": (
        lambda x: (
            convolve(x),
            convolve(x, (2, 1), "VALID"),
            convolve(x, rhs_dilation=(2, 1)),
            convolve(x, padding=((2, -1), (0, 1))),
        ),
        IMAGES,
    ),
    "grouped_convolutions": (
        lambda x: (
            convolve(x, filters=FILTERS[:, :, :2], feature_group_count=2),
            convolve(x, filters=FILTERS[:, :, :1], feature_group_count=4),
        ),
        IMAGES,
    ),
    "transposed_convolutions": (
        lambda x: (
            lax.conv_transpose(x, FILTERS, (2, 2), "SAME"),
            convolve(x, (2, 1), ((1, 1), (0, 2)), lhs_dilation=(2, 3)),
        ),
        IMAGES,
    ),
    "channels_first": (
        lambda x: lax.conv(x.transpose(0, 3, 1, 2), FILTERS.transpose(3, 2, 0, 1), (1, 2), "SAME"),
        IMAGES,
    ),
    "windows": (
        lambda x: (
            pool(x, lax.max, -np.inf),
            pool(x, lax.add, 0.0),
            pool(x, lax.min, np.inf, "VALID"),
            pool(x, lax.max, -np.inf, window_dilation=(1, 2, 1, 1)),
        ),
        IMAGES,
    ),
    "resizes": (
        lambda x: [
            jax.image.resize(x, (x.shape[0], 14, 5, 4), how) for how in ("nearest", "linear")
        ],
        IMAGES,
    ),
    "gathers": (
        lambda x, at: (
            jnp.asarray(TABLE)[at],
            jnp.take(x, at, 1, mode="fill"),
            jnp.take_along_axis(x, at % 6, 1),
            x[jnp.arange(x.shape[0]), at[:, 0]],
        ),
        ROWS,
        integers(-3, 12, 3, 4),
    ),
    "windows_by_index": (
        lambda x, at: jax.vmap(lambda image, corner: lax.dynamic_slice(image, corner, (3, 2, 4)))(
            x, at
        ),
        IMAGES,
        integers(-3, 12, 3, 3),
    ),
    "scatters": (
        lambda x, at: (
            x.at[:, at[0]].add(1.5),
            x.at[jnp.arange(x.shape[0]), at[:, 0]].set(9),
            x.at[:, at[0]].max(0.5),
            x.at[:, at[0]].mul(2),
        ),
        ROWS,
        integers(-3, 9, 3, 4),
    ),
    "dynamic_slices": (
        lambda x, at: (
            lax.dynamic_slice_in_dim(x, at[0, 0], 2, 1),
            lax.dynamic_update_slice_in_dim(x, -x[:, :2], at[0, 1], 1),
        ),
        ROWS,
        np.int32([[9, 3], [0, 0], [0, 0]]),
    ),
    "sorts": (
        lambda x: (
            jnp.sort(x, 1),
            jnp.argsort(x, 1),
            jnp.argsort(x, 0, descending=True),
            *lax.sort((x.round(), -x), 1, num_keys=2),
        ),
        SPECIAL,
    ),
    "top_k": (lambda x: lax.top_k(x, 3), ROWS),
    "branches": (
        lambda x: (
            lax.cond(x.sum() > 0, jnp.sin, jnp.cos, x),
            lax.switch(x.argmax() % 3, [jnp.exp, jnp.negative, lambda y: y @ SQUARE], x),
        ),
        ROWS,
    ),
    "loops": (
        lambda x: (
            lax.while_loop(lambda y: jnp.abs(y).max() < 50, lambda y: y * 2, x),
            lax.fori_loop(0, 4, lambda i, y: y @ SQUARE + i, x),
        ),
        ROWS,
    ),
    "fourier": (
        lambda x: (jnp.abs(jnp.fft.rfft(x)), jnp.fft.irfft(jnp.fft.rfft(x)), jnp.fft.fft(x).imag),
        ROWS,
    ),
    "random_bits": (lambda x: x + jax.random.uniform(jax.random.key(3), (6,)), ROWS),
    "recurrent_network": (recur, floats(3, 5, 6)),
    "transformer": (attend, floats(3, 5, 6)),
}


def converted(function, arguments, is_free, **options):
    """The function with its results named, for JAX and for TensorFlow."""

    def named(*values):
        return {f"y{i}": y for i, y in enumerate(jax.tree.leaves(function(*values)))}

    shapes = ["b, ..." if is_free else None] * len(arguments)
    wrapped = jax2tf.convert(named, polymorphic_shapes=shapes, with_gradient=False, **options)
    specs = [
        tf.TensorSpec((None if is_free else len(x), *x.shape[1:]), x.dtype, f"x{i}")
        for i, x in enumerate(arguments)
    ]
    return named, tf.function(wrapped, input_signature=specs, autograph=False)


def export(function, arguments, folder, is_free, **options):
    module = tf.Module()
    named, module.call = converted(function, arguments, is_free, **options)
    tf.saved_model.save(module, folder)
    return named


def check(session, function, arguments):
    got = session.signatures["serving_default"](**{f"x{i}": x for i, x in enumerate(arguments)})
    for key, want in jax.jit(function)(*arguments).items():
        assert (got[key].dtype, got[key].shape) == (want.dtype, want.shape), key
        np.testing.assert_allclose(got[key], want, rtol=1e-4, atol=1e-4, err_msg=key)


@pytest.mark.parametrize("is_free", [False, True], ids=["fixed", "free"])
@pytest.mark.parametrize("name", CASES)
def test_an_export_gives_jaxs_answers(tmp_path, name, is_free):
    function, *arguments = CASES[name]
    named = export(function, arguments, tmp_path, is_free)
    for options in ({"opt_level": "L0", "jit": "OFF"}, {}):
        session = planish.Session(tmp_path, **options)
        check(session, named, arguments)
        if is_free:
            check(session, named, [x[:1] for x in arguments])


def test_an_export_for_several_platforms_runs_the_cpus_code(tmp_path):
    def function(x):
        return lax.platform_dependent(x, cpu=jnp.sin, default=jnp.cos)

    named = export(function, [ROWS], tmp_path, True, native_serialization_platforms=["tpu", "cpu"])
    check(planish.Session(tmp_path), named, [ROWS])


def test_sizes_that_should_be_equal_are_checked(tmp_path):
    export(jnp.add, [ROWS, ROWS], tmp_path, True)
    with pytest.raises(planish.InvalidArgumentError, match="polymorphic shapes"):
        planish.Session(tmp_path).signatures["serving_default"](x0=ROWS, x1=ROWS[:1])


def test_all_that_is_refused_is_named_at_once(tmp_path):
    export(
        lambda x: (lax.clz(x.astype("int32")), jnp.linalg.cholesky(x)), [SQUARE], tmp_path, False
    )
    with pytest.raises(
        planish.UnimplementedError, match=r"count_leading_zeros.*custom_call .lapack"
    ):
        planish.Session(tmp_path).signatures["serving_default"](SQUARE)


KERAS_SCRIPT = """
import sys, keras, numpy as np
from keras import layers
x = keras.Input((8, 6))
if sys.argv[1] == "convolutional":
    y = layers.Conv2D(8, 3, activation="relu")(layers.Reshape((8, 6, 1))(x))
    y = layers.MaxPool2D()(layers.BatchNormalization()(y))
elif sys.argv[1] == "transformer":
    y = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 4)(x, x))
else:
    y = layers.GRU(5)(layers.Bidirectional(layers.LSTM(4, return_sequences=True))(x))
model = keras.Model(x, layers.Dense(3, activation="softmax")(y))
given = np.random.default_rng(0).standard_normal((5, 8, 6), dtype="float32")
np.savez(sys.argv[2] + "/answer.npz", given=given, want=model(given))
model.export(sys.argv[2] + "/model")
"""


@pytest.mark.parametrize("kind", ["convolutional", "transformer", "recurrent"])
def test_keras_on_jax(tmp_path, kind):
    command = [sys.executable, "-c", KERAS_SCRIPT, kind, tmp_path]
    subprocess.run(command, env={**os.environ, "KERAS_BACKEND": "jax"}, check=True)
    answer = np.load(tmp_path / "answer.npz")
    serve = planish.Session(tmp_path / "model").signatures["serving_default"]
    for count in (5, 2):
        (got,) = serve(answer["given"][:count]).values()
        np.testing.assert_allclose(got, answer["want"][:count], atol=1e-5)
