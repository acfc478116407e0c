"""Times models that are written in a narrow type against their float32 twins, on one thread.

./dev extension
TF_ENABLE_ONEDNN_OPTS=0 PYTHONPATH=api/python ./dev python bench/twins.py [KIND...]

With oneDNN, TensorFlow replaces the Quantized ops by others that round differently.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import keras
import numpy as np
import planish
import tensorflow as tf
from numpy.typing import NDArray
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

Floats = NDArray[np.float32]
# A function of TensorFlow's, and an input for it.
Model = tuple[Callable[[Any], Any], NDArray[Any]]

_SECONDS = 0.7
_TURNS = 7
# Long enough to hide the reading of the thread's clock.
_SAMPLE_SECONDS = 2e-4
_UNIT_STRIDES = [1, 1, 1, 1]
_POOL = {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1], "padding": "VALID"}


class Float32:
    """How a network's layers are written. Each subclass is a narrow way."""

    def enter(self, x: Any) -> Any:
        return x

    def weights(self, values: Floats) -> Any:
        return tf.constant(values)

    def layer(self, x: Any, weights: Floats, bias: Floats) -> Any:
        stored = self.weights(weights)
        y = tf.matmul(x, stored) if weights.ndim == 2 else tf.nn.conv2d(x, stored, 1, "SAME")
        return tf.nn.relu(tf.nn.bias_add(y, tf.constant(bias, y.dtype)))

    def pool(self, x: Any) -> Any:
        return tf.nn.max_pool2d(x, **_POOL)

    def flatten(self, x: Any) -> Any:
        return tf.reshape(x, [x.shape[0], -1])

    def leave(self, x: Any) -> Any:
        return tf.cast(x, tf.float32)


class Float16(Float32):
    dtype = tf.float16

    def enter(self, x: Any) -> Any:
        return tf.cast(x, self.dtype)

    def weights(self, values: Floats) -> Any:
        return tf.constant(values, self.dtype)


class BFloat16(Float16):
    dtype = tf.bfloat16


class Float16Weights(Float32):
    def weights(self, values: Floats) -> Any:
        return tf.cast(tf.constant(values, tf.float16), tf.float32)


class DequantizedWeights(Float32):
    def weights(self, values: Floats) -> Any:
        return tf.quantization.dequantize(*_codes(values), mode="MIN_FIRST")


class FakeQuantized(Float32):
    """As quantization-aware training leaves a network."""

    def enter(self, x: Any) -> Any:
        return tf.quantization.fake_quant_with_min_max_vars(x, -1.0, 1.0)

    def weights(self, values: Floats) -> Any:
        bound = np.abs(values).reshape(-1, values.shape[-1]).max(0)
        return tf.quantization.fake_quant_with_min_max_vars_per_channel(
            values, -bound, bound, narrow_range=True
        )

    def layer(self, x: Any, weights: Floats, bias: Floats) -> Any:
        y = super().layer(x, weights, bias)
        return tf.quantization.fake_quant_with_min_max_vars(y, 0.0, 6.0)


class QuantizedOps(Float32):
    """As TensorFlow 1's tools write a network: codes, with ranges that each run measures."""

    def enter(self, x: Any) -> Any:
        return tf.quantization.quantize(
            x, tf.reduce_min(x), tf.reduce_max(x), tf.quint8, "MIN_FIRST"
        )

    def layer(self, x: Any, weights: Floats, bias: Floats) -> Any:
        w = _codes(weights)
        if weights.ndim == 2:
            y = tf.raw_ops.QuantizedMatMul(
                a=x[0], b=w[0], min_a=x[1], max_a=x[2], min_b=w[1], max_b=w[2]
            )
        else:
            y = tf.compat.v1.nn.quantized_conv2d(x[0], w[0], *x[1:], *w[1:], _UNIT_STRIDES, "SAME")
        y, b = self._narrow(y), _codes(bias)
        y = tf.raw_ops.QuantizedBiasAdd(
            input=y[0],
            bias=b[0],
            min_input=y[1],
            max_input=y[2],
            min_bias=b[1],
            max_bias=b[2],
            out_type=tf.qint32,
        )
        y = self._narrow(y)
        return tf.raw_ops.QuantizedRelu(features=y[0], min_features=y[1], max_features=y[2])

    def pool(self, x: Any) -> Any:
        return tf.compat.v1.nn.quantized_max_pool(*x, **_POOL)

    def flatten(self, x: Any) -> Any:
        return super().flatten(x[0]), x[1], x[2]

    def leave(self, x: Any) -> Any:
        return tf.quantization.dequantize(*x, mode="MIN_FIRST")

    @staticmethod
    def _narrow(x: Any) -> Any:
        wide = {"input": x[0], "input_min": x[1], "input_max": x[2]}
        low, high = tf.raw_ops.RequantizationRange(**wide)
        return tf.raw_ops.Requantize(
            **wide, requested_output_min=low, requested_output_max=high, out_type=tf.quint8
        )


