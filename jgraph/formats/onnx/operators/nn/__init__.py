"""The layers of neural networks. ONNX lays images out as [batch, channels, spatial axes...]."""
