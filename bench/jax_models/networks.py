"""Three networks with random weights, each in plain JAX and in Keras."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import keras
import numpy as np
from keras import layers

RANDOM = np.random.default_rng(0)
CHANNELS = (32, 64, 128)
BLOCKS, HEADS, WIDTH = 3, 4, 256
UNITS = 128


@dataclass
class Network:
    # Of one example.
    shape: tuple[int, ...]
    parameters: Any
    in_jax: Callable[[Any, Any], Any]
    in_keras: Callable[[Any], Any]


def _weights(*shape: int) -> Any:
    return RANDOM.standard_normal(shape, dtype=np.float32) / float(np.prod(shape[:-1])) ** 0.5


def _convolutional(parameters: Any, x: Any) -> Any:
    *filters, head = parameters
    for each in filters:
        x = jax.lax.conv_general_dilated(
            x, each, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
        )
        window = (1, 2, 2, 1)
        x = jax.lax.reduce_window(jax.nn.relu(x), -jnp.inf, jax.lax.max, window, window, "VALID")
    return x.mean((1, 2)) @ head


def _keras_convolutional(x: Any) -> Any:
    for channels in CHANNELS:
        x = layers.BatchNormalization()(layers.Conv2D(channels, 3, padding="same")(x))
        x = layers.MaxPool2D()(layers.ReLU()(x))
    return layers.Dense(10)(layers.GlobalAveragePooling2D()(x))


def _transformer(parameters: Any, x: Any) -> Any:
    for *projections, merge, up, down in parameters:
        query, key, value = ((x @ each).reshape(*x.shape[:2], HEADS, -1) for each in projections)
        attended = jax.nn.dot_product_attention(query, key, value).reshape(x.shape)
        x = jax.nn.standardize(x + attended @ merge)
        x = jax.nn.standardize(x + jax.nn.gelu(x @ up) @ down)
    return x


def _keras_transformer(x: Any) -> Any:
    for _ in range(BLOCKS):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(HEADS, WIDTH // HEADS)(x, x))
        hidden = layers.Dense(4 * WIDTH, activation="gelu")(x)
        x = layers.LayerNormalization()(x + layers.Dense(WIDTH)(hidden))
    return x


def _lstm(kernel: Any, steps: Any) -> Any:
    def step(state: Any, row: Any) -> Any:
        cell, output = state
        enter, forget, new, leave = jnp.split(jnp.concatenate([row, output], 1) @ kernel, 4, 1)
        cell = jax.nn.sigmoid(forget) * cell + jax.nn.sigmoid(enter) * jnp.tanh(new)
        output = jax.nn.sigmoid(leave) * jnp.tanh(cell)
        return (cell, output), output

    zeros = jnp.zeros((steps.shape[1], UNITS))
    return jax.lax.scan(step, (zeros, zeros), steps)[1]


def _recurrent(parameters: Any, x: Any) -> Any:
    first, second, head = parameters
    return _lstm(second, _lstm(first, x.swapaxes(0, 1)))[-1] @ head


def _keras_recurrent(x: Any) -> Any:
    return layers.Dense(10)(layers.LSTM(UNITS)(layers.LSTM(UNITS, return_sequences=True)(x)))


def keras_model(network: Network) -> Any:
    x = keras.Input(network.shape)
    return keras.Model(x, network.in_keras(x))


_FILTERS = [_weights(3, 3, a, b) for a, b in zip((3, *CHANNELS), CHANNELS, strict=False)]
_BLOCK = [(WIDTH, WIDTH)] * 4 + [(WIDTH, 4 * WIDTH), (4 * WIDTH, WIDTH)]
NETWORKS = {
    "convolutional": Network(
        (64, 64, 3), [*_FILTERS, _weights(CHANNELS[-1], 10)], _convolutional, _keras_convolutional
    ),
    "transformer": Network(
        (64, WIDTH),
        [[_weights(*shape) for shape in _BLOCK] for _ in range(BLOCKS)],
        _transformer,
        _keras_transformer,
    ),
    "recurrent": Network(
        (64, 64),
        [_weights(64 + UNITS, 4 * UNITS), _weights(2 * UNITS, 4 * UNITS), _weights(UNITS, 10)],
        _recurrent,
        _keras_recurrent,
    ),
}
