"""Pretrained networks from Hugging Face, through the TensorFlow classes of transformers."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import transformers

from bench.case import Tensors

RTOL = 1e-4


@dataclass(frozen=True)
class Network:
    repository: str
    model: Any
    # From a dictionary of tensors, as `specs` has them, to another.
    function: Callable[[Tensors], Tensors]
    specs: dict[str, Any]
    # For a classifier, the output whose largest element gives the label.
    scores: str | None = None

    def save(self, path: Path) -> None:
        root = tf.Module()
        root.weights = self.model.weights
        named = {key: tf.TensorSpec.from_spec(spec, key) for key, spec in self.specs.items()}
        signature = tf.function(self.function).get_concrete_function(named)
        tf.saved_model.save(root, str(path), signatures=signature)

    def tokenizer(self, **options: Any) -> Any:
        tokenizer = transformers.AutoTokenizer.from_pretrained(self.repository, **options)
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        return tokenizer


def encode(tokenizer: Any, texts: list[str], **padding: Any) -> Tensors:
    encoded = tokenizer(texts, return_tensors="np", **padding)
    return {key: value.astype(np.int32) for key, value in encoded.items()}


def stock(model_class: Any, repository: str, scores: str | None = None) -> Network:
    """With the signature that transformers itself exports."""
    model = model_class.from_pretrained(repository, use_safetensors=True)
    return Network(repository, model, model.serving, model.input_signature, scores)


def minilm() -> Network:
    return stock(transformers.TFAutoModel, "sentence-transformers/all-MiniLM-L6-v2")


def distilbert() -> Network:
    repository = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    return stock(transformers.TFAutoModelForSequenceClassification, repository, "logits")


def distilgpt2() -> Network:
    return stock(transformers.TFAutoModelForCausalLM, "distilbert/distilgpt2")


def distilgpt2_step() -> Network:
    """One token, and each layer's keys and values so far, give the logits and the longer past."""
    whole = distilgpt2()
    config = whole.model.config
    past_shape = (2, None, config.n_head, None, config.n_embd // config.n_head)
    past = {f"past_{n}": tf.TensorSpec(past_shape) for n in range(config.n_layer)}
    specs = {"input_ids": tf.TensorSpec((None, 1), tf.int32), **past}

    def step(inputs: Tensors) -> Tensors:
        layers = [inputs[key] for key in past]
        outputs = whole.model(inputs["input_ids"], past_key_values=layers, use_cache=True)
        present = {f"present_{n}": each for n, each in enumerate(outputs.past_key_values)}
        return {"logits": outputs.logits, **present}

    return Network(whole.repository, whole.model, step, specs)


def vit() -> Network:
    return stock(transformers.TFViTForImageClassification, "google/vit-base-patch16-224")


def resnet() -> Network:
    return stock(transformers.TFResNetForImageClassification, "microsoft/resnet-50", "logits")


def whisper_encoder() -> Network:
    whole = stock(transformers.TFWhisperModel, "openai/whisper-tiny")
    encoder = whole.model.get_encoder()

    def run(inputs: Tensors) -> Tensors:
        return {"last_hidden_state": encoder(inputs["input_features"]).last_hidden_state}

    return Network(
        whole.repository, encoder, run, {"input_features": tf.TensorSpec((None, 80, 3000))}
    )
