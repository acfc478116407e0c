"""Optimizes TensorFlow graphs and runs them on the CPU, without TensorFlow."""

from planish import _native, ops
from planish._compile import compile
from planish._errors import (
    DeadlineExceededError,
    Error,
    InvalidArgumentError,
    NotFoundError,
    ResourceExhaustedError,
    UnimplementedError,
)
from planish._impact import compare, impact
from planish._model import Model
from planish._native import Expr, Graph, Node, Value, limits, set_limit
from planish._optimize import optimize
from planish._option_types import Options
from planish._plugins import CustomOp, Pass, Rule
from planish._session import PreparedCall, Session, Trace
from planish._signature import Signature, TensorInfo

__version__: str = _native.version()

__all__ = [
    "CustomOp",
    "DeadlineExceededError",
    "Error",
    "Expr",
    "Graph",
    "InvalidArgumentError",
    "Model",
    "Node",
    "NotFoundError",
    "Options",
    "Pass",
    "PreparedCall",
    "ResourceExhaustedError",
    "Rule",
    "Session",
    "Signature",
    "TensorInfo",
    "Trace",
    "UnimplementedError",
    "Value",
    "compare",
    "compile",
    "impact",
    "limits",
    "ops",
    "optimize",
    "set_limit",
]
