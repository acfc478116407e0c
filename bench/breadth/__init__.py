"""The breadth benchmark's cases: each op, and short pipelines, at a small and a large size.

A case's folder is FAMILY/NAME_SIZE. Its sizes are drawn from the seed and its name alone.
"""

import sys
from pathlib import Path

from bench import cache

SIZES = ("small", "large")
GOLDEN = Path(__file__).parents[2] / "tests" / "ops" / "golden"
_HERE = Path(__file__).parent


def build(seed: int) -> Path:
    """Returns the folder of all cases."""
    builders = [_HERE / f"{name}.py" for name in ("__main__", "draw", "growth", "pipelines")]
    sources = [*builders, *sorted(GOLDEN.rglob("*.py"))]
    command = [sys.executable, "-m", __name__, str(seed)]
    return cache.build(cache.root() / "breadth" / f"seed_{seed}", sources, command)
