"""Saves small TensorFlow 2 models for tests."""

from oracle import tf


def save(folder, signatures, **objects):
    """Each signature is a function, followed by the TensorSpecs of its arguments."""
    module = tf.Module()
    for name, value in objects.items():
        setattr(module, name, value)
    traced = {
        name: tf.function(function, autograph=False).get_concrete_function(*specs)
        for name, (function, *specs) in signatures.items()
    }
    tf.saved_model.save(module, str(folder), traced)
    return folder
