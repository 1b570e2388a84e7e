"""The translations of ONNX's operators, with a module for each family. `node.py` tells how to write one."""
