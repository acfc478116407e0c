"""Gives a BERT the tanh form of GELU. Usage: tanh_gelu.py MODEL OUTPUT"""

import sys

import planish
from planish import Expr, ops


def exact(x: Expr) -> Expr:
    return 0.5 * x * ops.Erfc(-x * 0.5**0.5)


def tanh_form(x: Expr) -> Expr:
    return 0.5 * x * (1 + ops.Tanh(0.7978846 * (x + 0.044715 * x * x * x)))


tanh_gelu = planish.Pass("tanh-gelu", [planish.Rule(exact, tanh_form)])
if __name__ == "__main__":
    ids = [[101, 7592, 1010, 2088, 999, 102]]
    inputs = {"input_ids": ids, "attention_mask": [[1] * 6], "token_type_ids": [[0] * 6]}
    model = planish.Model(sys.argv[1])
    edited = model.optimize(passes=[tanh_gelu], verify=inputs, tolerance=1e-2)
    print(planish.compare(edited, model, inputs)["summary"])
    edited.save(sys.argv[2])
