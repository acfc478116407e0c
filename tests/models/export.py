"""Writes one SavedModel and its cases: `python -m tests.models.export MODULE NAME FOLDER`."""

import importlib
import os
import sys
from pathlib import Path

# TensorFlow reads these as it loads. oneDNN rewrites graphs, so the reference runs without it.
os.environ.update(KERAS_BACKEND="tensorflow", TF_ENABLE_ONEDNN_OPTS="0")

import keras
import numpy as np

from bench.pretrained import saved_cases

SEED = 1


def main(module_name, name, folder):
    keras.utils.set_random_seed(SEED)
    module = importlib.import_module(f"tests.models.{module_name}")
    inputs_by_case = module.save(name, f"{folder}/{saved_cases.MODEL}", np.random.default_rng(SEED))
    writer = saved_cases.Writer(Path(folder), module.RTOL)
    for case, inputs in inputs_by_case.items():
        writer.write(case, inputs)


if __name__ == "__main__":
    main(*sys.argv[1:])
