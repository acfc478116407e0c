"""The C library, against TensorFlow's own headers and library."""

import os
import re
from pathlib import Path

import pytest
import tensorflow as tf
from samples import CHECKOUT, DIGITS, MODELS, output_of

THEIRS = Path(tf.sysconfig.get_lib())
INCLUDE = f"-I{tf.sysconfig.get_include()}"


def run_linked_with(program, objects, arguments, *libraries):
    output_of("gcc", objects, "-o", program, *libraries)
    lines = output_of(program, *arguments).splitlines()
    # Neither promises an order of the nodes.
    nodes = sorted(line for line in lines if line.startswith("node "))
    return nodes + [line for line in lines if line not in nodes]


def words_of(line):
    return [float(word) if re.fullmatch(r"-?\d+\.\d+", word) else word for word in line.split()]


def compare_libraries(prefix, tmp_path, name, *arguments):
    """Returns how many tensors the program has printed."""
    objects = tmp_path / "client.o"
    source = CHECKOUT / "tests/packages" / name
    output_of("gcc", "-c", "-Wall", "-Werror", "-D_GNU_SOURCE", INCLUDE, source, "-o", objects)
    want = run_linked_with(
        tmp_path / "theirs",
        objects,
        arguments,
        THEIRS / "libtensorflow_cc.so.2",
        THEIRS / "libtensorflow_framework.so.2",
        f"-Wl,-rpath,{THEIRS},--allow-shlib-undefined",
    )
    folder = prefix / "lib/planish"
    got = run_linked_with(
        tmp_path / "ours", objects, arguments, f"-L{folder}", f"-Wl,-rpath,{folder}", "-ltensorflow"
    )
    assert len(got) == len(want)
    for ours, theirs in zip(got, want, strict=True):
        assert words_of(ours) == pytest.approx(words_of(theirs), abs=1e-5)
    return sum("tensor " in line for line in want)


def test_loading_and_running_give_the_same_with_either_library(prefix, tmp_path):
    assert compare_libraries(prefix, tmp_path, "c_client.c", DIGITS, MODELS) == 13


def test_building_restoring_and_eager_ops_give_the_same_with_either_library(prefix, tmp_path):
    graph = tmp_path / "training.pb"
    meta_graph = tf.compat.v1.MetaGraphDef.FromString(
        (MODELS / "training/model.ckpt-2.meta").read_bytes()
    )
    graph.write_bytes(meta_graph.graph_def.SerializeToString())
    reader = tf.train.load_checkpoint(str(MODELS / "module/variables/variables"))
    dtypes = reader.get_variable_to_dtype_map()
    values = [
        reader.get_tensor(name) * (2 if dtype.is_floating else 1) for name, dtype in dtypes.items()
    ]
    doubled = str(tmp_path / "doubled")
    tf.raw_ops.SaveV2(
        prefix=doubled,
        tensor_names=list(dtypes),
        shape_and_slices=[""] * len(dtypes),
        tensors=values,
    )
    assert compare_libraries(prefix, tmp_path, "c_builder.c", MODELS, graph, doubled) == 22


def test_a_binding_finds_the_library_and_learns_what_it_lacks(prefix, tmp_path):
    source = """
        #include <stdio.h>
        #include <tensorflow/c/eager/c_api.h>
        #include <tensorflow/c/tf_tensor.h>
        int main(void) {
          TF_Status* status = TF_NewStatus();
          TF_LoadLibrary("ops.so", status);
          printf("%d %s", TF_GetCode(status) == TF_UNIMPLEMENTED, TF_Message(status));
        }"""
    found = os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib/planish/pkgconfig")}
    flags = output_of("pkg-config", "--cflags", "--libs", "tensorflow", env=found).split()
    output_of("gcc", "-xc", "-", "-o", tmp_path / "binding", *flags, input=source)
    assert output_of(tmp_path / "binding") == "1 Planish does not implement TF_LoadLibrary"


def test_our_header_declares_what_tensorflows_does(prefix):
    """A C compiler refuses a second declaration of another type."""
    header = "".join(path.read_text() for path in prefix.glob("include/planish/c_api*.h"))
    declarations = re.findall(r"^(?!typedef)\w[^;{(]*\bTFE?_\w+\([^;]*;", header, re.M)
    names = {re.search(r"(TFE?_\w+)\(", each)[1] for each in declarations}
    exported = output_of(
        "nm", "-D", "--defined-only", "--format=just-symbols", prefix / "lib/libplanish_c.so"
    )
    assert names == {name for name in exported.split() if name.startswith("TF")}
    uses = "".join(f"void* use_{name} = (void*){name};\n" for name in names)
    source = '#include "tensorflow/c/eager/c_api.h"\n' + uses + "\n".join(declarations)
    output_of("gcc", "-fsyntax-only", "-Werror", INCLUDE, "-xc", "-", input=source)
    compat = f"-I{prefix}/include/planish/compat"
    output_of("gcc", "-fsyntax-only", "-Werror", "-std=c99", compat, "-xc", "-", input=source)
