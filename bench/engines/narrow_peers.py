"""The peers in their own narrow arithmetic, as their manuals advise."""

import os
import types
from pathlib import Path
from typing import Any

from bench import conversions, plain_graph, tensorflow_model
from bench.case import Case, Tensors, read_rows
from bench.engines import litert, onnx_conversion, openvino
from bench.engines.engine import Engine
from bench.engines.onnxruntime import OnnxRuntime


class OpenVinoDefault(openvino.OpenVino):
    title = "OpenVINO, default"
    is_narrow = True


class OpenVinoInt8(OpenVinoDefault):
    title = "OpenVINO, int8"

    def model_for(self, case: Case) -> Path:
        sources = _sources(plain_graph.file_of(case), case)
        return conversions.cached(
            _quantize_with_nncf, case, "int8.xml", sources=sources, packages=["openvino", "nncf"]
        )


class LiteRtInt8(litert.LiteRt):
    title = "LiteRT, int8"
    is_narrow = True

    def model_for(self, case: Case) -> Path:
        sources = _sources(plain_graph.file_of(case), case)
        return conversions.cached(
            _quantize_for_litert, case, "int8.tflite", sources=sources, packages=["tensorflow-cpu"]
        )


class OnnxRuntimeInt8(OnnxRuntime):
    title = "ONNX Runtime, int8"
    is_narrow = True

    def variants(self, case: Case) -> list[Engine]:
        return [self]

    def model_for(self, case: Case) -> Path:
        sources = _sources(onnx_conversion.file_of(case), case)
        return conversions.cached(
            _quantize_for_onnx_runtime, case, "int8.onnx", sources=sources, packages=["onnxruntime"]
        )


def _quantize_with_nncf(case: Case, target: Path) -> None:
    library = openvino.import_without_telemetry()
    os.environ["NNCF_CI"] = "1"  # Turns its own telemetry off.
    import nncf

    graph = library.Core().read_model(plain_graph.file_of(case))
    names = [port.node.get_friendly_name() for port in graph.inputs]
    samples = [[feeds[name] for name in names] for feeds in _calibration_feeds(case)]
    kind = nncf.ModelType.TRANSFORMER if _has_attention(case) else None
    quantized = nncf.quantize(
        graph, nncf.Dataset(samples), subset_size=len(samples), model_type=kind
    )
    library.save_model(quantized, target, compress_to_fp16=False)


def _quantize_for_litert(case: Case, target: Path) -> None:
    import tensorflow as tf

    settings: dict[str, Any] = {"optimizations": [tf.lite.Optimize.DEFAULT]}
    if not _has_attention(case):
        samples = [list(feeds.values()) for feeds in _calibration_feeds(case)]
        settings["representative_dataset"] = lambda: samples
    litert.convert(case, target, **settings)


def _quantize_for_onnx_runtime(case: Case, target: Path) -> None:
    from onnxruntime import quantization

    model = onnx_conversion.file_of(case)
    if _has_attention(case):
        quantization.quantize_dynamic(model, target, per_channel=True)
        return
    quantization.quant_pre_process(model, target, skip_symbolic_shape=True)
    samples = iter(_calibration_feeds(case))
    reader = types.SimpleNamespace(get_next=lambda: next(samples, None))
    unsigned = quantization.QuantType.QUInt8
    quantization.quantize_static(target, target, reader, per_channel=True, activation_type=unsigned)


def _calibration_feeds(case: Case) -> list[Tensors]:
    """Without samples it is the very input that is judged, which can only flatter a peer."""
    rows = read_rows(case.samples_file) if case.samples_file else [case.inputs()]
    names = dict(zip(case.inputs(), plain_graph.input_names(case), strict=True))
    return [{f"{name}:0": row[key] for key, name in names.items()} for row in rows]


def _has_attention(case: Case) -> bool:
    """A transformer's outliers spoil static scales, so each peer has another recipe for it."""
    graph_def = tensorflow_model.read_graph_def(plain_graph.file_of(case))
    return sum(node.op == "Softmax" for node in graph_def.node) > 1


def _sources(model: Path, case: Case) -> list[Path]:
    return [model, case.samples_file or case.inputs_file]
