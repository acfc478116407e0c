"""Pretrained models with natural inputs, each built once into a cached folder of cases."""

from pathlib import Path

from bench import cache

# Each is the function of its name in networks.py and in inputs.py.
NAMES = ("minilm", "distilbert", "distilgpt2_step", "vit", "whisper_encoder", "resnet")
_HERE = Path(__file__).parent
_CHECKOUT = _HERE.parents[1]


def build(name: str) -> Path:
    """Returns the model's folder of cases, built anew if its builder has changed."""
    modules = ("__main__", "corpora", "inputs", "networks", "saved_cases")
    sources = [
        *(_HERE / f"{module}.py" for module in modules),
        _CHECKOUT / "tests/requirements.txt",
    ]
    # The tests' Python has transformers.
    command = [str(_CHECKOUT / "dev"), "python", "-m", __name__, name]
    return cache.build(cache.root() / "pretrained" / name, sources, command)
