"""Prints the polynomial coefficients of jit/codegen/vector_math.cc, lowest power first."""

import math
from collections.abc import Callable

import numpy as np

Function = Callable[[float], float]


def fit(
    name: str, target: Function, weight: Function, low: float, high: float, degree: int
) -> None:
    """Minimizes the largest weighted error by Lawson's reweighted least squares."""
    points = (low + high) / 2 + (high - low) / 2 * np.cos(np.pi * (np.arange(2000) + 0.5) / 2000)
    weights = np.array([weight(x) for x in points])
    values = np.array([target(x) for x in points]) * weights
    powers = np.vander(points, degree + 1, increasing=True) * weights[:, None]
    emphasis = np.ones_like(points)
    for _ in range(200):
        root = np.sqrt(emphasis)
        coefficients = np.linalg.lstsq(powers * root[:, None], values * root, rcond=None)[0]
        errors = np.abs(powers @ coefficients - values)
        emphasis *= errors / (emphasis @ errors)
    listed = ", ".join(f"{np.float32(c)!s}f" for c in coefficients)
    print(f"constexpr std::array {name} = {{{listed}}};  // Error {errors.max():.1e}")


def scaled_erfc(t: float) -> float:
    x = 2 / t - 2
    return math.erfc(x) * math.exp(x * x) / t


def main() -> None:
    half_ln2 = math.log(2) / 2 + 1e-4
    fit(
        "kExpm1Tail",
        lambda r: (math.expm1(r) - r) / r**2,
        lambda r: abs(r**2 / math.expm1(r)),
        -half_ln2,
        half_ln2,
        4,
    )
    fit(
        "kLog1pTail",
        lambda f: (math.log1p(f) - f) / f**2,
        lambda f: abs(f**2 / math.log1p(f)),
        math.sqrt(0.5) - 1,
        math.sqrt(2) - 1,
        8,
    )
    fit("kErfNearZero", lambda s: math.erf(s**0.5) / s**0.5, lambda _: 1, 0, 1, 6)
    fit("kLogErfc", lambda x: math.log(math.erfc(x)), math.erfc, 1, 4, 6)
    fit("kScaledErfc", scaled_erfc, lambda t: 1 / scaled_erfc(t), 2 / 12.1, 1, 9)
    fit("kCoarseExp2", lambda f: 2**f, lambda f: 2**-f, -0.5, 0.5, 3)
    fit("kCoarseLog2Erfc", lambda x: math.log2(math.erfc(x)), lambda x: 1 / (1 + x**4), 0, 9.23, 5)


if __name__ == "__main__":
    main()
