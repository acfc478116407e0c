"""Writes the cases: `python -m bench.breadth SEED FOLDER`."""

import os
import sys
from pathlib import Path

# TensorFlow reads this as it loads. oneDNN rewrites graphs, so the reference runs without it.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"

from bench.breadth import SIZES, growth, pipelines
from bench.breadth.draw import Draw
from bench.workloads import freezing


def main(seed: str, root: str) -> None:
    for name, (family, make) in (growth.makers() | pipelines.MAKERS).items():
        for size in SIZES:
            function, *inputs = make(Draw(int(seed), name, is_large=size == "large"))
            folder = Path(root, family, f"{name}_{size}")
            folder.mkdir(parents=True)
            named = {f"x{index}": value for index, value in enumerate(inputs)}
            freezing.write_any_case(folder, function, named, rtol=1e-3)


if __name__ == "__main__":
    main(*sys.argv[1:])
