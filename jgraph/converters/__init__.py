"""Graphs from the models of other Python libraries, through those libraries' own ONNX exporters."""
