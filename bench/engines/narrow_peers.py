"""The peers in their own narrow arithmetic, as their manuals advise."""

import os
from pathlib import Path

from bench import conversions, plain_graph
from bench.case import Case
from bench.engines import litert, onnx_conversion, openvino
from bench.engines.engine import Engine
from bench.engines.onnxruntime import OnnxRuntime


class OpenVinoDefault(openvino.OpenVino):
    title = "OpenVINO, default"
    is_narrow = True


class OpenVinoInt8(OpenVinoDefault):
    title = "OpenVINO, int8"

    def model_for(self, case: Case) -> Path:
        sources = [plain_graph.file_of(case)]
        return conversions.cached(
            _quantize_with_nncf, case, "int8.xml", sources=sources, packages=["openvino", "nncf"]
        )


class LiteRtInt8(litert.LiteRt):
    title = "LiteRT, int8"
    is_narrow = True

    def model_for(self, case: Case) -> Path:
        sources = [plain_graph.file_of(case)]
        return conversions.cached(
            _quantize_for_litert, case, "int8.tflite", sources=sources, packages=["tensorflow-cpu"]
        )


class OnnxRuntimeInt8(OnnxRuntime):
    title = "ONNX Runtime, int8"
    is_narrow = True

    def variants(self, case: Case) -> list[Engine]:
        return [self]

    def model_for(self, case: Case) -> Path:
        sources = [onnx_conversion.file_of(case)]
        return conversions.cached(
            _quantize_for_onnx_runtime, case, "int8.onnx", sources=sources, packages=["onnxruntime"]
        )


def _quantize_with_nncf(case: Case, target: Path) -> None:
    """It calibrates on the very input that it is judged by, which can only flatter it."""
    library = openvino.import_without_telemetry()
    os.environ["NNCF_CI"] = "1"  # Turns its own telemetry off.
    import nncf

    graph = library.Core().read_model(plain_graph.file_of(case))
    feeds = openvino.feeds_of(case)
    sample = [feeds[port.node.get_friendly_name()] for port in graph.inputs]
    has_attention = sum(op.get_type_name() == "Softmax" for op in graph.get_ops()) > 1
    kind = nncf.ModelType.TRANSFORMER if has_attention else None
    quantized = nncf.quantize(graph, nncf.Dataset([sample]), subset_size=1, model_type=kind)
    library.save_model(quantized, target, compress_to_fp16=False)


def _quantize_for_litert(case: Case, target: Path) -> None:
    litert.convert(case, target, quantizes=True)


def _quantize_for_onnx_runtime(case: Case, target: Path) -> None:
    from onnxruntime import quantization

    quantization.quantize_dynamic(onnx_conversion.file_of(case), target, per_channel=True)
