"""Writes the instructions of a program as an ONNX model, for the executor "onnxruntime"."""
