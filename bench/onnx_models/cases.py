"""Published ONNX models and PyTorch's exports, each with the inputs of its cases."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
from huggingface_hub import hf_hub_download

from bench.onnx_models import exports, four_bits

Tensors = dict[str, npt.NDArray[Any]]
RANDOM = np.random.default_rng(0)


@dataclass
class Case:
    model: Callable[[], str | Path]
    inputs: Tensors
    # For a quantized model: draws more inputs like those.
    draw: Callable[[], Tensors] | None = None


def floats(*shape: int) -> npt.NDArray[np.float32]:
    return RANDOM.standard_normal(shape, dtype=np.float32)


def sentences(batch: int, length: int) -> Tensors:
    ids = RANDOM.integers(1000, 20000, (batch, length))
    return {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}


def decoding(new: int, past: int) -> Tensors:
    layers, heads, depth = 6, 12, 64
    return {
        "ids": RANDOM.integers(0, 50000, (1, new)),
        "past": floats(layers, 2, 1, heads, past, depth),
    }


MINILM = partial(hf_hub_download, "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
MINILM_INT8 = partial(hf_hub_download, "Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx")
MINILM_4BIT = partial(four_bits.quantized, "minilm", MINILM)
PIPER = partial(
    hf_hub_download, "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
)
# The noise, the pace and the noise of durations.
SPEECH = {
    "input": RANDOM.integers(1, 100, (1, 60)),
    "input_lengths": np.array([60]),
    "scales": np.array([0, 1, 0], np.float32),
}

CASES = {
    "minilm_1x16": Case(MINILM, sentences(1, 16)),
    "minilm_8x32": Case(MINILM, sentences(8, 32)),
    "minilm_int8_1x16": Case(MINILM_INT8, sentences(1, 16), partial(sentences, 1, 16)),
    "minilm_int8_8x32": Case(MINILM_INT8, sentences(8, 32), partial(sentences, 8, 32)),
    "piper": Case(PIPER, SPEECH),
    "resnet_50": Case(exports.resnet, {"pixels": floats(1, 3, 224, 224)}),
    "vit_b16": Case(exports.vit, {"pixels": floats(1, 3, 224, 224)}),
    "whisper_tiny": Case(
        exports.whisper, {"features": floats(1, 80, 3000), "ids": RANDOM.integers(0, 50000, (1, 8))}
    ),
    "distilgpt2_step": Case(exports.language_model, decoding(1, 64)),
    "minilm_4bit_1x16": Case(MINILM_4BIT, sentences(1, 16)),
    "minilm_4bit_8x32": Case(MINILM_4BIT, sentences(8, 32)),
}
