"""Builds distilgpt2 for prompts of any length: `./dev python -m bench.pretrained.decoders FOLDER`.

`step` takes new tokens and the past, which is empty at first, and leaves the loop to its caller.
`loop` has the whole greedy search in its graph. In both the cache grows by a token a step.
"""

import dataclasses
import os
import sys
from pathlib import Path

# TensorFlow reads this as it loads. oneDNN rewrites graphs, so the reference runs without it.
os.environ.update(TF_ENABLE_ONEDNN_OPTS="0")

import numpy as np
import tensorflow as tf

from bench.case import Tensors
from bench.pretrained import networks, saved_cases

_PROMPT = "A compiler that knows every shape can"


def step_of(whole: networks.Network) -> networks.Network:
    config = whole.model.config
    past_shape = (2, None, config.n_head, None, config.n_embd // config.n_head)
    past = {f"past_{n}": tf.TensorSpec(past_shape) for n in range(config.n_layer)}

    def step(inputs: Tensors) -> Tensors:
        logits, layers = _advance(whole, inputs["input_ids"], [inputs[key] for key in past])
        return {"logits": logits, **{f"present_{n}": each for n, each in enumerate(layers)}}

    specs = {"input_ids": tf.TensorSpec((None, None), tf.int32), **past}
    return dataclasses.replace(whole, function=step, specs=specs)


def loop_of(whole: networks.Network) -> networks.Network:
    def choose(logits: tf.Tensor) -> tf.Tensor:
        return tf.argmax(logits, -1, tf.int32)[:, None]

    def extend(tokens: tf.Tensor, past: list[tf.Tensor]) -> tuple[tf.Tensor, list[tf.Tensor]]:
        logits, present = _advance(whole, tokens[:, -1:], past)
        return tf.concat([tokens, choose(logits)], 1), present

    def loop(inputs: Tensors) -> Tensors:
        logits, past = _advance(whole, inputs["input_ids"], None)
        tokens, _ = tf.while_loop(
            lambda tokens, _: tf.shape(tokens)[1] < inputs["new_tokens"],
            extend,
            (choose(logits), past),
            (tf.TensorShape((None, None)), [each.shape for each in past]),
        )
        return {"tokens": tokens}

    specs = {
        "input_ids": tf.TensorSpec((None, None), tf.int32),
        "new_tokens": tf.TensorSpec((), tf.int32),
    }
    return dataclasses.replace(whole, function=loop, specs=specs)


def _advance(
    whole: networks.Network, ids: tf.Tensor, past: list[tf.Tensor] | None
) -> tuple[tf.Tensor, list[tf.Tensor]]:
    """The logits of the next token, and each layer's keys and values so far."""
    transformer = whole.model.transformer
    outputs = transformer(ids, past_key_values=past, use_cache=True)
    logits = tf.matmul(outputs.last_hidden_state[:, -1], transformer.wte.weights[0], False, True)
    return logits, list(outputs.past_key_values)


def main(folder: Path) -> None:
    whole = networks.distilgpt2()
    ids = networks.encode(whole.tokenizer(), [_PROMPT])["input_ids"]
    _, layers = _advance(whole, ids[:, :-2], None)
    past = {f"past_{n}": each.numpy() for n, each in enumerate(layers)}
    for name, network, inputs in (
        ("step", step_of(whole), {"input_ids": ids[:, -2:], **past}),
        ("loop", loop_of(whole), {"input_ids": ids, "new_tokens": np.array(8, np.int32)}),
    ):
        network.save(folder / name / saved_cases.MODEL)
        saved_cases.Writer(folder / name, networks.RTOL).write(f"distilgpt2_{name}", inputs)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
