"""What `./dev archive` and a lean build give to another system."""

import pytest
from samples import CHECKOUT, DIGITS, MODELS, check_needs_only_old_runtimes, output_of

BINARIES = ["bin/planish", *(f"lib/libplanish{kind}.so" for kind in ("", "_c", "_runtime"))]


@pytest.mark.parametrize("name", BINARIES)
def test_a_binary_needs_only_old_runtimes(prefix, name):
    check_needs_only_old_runtimes(prefix / name)


def test_the_archive_runs_the_demo_wherever_it_is_unpacked(tmp_path):
    archive = CHECKOUT / output_of(CHECKOUT / "dev", "archive").splitlines()[-1]
    output_of("tar", "-xf", archive, "-C", tmp_path)
    (folder,) = tmp_path.iterdir()
    assert (folder / "share/doc/planish/licenses/llvm-19.txt").exists()
    assert (folder / "lib/planish/libtensorflow.so").exists()
    assert "nodes before" in output_of(DIGITS.with_name("demo.sh"), folder / "bin/planish")


def test_the_runtime_is_small(prefix, tmp_path):
    assert (prefix / "lib/libplanish_runtime.so").stat().st_size <= 17_000_000
    output_of(CHECKOUT / "dev", "install", tmp_path, "--config=lean")
    assert (tmp_path / "lib/libplanish_runtime.so").stat().st_size <= 10_000_000
    # ICU's tables are gone, but the encodings of Unicode itself need none.
    text = tmp_path / "graph.pbtxt"
    text.write_text((MODELS / "training/graph.pbtxt").read_text(), encoding="utf-16")
    assert "MatMul" in output_of(tmp_path / "bin/planish", "inspect", text)


@pytest.mark.slow
def test_a_runtime_for_one_model_is_smaller(prefix, tmp_path):
    output_of(CHECKOUT / "dev", "runtime", tmp_path, DIGITS)
    library = tmp_path / "lib/libplanish_runtime.so"
    assert library.stat().st_size <= 4_000_000
    check_needs_only_old_runtimes(library)
    program, compiled = tmp_path / "classify", tmp_path / "digits.planish"
    source = CHECKOUT / "examples/embed/main.cc"
    flags = [f"-I{tmp_path}/include", f"-Wl,-rpath,{library.parent}"]
    output_of("g++", "-std=c++17", *flags, source, library, "-o", program)
    output_of(prefix / "bin/planish", "compile", DIGITS, "-o", compiled)
    assert output_of(program, DIGITS) == "It is a 7\n"
    assert output_of(program, "--compiled", compiled) == "It is a 7\nClusters from the file: 1\n"
