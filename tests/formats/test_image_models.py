"""A Keras classifier that takes the bytes of image files, run from plain Java."""

import json
from pathlib import Path

import numpy as np
import pytest
from image_files import saved, scene
from oracle import assert_same, tf
from processes import JAR, jdks, run

import jgraph as jg
from jgraph.jvm.machine import java_home

pytestmark = pytest.mark.slow

keras = tf.keras
FILES = {"a.jpg": saved(scene(90, 120), "JPEG"), "b.jpg": saved(scene(75, 50, 1), "JPEG", progressive=True)}
FILES |= {"c.png": saved(scene(40, 40, 2), "PNG"), "d.gif": saved(scene(30, 60, 3), "GIF")}


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    """A folder with the files, the compiled model and the Java program, and TensorFlow's scores."""
    folder, layers = tmp_path_factory.mktemp("classifier"), keras.layers
    keras.utils.set_random_seed(0)
    augment = keras.Sequential([layers.RandomFlip(), layers.RandomRotation(0.2), layers.RandomZoom(0.2)])
    network = [layers.Rescaling(1 / 255), layers.Conv2D(4, 3, activation="tanh"), layers.Flatten()]
    model = keras.Sequential([keras.Input((24, 24, 3)), augment, *network, layers.Dense(3, activation="softmax")])

    def pixels(file):
        return tf.image.resize(tf.io.decode_jpeg(file, channels=3, dct_method="INTEGER_ACCURATE"), [24, 24])

    def serve(files):
        return {"scores": model(tf.map_fn(pixels, files, fn_output_signature=tf.float32))}

    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint("serve", serve, [tf.TensorSpec([None], tf.string, "files")])
    archive.write_out(str(folder / "exported"), verbose=False)
    assert b"ImageProjectiveTransformV3" in (folder / "exported" / "saved_model.pb").read_bytes()
    jg.compile(jg.load(folder / "exported"), signatures=["serving_default"]).save(folder / "model.jgm")
    for name, contents in FILES.items():
        (folder / name).write_bytes(contents)
    run(java_home() / "bin" / "javac", "-cp", JAR, "-d", folder, Path(__file__).with_name("ClassifyImages.java"))
    loaded = tf.saved_model.load(str(folder / "exported"))
    return folder, loaded.serve(list(FILES.values()))["scores"].numpy()


def classify(folder, jdk, *options, status=0):
    return run(jdk / "bin" / "java", *options, "-cp", f"{JAR}:.", "ClassifyImages", *FILES, cwd=folder, status=status)


@pytest.mark.parametrize("jdk", jdks(), ids=lambda home: home.name)
def test_it_runs_with_only_the_jar_and_no_temporary_folder(classifier, jdk):
    folder, expected = classifier
    assert np.ptp(expected, axis=0).max() > 0.05, "the scores must depend on the image"
    scores = json.loads(classify(folder, jdk, f"-Djava.io.tmpdir={folder / 'absent'}").stdout)
    assert_same(np.float32(scores).reshape(expected.shape), expected)


def test_a_runtime_without_the_desktop_module_is_told_so(classifier):
    message = classify(classifier[0], java_home(), "--limit-modules=java.base", status=1).stderr
    assert "DecodeJpeg" in message
    assert "needs the module java.desktop" in message
