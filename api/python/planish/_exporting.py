"""Loads Keras models and tf.functions, through a SavedModel that their own library writes."""

import contextlib
import importlib
import io
import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from planish import _native
from planish._errors import InvalidArgumentError
from planish._types import Function, KerasModel

# Earlier ones run the code in an .h5 file's Lambda layers, whatever they are asked.
_FIRST_SAFE_KERAS = (3, 12)

Export = Callable[[str], None]


def export_of(model: object) -> Export | None:
    """None for what Planish reads itself. Its reader also explains a file that Keras can't open."""
    if isinstance(model, KerasModel):
        return lambda folder: _export_keras(model, folder)
    if isinstance(model, Function):
        return lambda folder: _export_function(model, folder)
    if not isinstance(model, str | os.PathLike):
        return None
    path = Path(os.fsdecode(model))
    is_keras = path.suffix in (".keras", ".h5", ".hdf5") and not path.name.endswith(".weights.h5")
    keras = _safe_keras() if is_keras and path.is_file() else None
    return None if keras is None else lambda folder: _export_keras(_read(keras, path), folder)


def load(export: Export, settings: _native.Settings) -> _native.Model:
    with tempfile.TemporaryDirectory() as folder:
        export(folder)
        model = _native.Model.load(os.fsencode(folder), settings)
        # Loading has read the weights, but a session reads the assets.
        if any(Path(folder).glob("assets/*")):
            return _native.Model.parse(_native.pack_model(model), settings)
        return model


def _safe_keras() -> Any:
    try:
        keras = importlib.import_module("keras")
    except ImportError:
        return None
    version = tuple(map(int, re.findall(r"\d+", keras.__version__)[:2]))
    return keras if version >= _FIRST_SAFE_KERAS else None


def _read(keras: Any, path: Path) -> Any:
    try:
        return keras.models.load_model(str(path.absolute()), compile=False, safe_mode=True)
    except Exception as error:
        raise InvalidArgumentError(f"{path}: Keras can't load it: {error}") from error


def _export_keras(model: KerasModel, folder: str) -> None:
    # Keras describes every export.
    with contextlib.redirect_stdout(io.StringIO()):
        model.export(folder)


def _export_function(function: Any, folder: str) -> None:
    tf = importlib.import_module("tensorflow")
    if hasattr(function, "get_concrete_function"):
        if function.input_signature is None:
            raise InvalidArgumentError(
                "the tf.function has no input_signature; give it one, or pass the result of "
                "its get_concrete_function"
            )
        function = function.get_concrete_function()
    root = tf.Module()
    root.captured = list(function.variables)
    tf.saved_model.save(root, folder, signatures=function)
