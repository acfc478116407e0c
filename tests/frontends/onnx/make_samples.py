"""Writes the cases of test_graphs.py, with ONNX Runtime's answers, for the C++ tests."""

from pathlib import Path

import numpy as np
from test_graphs import CASES, answers, build

for name, (body, inputs, *rest) in CASES.items():
    path = Path(__file__).parents[1] / f"samples/{name}.onnx"
    path.write_bytes(build(body, inputs, *rest).SerializeToString())
    np.savez_compressed(f"{path}.npz", **inputs, **answers(str(path), inputs))
