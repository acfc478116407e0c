"""LiteRT's interpreter with its default XNNPACK delegate, on a model from its own converter."""

import re
from pathlib import Path
from typing import Any

from bench import conversions, plain_graph
from bench.case import Case
from bench.engines.peer import Call, Peer


class LiteRt(Peer):
    title = "LiteRT"
    package = "ai-edge-litert"

    def model_for(self, case: Case) -> Path:
        return conversions.cached(
            convert,
            case,
            "model.tflite",
            sources=[plain_graph.file_of(case)],
            packages=["tensorflow-cpu"],
        )

    def load(self, case: Case, model: Path, threads: int) -> Call:
        from ai_edge_litert.interpreter import Interpreter

        interpreter = Interpreter(model_path=str(model), num_threads=threads)
        interpreter.allocate_tensors()
        inputs = [details["index"] for details in interpreter.get_input_details()]
        outputs = [details["index"] for details in interpreter.get_output_details()]
        feeds = list(zip(inputs, case.inputs().values(), strict=True))

        def call() -> list[Any]:
            for index, value in feeds:
                interpreter.set_tensor(index, value)
            interpreter.invoke()
            return [interpreter.get_tensor(index) for index in outputs]

        return call


def convert(case: Case, target: Path, **settings: Any) -> None:
    """`settings` are attributes of the converter."""
    import tensorflow as tf
    from tensorflow.lite.python.convert_phase import ConverterError

    graph_def = tf.compat.v1.GraphDef.FromString(plain_graph.file_of(case).read_bytes())
    imported = tf.compat.v1.wrap_function(lambda: tf.import_graph_def(graph_def, name=""), [])
    function = imported.prune(
        [f"{name}:0" for name in plain_graph.input_names(case)],
        [f"{name}:0" for name in plain_graph.output_names(case)],
    )
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function])
    for name, value in settings.items():
        setattr(converter, name, value)
    try:
        target.write_bytes(converter.convert())
    except ConverterError as error:
        # The cause is buried among Python call stacks and a dump of the whole graph.
        causes = dict.fromkeys(re.findall(r"error: (.+)", str(error)))
        raise ConverterError("; ".join(causes) or str(error)) from None
