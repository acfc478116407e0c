"""A plug-in for model.pbtxt: planish bench model.pbtxt --plugin soft_shrink.py"""

import planish
from planish import Expr, ops


def decompose(x: Expr, lower: float, upper: float) -> Expr:
    return x - ops.Minimum(ops.Maximum(x, lower), upper)


soft_shrink = planish.CustomOp(
    '"Addons>Softshrink"(features: T) -> (activations: T)'
    " {lower: float = -0.5, upper: float = 0.5}",
    decompose,
)
