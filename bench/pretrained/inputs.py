"""Natural inputs for each network. Each function gives the draws of its cases, by name."""

import functools
import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import tensorflow as tf
import transformers

from bench.case import Tensors
from bench.pretrained import corpora, networks
from bench.pretrained.networks import Network

_TEXT_COUNT = 32
_MEDIA_COUNT = 16
_PAST_TOKENS = 48
_IMAGE_SIDE = 224


@dataclass(frozen=True)
class Draw:
    """Inputs of one shape. No sentence, photograph or second of speech is in two of the fields."""

    timed: Tensors
    samples: list[Tensors]
    unseen: list[Tensors]


Draws = dict[str, Draw]


def minilm(network: Network, rng: np.random.Generator) -> Draws:
    return {
        "minilm_1x16": _deal(_sentence_batches(network, rng, 1, 16, 16), _TEXT_COUNT, 64),
        "minilm_8x32": _deal(_sentence_batches(network, rng, 8, 20, 32), _TEXT_COUNT, 32),
    }


def distilbert(network: Network, rng: np.random.Generator) -> Draws:
    return {"distilbert_8x32": _deal(_sentence_batches(network, rng, 8, 16, 32), _TEXT_COUNT, 128)}


def distilgpt2_step(network: Network, rng: np.random.Generator) -> Draws:
    tokens = network.tokenizer()(" ".join(corpora.sentences()), verbose=False).input_ids
    passages = _windows(np.array(tokens, np.int32), _PAST_TOKENS + 1, rng)

    def step(passage: Any) -> Tensors:
        past = network.model(passage[None, :-1], use_cache=True).past_key_values
        layers = {f"past_{n}": each.numpy() for n, each in enumerate(past)}
        return {"input_ids": passage[None, -1:], **layers}

    return {"distilgpt2_step": _deal(map(step, passages), _TEXT_COUNT, _TEXT_COUNT)}


def vit(network: Network, rng: np.random.Generator) -> Draws:
    return {"vit_b16": _crops(network, rng, _MEDIA_COUNT)}


def resnet(network: Network, rng: np.random.Generator) -> Draws:
    return {"resnet_50": _crops(network, rng, 512)}


def whisper_encoder(network: Network, rng: np.random.Generator) -> Draws:
    extractor = transformers.WhisperFeatureExtractor.from_pretrained(network.repository)
    extract = functools.partial(extractor, sampling_rate=corpora.SPEECH_RATE, return_tensors="np")
    clips = _windows(corpora.speech(), extractor.n_samples, rng)
    features = ({"input_features": extract(clip).input_features} for clip in clips)
    return {"whisper_encoder": _deal(features, _MEDIA_COUNT, _MEDIA_COUNT)}


def _deal(inputs: Iterator[Tensors], samples: int, unseen: int) -> Draw:
    timed, *rest = itertools.islice(inputs, 1 + samples + unseen)
    if len(rest) < samples + unseen:
        raise ValueError("the corpus is too small")
    return Draw(timed, rest[:samples], rest[samples:])


def _windows(sequence: Any, length: int, rng: np.random.Generator) -> Any:
    """In random order, and without overlap."""
    return rng.permutation(sequence[: len(sequence) // length * length].reshape(-1, length))


def _sentence_batches(
    network: Network, rng: np.random.Generator, size: int, shortest: int, longest: int
) -> Iterator[Tensors]:
    """Sentences with that many tokens, padded to the longest."""
    tokenizer = network.tokenizer()
    fitting = [s for s in corpora.sentences() if shortest <= len(tokenizer(s).input_ids) <= longest]
    for batch in _windows(rng.permutation(fitting), size, rng):
        yield networks.encode(tokenizer, batch.tolist(), padding="max_length", max_length=longest)


def _crops(network: Network, rng: np.random.Generator, unseen: int) -> Draw:
    file = huggingface_hub.hf_hub_download(network.repository, "preprocessor_config.json")
    settings = json.loads(Path(file).read_bytes())

    def crop(photograph: Any) -> Tensors:
        """A square with 60 to 100% of the shorter side."""
        size = np.array(photograph.shape[:2])
        side = round(size.min() * rng.uniform(0.6, 1))
        top, left = rng.integers(size - side + 1)
        square = photograph[top : top + side, left : left + side]
        pixels = tf.image.resize(square, (_IMAGE_SIDE, _IMAGE_SIDE), antialias=True).numpy()
        pixels = (pixels - settings["image_mean"]) / settings["image_std"]
        return {"pixel_values": pixels.transpose(2, 0, 1)[None].astype(np.float32, order="C")}

    def crops(photographs: list[Any], count: int) -> list[Tensors]:
        return [crop(photographs[index % len(photographs)]) for index in range(count)]

    first, *others = corpora.photographs()
    others = [others[index] for index in rng.permutation(len(others))]
    third = len(others) // 3
    return Draw(crop(first), crops(others[:third], _MEDIA_COUNT), crops(others[third:], unseen))
