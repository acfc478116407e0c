"""The benchmark's pretrained networks at two input sizes, and greedy searches."""

import dataclasses

import numpy as np
import tensorflow as tf
import transformers

from bench.pretrained import networks

RTOL = networks.RTOL
SENTENCES = [
    "Constants fold.",
    "A compiler that knows every shape can choose its tiles before the first run.",
    "The loop runs until its condition fails, and then the results leave it.",
]
# A traced `generate` needs to know the length of its prompts.
PROMPT_LENGTH = 32


def texts(tokenizer, sentences, **padding):
    encoded = (networks.encode(tokenizer, sentences[:count], **padding) for count in (1, 3))
    return {"{}x{}".format(*inputs["input_ids"].shape): inputs for inputs in encoded}


def on_sentences(network):
    return network, texts(network.tokenizer(), SENTENCES, padding=True)


def on_noise(network, rng):
    ((key, spec),) = network.specs.items()
    return network, {
        f"batch_{count}": {key: rng.uniform(-1, 1, (count, *spec.shape[1:])).astype(np.float32)}
        for count in (1, 2)
    }


def generator(network, prompts, padding_side):
    """The stock greedy search, whose loop over tokens is part of the graph."""

    def generate(inputs):
        return {"tokens": network.model.generate(**inputs, max_new_tokens=12, do_sample=False)}

    tokenizer = network.tokenizer(padding_side=padding_side)
    keys = tokenizer.model_input_names
    specs = {key: tf.TensorSpec((None, PROMPT_LENGTH), tf.int32) for key in keys}
    inputs_by_case = texts(tokenizer, prompts, padding="max_length", max_length=PROMPT_LENGTH)
    return dataclasses.replace(network, function=generate, specs=specs), inputs_by_case


def minilm(rng):
    return on_sentences(networks.minilm())


def distilgpt2(rng):
    return on_sentences(networks.distilgpt2())


def distilgpt2_generate(rng):
    return generator(networks.distilgpt2(), SENTENCES, "left")


def t5_generate(rng):
    network = networks.stock(transformers.TFAutoModelForSeq2SeqLM, "google-t5/t5-small")
    tasks = [f"translate English to German: {sentence}" for sentence in SENTENCES]
    return generator(network, tasks, "right")


def vit(rng):
    return on_noise(networks.vit(), rng)


def whisper_encoder(rng):
    return on_noise(networks.whisper_encoder(), rng)


def save(name, path, rng):
    network, inputs_by_case = globals()[name](rng)
    network.save(path)
    return inputs_by_case
