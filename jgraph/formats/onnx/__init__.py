"""ONNX models, to and from graphs.

The modules here import the `onnx` package, which is slow to import. So others import them only when they need them.
"""
