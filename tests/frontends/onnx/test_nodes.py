"""ONNX's own tests of single nodes. Each gives the expected answer, or is refused by name."""

import re
import warnings
from pathlib import Path

import numpy as np
import onnx
import planish
import pytest
from onnx.backend.test.loader import load_model_tests
from onnx.reference import ReferenceEvaluator

REFUSED = Path(__file__).with_name("refused.txt").read_text().split()
NOT_INFERENCE = re.compile(r"training_dropout|adagrad|adam|momentum|bernoulli")
SETTINGS = {"kernels": {"opt_level": "L0", "jit": "OFF"}, "compiled": {}}


def is_plain(case):
    values = [value for sides in case.data_sets for side in sides for value in side]
    return all(isinstance(value, (np.ndarray, np.generic)) for value in values)


with warnings.catch_warnings(action="ignore"):
    CASES = [
        c for c in load_model_tests(kind="node") if is_plain(c) and not NOT_INFERENCE.search(c.name)
    ]


def with_constant_integers(model, inputs):
    """As in a real model, whose axes and sizes are not fed."""
    changed = onnx.ModelProto()
    changed.CopyFrom(model)
    for name, value in list(inputs.items())[1:]:
        if value.dtype == np.int64:
            changed.graph.initializer.append(onnx.numpy_helper.from_array(inputs.pop(name), name))
    return changed


def with_free_batch(model):
    for declared in model.graph.input[:1]:
        if len(dims := declared.type.tensor_type.shape.dim) > 1:
            dims[0].dim_param = "batch"
    return model


def right_answers(case, inputs, expected):
    """The package's own, but for two kinds of case in which no runtime could give them."""
    # They are those of LogSoftmax, and the steps of its expansion lose them.
    if re.fullmatch(r"test_logsoftmax_small_log_probability_.*_expanded.*", case.name):
        return ReferenceEvaluator(case.model).run(None, inputs)
    # They have NumPy's float32 rounding where the transform is 0, and it exceeds the tolerance.
    if case.name in ("test_dft_inverse", "test_dft_inverse_opset19"):
        exact = np.fft.ifft(inputs["x"].astype(float) @ [1, 1j], axis=1)
        return [np.stack([exact.real, exact.imag], -1).astype(np.float32)]
    return expected


def check(case, settings):
    for arguments, expected in case.data_sets:
        model = case.model
        inputs = {
            each.name: np.asarray(x) for each, x in zip(model.graph.input, arguments, strict=True)
        }
        answers = right_answers(case, inputs, expected)
        if settings == "compiled":
            model = with_free_batch(with_constant_integers(model, inputs))
        session = planish.Session(model.SerializeToString(), threads=1, **SETTINGS[settings])
        outputs = session.signatures["serving_default"](**inputs)
        for declared, want in zip(model.graph.output, answers, strict=True):
            compare(
                np.asarray(
                    outputs[declared.name], object if np.asarray(want).dtype == object else None
                ),
                np.asarray(want),
                case,
            )


def compare(got, want, case):
    assert got.shape == want.shape
    if want.dtype == object:
        assert [text.decode() for text in got.flat] == list(want.flat)
    elif want.dtype.name == "bfloat16":
        # ONNX's own runner allows two units in the last place.
        np.testing.assert_allclose(
            got.astype("f"), want.astype("f"), max(case.rtol, 2**-6), case.atol
        )
    else:
        assert got.dtype == want.dtype
        np.testing.assert_allclose(got, want, case.rtol, case.atol)


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_node(case, settings):
    if f"{case.name}-{settings}" in REFUSED or case.name in REFUSED:
        with pytest.raises(planish.UnimplementedError, match="can't translate"):
            check(case, settings)
    else:
        check(case, settings)
