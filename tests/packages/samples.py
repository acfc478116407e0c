"""The models that these tests run, and TensorFlow's answers to them."""

import re
import subprocess
from pathlib import Path

import numpy as np

CHECKOUT = Path(__file__).resolve().parents[2]
MODELS = CHECKOUT / "tests/formats/models"
DIGITS = CHECKOUT / "examples/digits/model.pb"
IMAGES = np.load(DIGITS.with_name("inputs.npz"))["images"]
PROBABILITIES = np.load(DIGITS.with_name("expected.npz"))["probabilities"]


def answer(name):
    """The inputs, and the outputs."""
    return [dict(np.load(MODELS / f"answers/{name}.{side}.npz")) for side in ("inputs", "outputs")]


def assert_matches(got, want):
    assert got.keys() == want.keys()
    for key, value in want.items():
        assert got[key].dtype == value.dtype, key
        np.testing.assert_allclose(got[key], value, rtol=1e-5, atol=1e-6, err_msg=key)


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def check_needs_only_old_runtimes(binary):
    """Those of manylinux_2_34: glibc 2.34, and GCC 11's libraries."""
    needed = set(re.findall(r"NEEDED.*\[([^.]*)", output_of("readelf", "--dynamic", binary)))
    assert needed <= {"libc", "libm", "libgcc_s", "libstdc++", "ld-linux-x86-64"}
    newest = {"GLIBC": (2, 34), "GLIBCXX": (3, 4, 29), "CXXABI": (1, 3, 13), "GCC": (7, 0, 0)}
    versions = re.findall(r"Name: ([A-Z]+)_(\S+)", output_of("readelf", "--version-info", binary))
    assert versions
    for library, version in versions:
        assert tuple(map(int, version.split("."))) <= newest[library], (library, version)
