"""Optimizes TensorFlow graphs and runs them on the CPU, without TensorFlow."""

from planish import _native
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
from planish._native import limits, set_limit
from planish._optimize import optimize
from planish._option_types import Options
from planish._session import PreparedCall, Session, Trace
from planish._signature import Signature, TensorInfo

__version__: str = _native.version()

__all__ = [
    "DeadlineExceededError",
    "Error",
    "InvalidArgumentError",
    "NotFoundError",
    "Options",
    "PreparedCall",
    "ResourceExhaustedError",
    "Session",
    "Signature",
    "TensorInfo",
    "Trace",
    "UnimplementedError",
    "compare",
    "compile",
    "impact",
    "limits",
    "optimize",
    "set_limit",
]
