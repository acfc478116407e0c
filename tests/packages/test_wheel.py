"""The wheel and a source build, in clean environments."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from samples import CHECKOUT, DIGITS, check_needs_only_old_runtimes, output_of

CLEAN = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def install(folder, requirement):
    output_of(sys.executable, "-m", "venv", folder, env=CLEAN)
    output_of(folder / "bin/pip", "install", requirement, env=CLEAN)
    installed = output_of(folder / "bin/pip", "freeze", env=CLEAN).splitlines()
    assert [re.match(r"\w+", line)[0] for line in installed] == ["numpy", "planish"]
    demo = output_of(folder / "bin/python", DIGITS.with_name("demo.py"), cwd=folder, env=CLEAN)
    assert "That is TensorFlow's answer" in demo
    demo = output_of(DIGITS.with_name("demo.sh"), folder / "bin/planish", cwd=folder, env=CLEAN)
    assert "nodes before" in demo
    (package,) = folder.glob("lib/*/site-packages/planish")
    assert (package / "py.typed").exists()
    assert (package / "_native.pyi").exists()
    return package


def test_the_wheel(tmp_path):
    wheel = Path(os.environ["PLANISH_WHEEL"])
    assert wheel.stat().st_size <= 50_000_000
    package = install(tmp_path, wheel)
    (extension,) = package.glob("*.so")
    exported = output_of("nm", "--dynamic", "--defined-only", "--just-symbols", extension)
    assert exported.split() == ["PyInit__native"]
    assert "manylinux_2_34" in wheel.name
    check_needs_only_old_runtimes(extension)
    assert (package / "licenses/llvm-19.txt").exists()


@pytest.mark.slow
def test_a_git_url(tmp_path):
    install(tmp_path, f"git+file://{CHECKOUT}")


def test_a_source_build_names_the_packages_that_it_lacks(tmp_path):
    query = tmp_path / "dpkg-query"
    query.write_text(
        '#!/bin/sh\ncase "$*" in *libeigen3-dev*) exit 1;; *) printf installed;; esac\n'
    )
    query.chmod(0o755)
    done = subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, CHECKOUT],
        env=CLEAN | {"PATH": f"{tmp_path}:{CLEAN['PATH']}"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode != 0
    assert "apt-get install libeigen3-dev\n" in done.stderr


@pytest.mark.parametrize(
    "order", ["planish, tensorflow, onnxruntime", "onnxruntime, tensorflow, planish"]
)
def test_it_shares_a_process(order):
    script = f"""
import {order}
import numpy as np
from onnxruntime.datasets import get_example
x = np.zeros((3, 4, 5), np.float32)
compiled = tensorflow.function(tensorflow.sigmoid, jit_compile=True)
graph = tensorflow.function(tensorflow.sigmoid).get_concrete_function(x).graph.as_graph_def()
print(
    planish.Session(graph).run("Identity:0", {{"x:0": x}}).mean(),
    compiled(x).numpy().mean(),
    onnxruntime.InferenceSession(get_example("sigmoid.onnx")).run(None, {{"x": x}})[0].mean(),
)
"""
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
    assert output_of(sys.executable, "-c", script, env=environment) == "0.5 0.5 0.5\n"