def _codes(values: Floats) -> list[Any]:
    with tf.init_scope():
        stored = tf.quantization.quantize(
            values, values.min(), values.max(), tf.quint8, "MIN_FIRST"
        )
        protos = [tf.make_tensor_proto(each.numpy(), each.dtype) for each in stored]
    return [tf.raw_ops.Const(value=proto, dtype=proto.dtype) for proto in protos]


def _network(shape: list[int], convolutions: list[int], widths: list[int], way: Float32) -> Model:
    """Each of `convolutions` is two 3x3 layers and a pooling. Dense layers follow."""

    def network(x: Any) -> Any:
        random = np.random.default_rng(0)

        def layer(x: Any, *dims: int) -> Any:
            weights = random.normal(0, np.sqrt(2 / np.prod(dims[:-1])), dims)
            bias = random.normal(0, 0.1, dims[-1])
            return way.layer(x, weights.astype(np.float32), bias.astype(np.float32))

        x, depth = way.enter(x), shape[-1]
        for channels in convolutions:
            x = way.pool(layer(layer(x, 3, 3, depth, channels), 3, 3, channels, channels))
            depth = channels
        x, depth = way.flatten(x), depth * int(np.prod(shape[1:-1])) // 4 ** len(convolutions)
        for width in widths:
            x, depth = layer(x, depth, width), width
        return way.leave(x)

    return network, np.random.default_rng(1).uniform(-1, 1, shape).astype(np.float32)


def _encoder(tokens: int, width: int, layers: int, is_int8: bool) -> Model:
    keras.utils.set_random_seed(0)
    ids = keras.Input((tokens,), batch_size=1, dtype="int32")
    x = keras.layers.Embedding(2000, width)(ids)
    for _ in range(layers):
        attended = keras.layers.MultiHeadAttention(width // 32, 32)(x, x)
        x = keras.layers.LayerNormalization()(x + attended)
        hidden = keras.layers.Dense(4 * width, activation="gelu")(x)
        x = keras.layers.LayerNormalization()(x + keras.layers.Dense(width)(hidden))
    model = keras.Model(ids, x)
    if is_int8:
        model.quantize("int8")
    return model, np.random.default_rng(1).integers(0, 2000, (1, tokens), np.int32)


class _Loaded:
    def __init__(self, model: Model) -> None:
        function, self.input = model
        spec = tf.TensorSpec(self.input.shape, self.input.dtype, "x")
        traced = tf.function(lambda x: function(x), autograph=False).get_concrete_function(spec)
        self.frozen = convert_variables_to_constants_v2(traced)
        self.session = planish.Session(self.frozen.graph.as_graph_def(), threads=1)
        self.call = self.session.prepare([self.frozen.outputs[0].name], {"x:0": self.input.shape})
        self.best = float("inf")

    def error(self) -> float:
        expected = self.frozen(tf.constant(self.input))[0].numpy()
        return float(np.linalg.norm(self.call(self.input)[0] - expected) / np.linalg.norm(expected))

    def time_for(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        while time.perf_counter() < deadline:
            calls = 1 + int(_SAMPLE_SECONDS / self.best)
            start = time.thread_time()
            for _ in range(calls):
                self.call(self.input)
            self.best = min(self.best, (time.thread_time() - start) / calls)


def _compare(kind: str, name: str, narrow: Model, twin: _Loaded) -> None:
    loaded = _Loaded(narrow)
    error = loaded.error()
    for _ in range(_TURNS):
        for each in (loaded, twin):
            each.time_for(_SECONDS / _TURNS / 2)
    times = f"{twin.best * 1e6:.1f} | {loaded.best * 1e6:.1f} | {loaded.best / twin.best:.2f}"
    print(f"| {kind} | {name} | {times} | {error:.1e} |", flush=True)


_WAYS = (Float16, BFloat16, Float16Weights, DequantizedWeights, FakeQuantized, QuantizedOps)
_NETWORKS = {
    "small CNN": partial(_network, [1, 28, 28, 3], [16, 32], [64, 10]),
    "large CNN": partial(_network, [1, 64, 64, 3], [64, 128, 256], [128, 10]),
    "MLP, 1 row": partial(_network, [1, 784], [], [256, 128, 10]),
    "MLP, 64 rows": partial(_network, [64, 1024], [], [1024, 1024, 1024]),
}
_ENCODERS = {
    "small encoder": partial(_encoder, 16, 64, 1),
    "large encoder": partial(_encoder, 128, 384, 2),
}


def main(kinds: list[str]) -> None:
    print("| Kind | Model | Twin, µs | Narrow, µs | Ratio | Distance from TensorFlow |")
    print("|---|---|---:|---:|---:|---:|")
    ways = [way for way in _WAYS if not kinds or way.__name__ in kinds]
    for name, network in _NETWORKS.items() if ways else ():
        twin = _Loaded(network(Float32()))
        for way in ways:
            _compare(way.__name__, name, network(way()), twin)
    for name, encoder in _ENCODERS.items() if not kinds or "KerasInt8" in kinds else ():
        _compare("KerasInt8", name, encoder(is_int8=True), _Loaded(encoder(is_int8=False)))


if __name__ == "__main__":
    main(sys.argv[1:])
