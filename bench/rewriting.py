"""Times a rule that is written in Python, on a very large graph.

Usage: python -m bench.rewriting [MATCHES]. The graph has ten nodes for each match.
"""

import sys
import time
from typing import Any

import planish
from planish import Expr, ops

LIMIT_SECONDS = 30

# An exact GELU of seven nodes, between three that the rule must pass over.
LAYER = """
%dense{i} = Mul(%y{before}, %x)
%biased{i} = AddV2(%dense{i}, %x)
%one_half{i} = Const() {{value = float32[]{{0.5}}}}
%half{i} = Mul(%one_half{i}, %biased{i})
%negated{i} = Neg(%biased{i})
%root{i} = Const() {{value = float32[]{{0.70710677}}}}
%scaled{i} = Mul(%negated{i}, %root{i})
%erfc{i} = Erfc(%scaled{i})
%gelu{i} = Mul(%half{i}, %erfc{i})
%y{i} = Sin(%gelu{i})"""


def chain(layers: int) -> planish.Model:
    body = "".join(LAYER.format(i=i + 1, before=i) for i in range(layers))
    return planish.Model.from_text(
        f"graph(%x: float32[8]) {{ %y0 = Sin(%x) {body} return %y{layers} }}"
    )


def exact(x: Expr) -> Expr:
    return 0.5 * x * ops.Erfc(-x * 0.5**0.5)


def sigmoid_form(x: Expr) -> Expr:
    return x * ops.Sigmoid(1.702 * x)


def is_float32(x: planish.Value) -> bool:
    return x.dtype == "float32"


def main(matches: int) -> None:
    model = chain(matches)
    gelu = planish.Pass("gelu", [planish.Rule(exact, sigmoid_form, is_float32)])
    report: dict[str, Any] = {}
    start = time.perf_counter()
    model.optimize(passes=[gelu], report=report)
    seconds = time.perf_counter() - start
    (row,) = (each for each in report["passes"] if each["name"] == "gelu")
    rewrites = row["counters"]["exact"]
    print("| Nodes | Rewrites | The pass, s | `Model.optimize`, s |\n| ---: | ---: | ---: | ---: |")
    print(f"| {model.node_count:,} | {rewrites:,} | {row['ms'] / 1e3:.1f} | {seconds:.1f} |")
    if rewrites != matches or seconds > LIMIT_SECONDS:
        sys.exit(f"It should make {matches:,} rewrites within {LIMIT_SECONDS} s.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
