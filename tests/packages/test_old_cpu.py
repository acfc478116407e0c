"""Each library, on an emulated CPU without AVX2."""

import platform
import subprocess
import sys

import pytest
from samples import DIGITS, output_of

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 has the check")

NEHALEM = ("qemu-x86_64", "-cpu", "Nehalem")
REASON = "needs a CPU with AVX2"

C_CLIENT = """
#include <stdio.h>
#include "planish/c_api.h"
int main(int argc, char** argv) {
  TF_Status* status = TF_NewStatus();
  TF_Graph* graph = TF_NewGraph();
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_Buffer* bytes = TF_NewBufferFromString(TF_Version(), 1);
  TF_ImportGraphDefOptions* import = TF_NewImportGraphDefOptions();
  TF_DeleteTensor(TF_AllocateTensor(TF_FLOAT, NULL, 0, TF_DataTypeSize(TF_FLOAT)));
  TF_GraphImportGraphDef(graph, bytes, import, status);
  puts(TF_Message(status));
  TF_LoadSessionFromSavedModel(options, NULL, argv[1], NULL, 0, graph, NULL, status);
  puts(TF_Message(status));
  TF_NewSession(graph, options, status);
  puts(TF_Message(status));
  TF_DeleteImportGraphDefOptions(import);
  TF_DeleteBuffer(bytes);
  TF_DeleteSessionOptions(options);
  TF_DeleteGraph(graph);
  TF_DeleteStatus(status);
}
"""

CPP_CLIENT = """
#include <iostream>
#include "planish/planish.h"
int main(int, char** argv) {
  planish::GraphBuilder builder;
  builder.Add("Neg", {builder.Placeholder("x", planish::DType::kFloat32, {2})});
  std::cout << planish::SetLimit("nodes", 9).message() << builder.Build().status().message()
            << planish::Model::Load(argv[1]).status().message();
}
"""


@pytest.mark.parametrize(
    ("library", "compiler", "source"),
    [
        ("planish_c", ["gcc", "-xc"], C_CLIENT),
        ("planish", ["g++", "-std=c++20", "-xc++"], CPP_CLIENT),
        ("planish_runtime", ["g++", "-std=c++20", "-xc++"], CPP_CLIENT),
    ],
    ids=["c", "cpp", "runtime"],
)
def test_a_library_returns_an_error(prefix, tmp_path, library, compiler, source):
    linking = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", f"-l{library}"]
    client = tmp_path / "client"
    output_of(*compiler, "-", f"-I{prefix}/include", "-o", client, *linking, input=source)
    assert output_of(*NEHALEM, client, DIGITS).count(REASON) == 3


@pytest.mark.parametrize("is_python", [False, True], ids=["program", "python"])
def test_a_program_stops_with_a_message(prefix, is_python):
    command = [sys.executable, "-c", "import planish"] if is_python else [prefix / "bin/planish"]
    done = subprocess.run([*NEHALEM, *command], capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert REASON in done.stderr
