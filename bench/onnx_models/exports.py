"""Pretrained models as PyTorch exports them. Each is made once, and cached."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers

from bench import cache


def _export(
    model_class: Any, name: str, run: Callable[..., Any], inputs: dict[str, tuple[Any, list[int]]]
) -> Path:
    """`inputs` has an example of each, and its free axes."""

    class Wrapper(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model_class.from_pretrained(name)

        def forward(self, *arguments: Any) -> Any:
            return run(self.model, *arguments)

    def fill(draft: Path) -> None:
        examples = tuple(example for example, _ in inputs.values())
        free = tuple(dict.fromkeys(axes, torch.export.Dim.AUTO) for _, axes in inputs.values())
        torch.onnx.export(
            Wrapper().eval(),
            examples,
            draft / "model.onnx",
            input_names=list(inputs),
            dynamic_shapes=(free,),
            verbose=False,
        )

    folder = cache.root() / "onnx" / name
    cache.refresh(
        folder,
        cache.fingerprint([Path(__file__), Path(__file__).with_name("requirements.txt")]),
        fill,
    )
    return folder / "model.onnx"


def _classifier(name: str) -> Path:
    inputs = {"pixels": (torch.zeros(2, 3, 224, 224), [0])}
    return _export(
        transformers.AutoModelForImageClassification, name, lambda model, x: model(x).logits, inputs
    )


def resnet() -> Path:
    return _classifier("microsoft/resnet-50")


def vit() -> Path:
    return _classifier("google/vit-base-patch16-224")


def whisper() -> Path:
    def run(model: Any, features: Any, ids: Any) -> Any:
        return model(features, decoder_input_ids=ids, use_cache=False).logits

    inputs = {
        "features": (torch.zeros(2, 80, 3000), [0]),
        "ids": (torch.zeros(2, 5, dtype=torch.int64), [0, 1]),
    }
    return _export(transformers.WhisperForConditionalGeneration, "openai/whisper-tiny", run, inputs)


def language_model() -> Path:
    def run(model: Any, ids: Any, past: Any) -> Any:
        result = model(ids, past_key_values=[layer.unbind() for layer in past.unbind()])
        return result.logits, *(part for layer in result.past_key_values for part in layer)

    inputs = {
        "ids": (torch.zeros(1, 1, dtype=torch.int64), []),
        "past": (torch.zeros(6, 2, 1, 12, 7, 64), [4]),
    }
    return _export(transformers.AutoModelForCausalLM, "distilbert/distilgpt2", run, inputs)
