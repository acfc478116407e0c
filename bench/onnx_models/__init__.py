"""Large ONNX models, checked and timed. `./dev onnx-models` is the way in."""
