"""The engines that can be timed, one module each. They load their libraries only in a worker."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bench.engines.engine import Engine

# Name on the command line, in the order of the report's columns: module and class.
_OURS = {
    "planish": ("planish", "Planish"),
    "planish_no_jit": ("planish", "PlanishWithoutJit"),
}
_PEERS = {
    "tensorflow": ("tensorflow", "TensorFlow"),
    "xla": ("xla", "Xla"),
    "onnxruntime": ("onnxruntime", "OnnxRuntime"),
    "openvino": ("openvino", "OpenVino"),
    "litert": ("litert", "LiteRt"),
}
NAMES = (*_OURS, *_PEERS)


def is_peer(name: str) -> bool:
    return name in _PEERS


def create(name: str, planish_program: Path) -> "Engine":
    return create_peer(name) if is_peer(name) else _class_of(name)(planish_program)


def create_peer(name: str) -> "Engine":
    return _class_of(name)()


def _class_of(name: str) -> Any:
    module, class_name = (_OURS | _PEERS)[name]
    return getattr(importlib.import_module(f"{__name__}.{module}"), class_name)
