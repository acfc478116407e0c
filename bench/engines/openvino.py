"""OpenVINO's CPU plugin, which reads a GraphDef itself."""

import functools
import sys
from pathlib import Path
from typing import Any

from bench import plain_graph
from bench.case import Case
from bench.engines.peer import Call, Peer


class OpenVino(Peer):
    title = "OpenVINO"
    package = "openvino"

    def model_for(self, case: Case) -> Path:
        return plain_graph.file_of(case)

    def load(self, case: Case, model: Path, threads: int) -> Call:
        openvino = import_without_telemetry()
        core = openvino.Core()
        graph = core.read_model(model)
        # The reader orders the outputs as it likes.
        results = [graph.output(f"{name}:0").node for name in plain_graph.output_names(case)]
        graph = openvino.Model(results, graph.get_sinks(), graph.get_parameters())
        properties = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads}
        # The default is bfloat16 wherever the processor has it.
        if not self.is_narrow:
            properties["INFERENCE_PRECISION_HINT"] = "f32"
        compiled = core.compile_model(graph, "CPU", properties)
        request = compiled.create_infer_request()
        names = [f"{name}:0" for name in plain_graph.input_names(case)]
        feeds = dict(zip(names, case.inputs().values(), strict=True))
        # The inputs are bound once and the outputs are not copied.
        for port in compiled.inputs:
            request.set_tensor(port, openvino.Tensor(feeds[port.node.get_friendly_name()]))
        return functools.partial(request.infer, share_outputs=True)


def import_without_telemetry() -> Any:
    """The import itself sends an event, unless the telemetry package cannot be imported."""
    modules: dict[str, Any] = sys.modules
    modules["openvino_telemetry"] = None
    import openvino

    return openvino
