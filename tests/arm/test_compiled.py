"""Models that are compiled here, and run on AArch64 under qemu. `./dev arm` builds what it uses."""

import os

import numpy as np
import pytest

from tests.packages.samples import (
    CHECKOUT,
    DIGITS,
    MODELS,
    PROBABILITIES,
    answer,
    assert_matches,
    output_of,
)

PREFIX = CHECKOUT / "dist/arm"
# The oldest CPU that has each target's instructions.
CPUS = {"armv8-a": "cortex-a53", "armv8-a-dotprod": "neoverse-n1", "armv8-a-i8mm": "max"}


def compile_and_run(folder, model, inputs, target="armv8-a", flags=()):
    compiled, outputs = folder / "model.planish", folder / "outputs.npz"
    flags = ["--inputs", inputs, "--target", target, *flags]
    output_of(PREFIX / "planish", "compile", model, "-o", compiled, *flags)
    qemu = ["qemu-aarch64", "-cpu", CPUS[target], "-L", os.environ["PLANISH_SYSROOT"]]
    qemu += ["-E", f"LD_LIBRARY_PATH={PREFIX / 'lib'}"]
    program = CHECKOUT / "bazel-bin/tests/arm/run_compiled"
    assert int(output_of(*qemu, program, compiled, inputs, outputs)) > 0
    return dict(np.load(outputs))


@pytest.mark.parametrize("name", ["keras_export", "keras_saved", "module"])
def test_a_saved_model_gives_tensorflows_answer(tmp_path, name):
    got = compile_and_run(tmp_path, MODELS / name, MODELS / f"answers/{name}.inputs.npz")
    assert_matches(got, answer(name)[1])


@pytest.mark.parametrize("target", CPUS)
@pytest.mark.parametrize(
    ("precision", "error"), [("float32", 1e-5), ("int16", 1e-3), ("bfloat16", 0.03), ("int8", 0.06)]
)
def test_each_precision_on_each_target(tmp_path, target, precision, error):
    inputs = DIGITS.with_name("inputs.npz")
    got = compile_and_run(tmp_path, DIGITS, inputs, target, ["--precision", precision])
    np.testing.assert_allclose(got["probabilities"], PROBABILITIES, atol=error)
