"""Models that Keras 3 exports. The large ones run in CI, with `pytest -m slow`."""

import numpy as np
import pytest
from oracle import ENGINES, assert_same, sample, tf

import jgraph as jg

keras = tf.keras


def assert_matches(model, value, folder, tolerance=None):
    model.export(str(folder), verbose=False)
    serve = tf.saved_model.load(str(folder)).signatures["serving_default"]
    compiled = jg.compile(jg.load(folder), signatures=["serving_default"])
    (name,) = compiled.inputs
    ((output, expected),) = serve(**{name: tf.constant(value)}).items()
    assert np.ptp(expected.numpy(), axis=0).max() > 1e-3, "the outputs must depend on the input"
    compiled.save(folder / "model.jgm")
    for engine in ENGINES:
        assert_same(
            jg.Model.load(folder / "model.jgm", engine=engine).run({name: value})[output], expected.numpy(), tolerance
        )


@pytest.fixture(autouse=True)
def seeded():
    keras.utils.set_random_seed(0)


@pytest.mark.slow
def test_a_bidirectional_lstm_with_masking(tmp_path):
    layers = keras.layers
    model = keras.Sequential(
        [
            keras.Input([None], dtype="int32"),
            layers.Embedding(20, 6, mask_zero=True, embeddings_initializer="he_normal"),
            layers.Bidirectional(layers.LSTM(5, return_sequences=True)),
            layers.Bidirectional(layers.LSTM(4)),
            layers.Dense(3),
        ]
    )
    assert_matches(model, np.array([[3, 9, 1, 0, 0], [5, 2, 7, 8, 19], [0, 0, 0, 0, 0]], "int32"), tmp_path)


@pytest.mark.parametrize("options", [{"output_sequence_length": 6}, {}, {"output_mode": "tf_idf", "ngrams": 2}])
@pytest.mark.slow
def test_text_vectorization(tmp_path, options):
    words = keras.layers.TextVectorization(**options)
    words.adapt(["The quick brown fox.", "A lazy dog, the DOG!", "Ünïcode stays"])
    pooled = [] if "output_mode" in options else [keras.layers.Embedding(20, 4), keras.layers.GlobalAveragePooling1D()]
    model = keras.Sequential([keras.Input([1], dtype="string"), words, *pooled, keras.layers.Dense(2)])
    assert_matches(model, np.array([[b"the dog; the FOX"], [b""], ["unknown Ünïcode".encode()]], object), tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ResNet50", "MobileNetV3Small", "EfficientNetB0"])
def test_applications(tmp_path, name):
    model = getattr(keras.applications, name)(weights=None, input_shape=(224, 224, 3), classifier_activation=None)
    # Batch norms that have seen data keep the signal from dying out.
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    model(sample((4, 224, 224, 3), low=0, high=255), training=True)
    assert_matches(model, sample((2, 224, 224, 3), low=0, high=255, seed=1), tmp_path, tolerance=2e-4)
