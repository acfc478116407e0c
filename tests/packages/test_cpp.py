"""The installed C++ libraries, from outside the checkout."""

import os
import re
import shutil

import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from samples import CHECKOUT, DIGITS, output_of

SEVEN = "It is a 7\n"


@pytest.fixture
def example(tmp_path):
    return shutil.copytree(CHECKOUT / "examples/embed", tmp_path / "embed")


def test_cmake(prefix, example):
    output_of("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=example)
    output_of("cmake", "--build", "build", cwd=example)
    assert output_of(example / "build/classify", DIGITS) == SEVEN

    small, compiled = example / "build/classify_small", example / "digits.planish"
    output_of(prefix / "bin/planish", "compile", DIGITS, "-o", compiled)
    assert output_of(small, "--compiled", compiled) == SEVEN + "Clusters from the file: 1\n"
    assert output_of(small, DIGITS) == SEVEN


def test_pkg_config(prefix, example):
    output_of("make", cwd=example, env=os.environ | {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"})
    assert output_of(example / "classify", DIGITS) == SEVEN


def run_with_bazel(example, *flags):
    try:
        return output_of("bazel", "run", ":classify", *flags, "--", DIGITS, cwd=example)
    finally:
        output_of("bazel", "clean", "--expunge", cwd=example)


def test_bazel(prefix, example):
    flag = f"--override_repository=planish={prefix}/share/planish/bazel"
    assert run_with_bazel(example, flag) == SEVEN


def test_bazel_on_the_checkout(example):
    (example / "WORKSPACE").write_text(f"""
local_repository(name = "planish_source", path = "{CHECKOUT}")
load("@planish_source//bazel:builtin_stand_ins.bzl", "builtin_stand_ins")
builtin_stand_ins()
load("@planish_source//bazel:package.bzl", "planish_package")
planish_package(name = "planish")
""")
    assert run_with_bazel(example) == SEVEN


def test_a_host_with_its_own_protobuf_and_llvm(prefix, tmp_path):
    llvm = output_of("llvm-config-14", "--cppflags", "--ldflags", "--libs").split()
    source, host = CHECKOUT / "tests/packages/crowded_host.cc", tmp_path / "host"
    ours = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lplanish"]
    output_of(
        "g++", "-std=c++17", "-rdynamic", source, "-o", host, "-l:libprotobuf.a", *llvm, *ours
    )
    with tf.Graph().as_default(), tf.Session() as session:
        tf.import_graph_def(tf.GraphDef.FromString(DIGITS.read_bytes()), name="")
        (want,) = session.run("probabilities:0", {"images:0": np.ones((1, 8, 8, 1))})
    np.testing.assert_allclose([*map(float, output_of(host, DIGITS).split())], want, atol=1e-5)


@pytest.mark.parametrize(
    ("library", "ours"),
    [
        ("planish", "planish::v1::"),
        ("planish_runtime", "planish::v1::"),
        ("planish_c", "TFE?_|Planish_"),
    ],
)
def test_a_library_shows_only_our_symbols(prefix, library, ours):
    path = prefix / f"lib/lib{library}.so"
    symbols = output_of("nm", "-DC", "--defined-only", "--format=just-symbols", path).splitlines()
    assert symbols
    assert [symbol for symbol in symbols if not re.match(ours, symbol)] == []


def test_the_headers_need_only_the_standard_library(prefix):
    for header in (prefix / "include/planish").glob("*.h"):
        flags = ["-std=c++17", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{prefix}/include"]
        output_of(
            "g++", *flags, "-fsyntax-only", "-xc++", "-", input=f"#include <planish/{header.name}>"
        )
        for name in re.findall(r"#include (\S+)", header.read_text()):
            assert re.fullmatch(r'"(planish/)?\w+\.h"|<\w+(\.h)?>', name), header
