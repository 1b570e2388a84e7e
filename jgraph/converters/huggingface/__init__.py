"""Graphs that take text, from Hugging Face repositories and folders. `tasks.py` puts the parts together.

These modules import `huggingface_hub` and `onnx`, which are slow to import. So others import them only when needed.
"""
