"""Writes the cases of a SavedModel, with the answers of unoptimized TensorFlow."""

import json
from pathlib import Path

import numpy as np
import tensorflow as tf

from bench.case import Tensors

MODEL = "model"
_SIGNATURE = "serving_default"


class Writer:
    def __init__(self, folder: Path, rtol: float) -> None:
        """The SavedModel is `folder / MODEL`, and each case goes beside it."""
        tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
        self._folder = folder
        self._rtol = rtol
        self._loaded = tf.saved_model.load(str(folder / MODEL))

    def answer(self, inputs: Tensors) -> Tensors:
        tensors = {key: tf.constant(value) for key, value in inputs.items()}
        outputs = self._loaded.signatures[_SIGNATURE](**tensors)
        return {key: outputs[key].numpy() for key in sorted(outputs)}

    def write(self, name: str, inputs: Tensors, **extra_fields: str) -> Path:
        expected = self.answer(inputs)
        for key, value in expected.items():
            # An answer that ignores its input would hide errors in all but the last layers.
            spread = np.ptp(value, axis=0 if len(value) > 1 else None).max()
            if not spread > 10 * self._rtol * np.abs(value).max():
                raise ValueError(f"{key} of {name} is flat or not finite")
        fields = {"model": f"../{MODEL}", "signature": _SIGNATURE, "tags": ["serve"]}
        tolerance = {"rtol": self._rtol, "atol": 1e-6}
        place = self._folder / name
        place.mkdir()
        (place / "case.json").write_text(json.dumps({**fields, **tolerance, **extra_fields}))
        np.savez(place / "inputs.npz", **inputs)
        np.savez(place / "expected.npz", **expected)
        return place
