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
    return _build(name, modules, [__name__, name])


def build_decoders() -> Path:
    """The same for the two models of decoders.py."""
    return _build("decoders", ("decoders", "networks", "saved_cases"), [f"{__name__}.decoders"])


def _build(name: str, modules: tuple[str, ...], program: list[str]) -> Path:
    sources = [
        *(_HERE / f"{module}.py" for module in modules),
        _CHECKOUT / "tests/requirements.txt",
    ]
    # The tests' Python has transformers.
    command = [str(_CHECKOUT / "dev"), "python", "-m", *program]
    return cache.build(cache.root() / "pretrained" / name, sources, command)
