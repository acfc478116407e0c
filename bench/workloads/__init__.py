"""The standard workloads: seeded float32 frozen graphs, each built once into a cached case."""

import sys
from pathlib import Path

from bench import cache

# Each workload is the function of its name in this module. The modules import TensorFlow, so only
# the process that builds one loads them.
MODULES = {
    "resnet50": "convnets",
    "mobilenet_v2": "convnets",
    "efficientnet_b0": "convnets",
    "encoder_6x384": "encoder",
    "lstm_2x128": "lstm",
    "recommender": "recommender",
    "small_mlp": "small_mlp",
    "black_scholes": "black_scholes",
    "nbody": "nbody",
}
_SHARED_MODULES = ("__main__", "freezing", "weights")
_HERE = Path(__file__).parent


def build(name: str) -> Path:
    """Returns the workload's case folder, built anew if its builder has changed."""
    sources = [_HERE / f"{module}.py" for module in (MODULES[name], *_SHARED_MODULES)]
    command = [sys.executable, "-m", __name__, name]
    return cache.build(cache.root() / "workloads" / name, sources, command)
