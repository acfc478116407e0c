"""Models with four-bit weights, as ONNX Runtime's quantizer writes them."""

from collections.abc import Callable
from pathlib import Path

from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

from bench import cache


def quantized(name: str, model: Callable[[], str | Path]) -> Path:
    source = Path(model())

    def fill(draft: Path) -> None:
        quantizer = MatMulNBitsQuantizer(str(source), block_size=32, is_symmetric=True)
        quantizer.process()
        quantizer.model.save_model_to_file(str(draft / "model.onnx"))

    folder = cache.root() / "onnx" / f"{name}-4bit"
    cache.refresh(folder, cache.fingerprint([Path(__file__), source]), fill)
    return folder / "model.onnx"
