import itertools
import struct

import numpy as np
import pytest
from image_files import chunk, gif, gif_frame, png, saved, scene
from oracle import ENGINES, assert_same, check, check_function, imported, sample, tf, tf1, tf_session
from PIL import Image, ImageCms

import jgraph as jg
from jgraph import ops

RNG = np.random.default_rng(0)
PHOTO = scene(45, 59)
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
COLORS = RNG.bytes(24)
FILES = {kind: saved(PHOTO, kind) for kind in ("JPEG", "PNG", "GIF", "BMP")}


class Decoder:
    """Some of TensorFlow's ops on the same bytes, in a session of TensorFlow and one of each engine."""

    def __init__(self, op_type, *settings):
        with tf.Graph().as_default() as graph:
            contents = tf1.placeholder(tf.string, [], "contents")
            self.names = [getattr(tf.raw_ops, op_type)(contents=contents, **attrs).name for attrs in settings]
        self.theirs, self.ours = tf_session(graph), [jg.Session(imported(graph), engine=name) for name in ENGINES]

    def pairs(self, data):
        """Each of our results, with TensorFlow's."""
        expected = self.theirs.run(self.names, {"contents:0": data})
        for session in self.ours:
            yield from zip(session.run(self.names, {"contents:0": data}), expected, strict=True)

    def check(self, data, what=""):
        for k, (got, want) in enumerate(self.pairs(data)):
            assert got.dtype == want.dtype
            np.testing.assert_array_equal(got, want, f"{what}, result {k}", strict=True)

    def check_refused(self, data, match, error=jg.InvalidArgumentError):
        for session in self.ours:
            with pytest.raises(error, match=f"(?s)Decode.*{match}"):
                session.run(self.names, {"contents:0": data})


@pytest.fixture(scope="module")
def any_image():
    return Decoder("DecodeImage", {})


def png_files():
    depths = {0: (1, 2, 4, 8, 16), 2: (8, 16), 3: (1, 2, 4, 8), 4: (8, 16), 6: (8, 16)}
    for color_type, channels in zip(depths, (1, 3, 1, 2, 4), strict=True):
        for depth in depths[color_type]:
            samples = RNG.integers(0, 2**depth, (13, 11, channels))
            samples[:4] = samples[:4, :, :1]  # Gray pixels take another way to one channel.
            palette = {"PLTE": RNG.bytes(3 * min(2**depth, 200))} if color_type == 3 else {}
            key = RNG.bytes(2) if palette else samples[5, 5].astype(">u2").tobytes()
            for chunks in ({}, {"tRNS": key}, {"tRNS": bytes(300)}):
                yield png(samples, color_type, depth, **palette, **chunks)
            for chunks in ({"sRGB": b"\0"}, *({"gAMA": struct.pack(">I", gamma)} for gamma in (70000, 95100, 99000))):
                yield png(samples, color_type, depth, **chunks, **palette)
            for part in (samples, samples[:1, :3], samples[:3, :1]):
                yield png(part, color_type, depth, interlaced=True, **palette)
    yield saved(PHOTO, "PNG", icc_profile=PROFILE)
    yield saved(PHOTO, "PNG", save_all=True, append_images=[Image.fromarray(~PHOTO)])
    yield FILES["PNG"][:33] + chunk(b"sRGB", b"\0")[:-1] + b"?" + FILES["PNG"][33:] + b"more bytes"


@pytest.mark.slow
def test_png_is_exact():
    settings = itertools.product((0, 1, 3, 4), (tf.uint8, tf.uint16))
    decoder = Decoder("DecodePng", *({"channels": channels, "dtype": dtype} for channels, dtype in settings))
    for data in png_files():
        decoder.check(data, f"{data[24:29].hex()} {data[37:45]}")


def gif_files():
    def frame(height, width, *place, **options):
        return gif_frame(RNG.integers(0, 8, (height, width)), *place, **options)

    yield from (gif(rows, 3, COLORS, frame(rows, 3, interlaced=True)) for rows in (1, 2, 3, 4, 5, 19))
    yield gif(9, 9, COLORS, frame(9, 9, transparent=2), frame(3, 4, 2, 5, disposal=2), frame(9, 9, transparent=1))
    yield gif(9, 9, b"", frame(4, 6, 1, 1, palette=COLORS), frame(5, 2, 30, 0, palette=RNG.bytes(48), disposal=3))
    yield gif(2, 2, COLORS, frame(5, 5))[:-1]
    yield saved(PHOTO[..., 0] > 99, "GIF")
    others = [Image.fromarray(np.where(PHOTO[..., :1] > level, PHOTO, 9)) for level in (60, 90)]
    yield saved(PHOTO, "GIF", save_all=True, append_images=others, loop=0, comment="Hello")


@pytest.mark.slow
def test_gif_is_exact():
    decoders = Decoder("DecodeGif", {}), Decoder("DecodeImage", {"expand_animations": False, "dtype": tf.float32})
    for (k, data), decoder in itertools.product(enumerate(gif_files()), decoders):
        decoder.check(data, k)


def test_bmp_is_exact():
    decoder, image = Decoder("DecodeBmp", {}, {"channels": 3}, {"channels": 4}), Image.fromarray(PHOTO)
    for mode in ("L", "P", "RGB", "RGBA"):
        data = saved(image.convert(mode), "BMP")
        decoder.check(data, mode)
        decoder.check(data[:22] + struct.pack("<i", -45) + data[26:], f"{mode}, from the top down")
    for session in decoder.ours:  # Photoshop adds two bytes, which TensorFlow refuses.
        assert_same(session.run(decoder.names[0], {"contents:0": FILES["BMP"] + b"\0\0"}), PHOTO)


def jpeg_files():
    image, exif = Image.fromarray(PHOTO), Image.Exif()
    exif[0x0112] = 6  # The orientation: turned by a quarter.
    for subsampling, progressive in itertools.product((0, 1, 2), (False, True)):
        yield saved(image, "JPEG", subsampling=subsampling, progressive=progressive)
    yield saved(image.convert("L"), "JPEG")
    yield saved(image, "JPEG", icc_profile=PROFILE, exif=exif, restart_marker_blocks=2) + b"more bytes"
    yield saved(image, "JPEG", icc_profile=b"no profile", comment=b"\xff\xd9")
    yield saved(image, "JPEG", keep_rgb=True)
    yield saved(PHOTO[:1, :1], "JPEG")


def cmyk_files():
    data = saved(Image.frombytes("CMYK", (59, 45), np.dstack([PHOTO, PHOTO[::-1, :, 0] // 2]).tobytes()), "JPEG")
    transform = data.index(b"Adobe") + 11
    return [data, data[:transform] + b"\2" + data[transform + 1 :], data.replace(b"Adobe", b"Other")]


def test_jpeg_is_exact_with_the_accurate_transform():
    accurate = {"dct_method": "INTEGER_ACCURATE"}
    decoder = Decoder("DecodeJpeg", *({"channels": channels, **accurate} for channels in (0, 1, 3)))
    for k, data in enumerate(jpeg_files()):
        decoder.check(data, k)
    decoder.check_refused(cmyk_files()[0], "CMYK")
    decoder = Decoder("DecodeJpeg", accurate)
    for k, data in enumerate(cmyk_files()):
        decoder.check(data, k)


def test_a_jpeg_that_is_cut_short_can_be_recovered():
    decoder = Decoder("DecodeJpeg", {"dct_method": "INTEGER_ACCURATE", "try_recover_truncated": True})
    for got, want in decoder.pairs(FILES["JPEG"][:-300]):
        assert_same(got[:15], want[:15])
        assert (got[-8:] == 128).all()  # TensorFlow puts noise here.


@pytest.mark.slow
@pytest.mark.parametrize(("attrs", "mean"), [({}, 1.5), ({"ratio": 2}, 2), ({"ratio": 8}, 3)])
def test_jpeg_is_close_with_other_settings(attrs, mean):
    decoder = Decoder("DecodeJpeg", attrs)
    for data in (saved(scene(150, 203), "JPEG"), cmyk_files()[0]):
        for got, want in decoder.pairs(data):
            assert got.shape == want.shape
            assert np.abs(got.astype(int) - want).mean() < mean


def test_jpeg_shape_and_crop():
    def shape_and_crop(data, window):
        crop = tf.image.decode_and_crop_jpeg(data, window, 3, dct_method="INTEGER_ACCURATE")
        return tf.image.extract_jpeg_shape(data, tf.int64), crop

    check(shape_and_crop, cmyk_files()[0], [3, 20, 42, 7], known=("nothing", "values"))
    Decoder("DecodeAndCropJpeg", {"crop_window": [3, 20, 43, 7]}).check_refused(FILES["JPEG"], "crop window")


@pytest.mark.slow
def test_the_bytes_decide_the_format():
    flat = saved(np.full((8, 8, 3), 90, np.uint8), "JPEG")  # No transform rounds this.
    decoder = Decoder("DecodeImage", {"channels": 3}, {"dtype": tf.uint16}, {"dtype": tf.float32})
    for data in (flat, FILES["PNG"], FILES["GIF"], FILES["BMP"]):
        decoder.check(data)
    for op_type, attrs in (("DecodeJpeg", {"ratio": 2}), ("DecodePng", {"dtype": tf.uint16}), ("DecodeGif", {})):
        decoder = Decoder(op_type, attrs)
        for data in (flat, FILES["PNG"], FILES["GIF"]):
            decoder.check(data, op_type)
        decoder.check_refused(FILES["BMP"], "cannot read a BMP")
    Decoder("DecodePng", {}).check_refused(list(gif_files())[-1], "3 frames")
    Decoder("DecodeImage", {"channels": 4}).check_refused(flat, "JPEG image cannot be decoded to 4")


def test_functions():
    def functions(module):
        return lambda a, b: [
            *(decode(a) for decode in (module.decode_jpeg, module.decode_png, module.decode_gif)),
            *(decode(b, 4) for decode in (module.decode_bmp, module.decode_image)),
        ]

    check_function(functions(ops), functions(tf.io), FILES["PNG"], FILES["BMP"])
    contents = jg.Graph().placeholder("string", [])
    assert ops.decode_image(contents, 3, expand_animations=False).shape == (None, None, 3)
    assert ops.decode_gif(contents).shape == (None, None, None, 3)
    with pytest.raises(jg.InvalidArgumentError, match="channels"):
        ops.decode_png(contents, 2)


def test_damaged_files_are_refused(any_image):
    for kind, data in FILES.items():
        for length in (20, 40, len(data) // 2, len(data) - 3):
            any_image.check_refused(data[:length], f"{kind} data")
    pixels = sample((4, 4, 1), "uint8", 0, 7)
    any_image.check_refused(FILES["PNG"][:99] + b"?" + FILES["PNG"][100:], "checksum")
    any_image.check_refused(png(pixels, 0, 8, size=(5, 4)), "cannot be unpacked")
    any_image.check_refused(png(pixels, 3, 8), "palette")
    any_image.check_refused(gif(5, 4, COLORS, gif_frame(pixels[..., 0], size=(5, 4))), "cannot be unpacked")
    any_image.check_refused(gif(4, 4, COLORS[:6], gif_frame(pixels[..., 0])), "palette")
    any_image.check_refused(FILES["JPEG"].replace(b"\xff\xdb", b"\xff\xfe"), "cannot be unpacked")
    any_image.check_refused(FILES["JPEG"].replace(b"\xff\xc0", b"\xff\xc3"), "baseline and progressive")
    any_image.check_refused(saved(PHOTO[..., 0] > 99, "BMP"), "8, 24 or 32 bits")
    any_image.check_refused(b"", "0 bytes are not")
    any_image.check_refused(b"cat.jpg", "not its name")
    any_image.check_refused(b"RIFF\0\0\0\0WEBPVP8 ", "WebP", jg.UnimplementedError)


@pytest.mark.slow
def test_mutated_files_give_an_image_or_a_typed_error(any_image):
    rng = np.random.default_rng(1)
    for kind, _ in itertools.product(("JPEG", "GIF", "BMP"), range(25)):
        data = bytearray(saved(PHOTO[:6, :6] // 99, kind))
        data[rng.integers(len(data))] = rng.integers(256)
        for session in any_image.ours:
            try:
                assert session.run(any_image.names[0], {"contents:0": bytes(data)}).ndim >= 3
            except (jg.InvalidArgumentError, jg.ResourceExhaustedError) as error:
                assert "DecodeImage" in str(error)


def declaring(side):
    """Small files whose headers declare a square image of this side."""
    at, pixel = FILES["JPEG"].index(b"\xff\xc0") + 5, np.zeros((1, 1, 3), int)
    yield FILES["JPEG"][:at] + struct.pack(">HH", side, side) + FILES["JPEG"][at + 4 :]
    yield png(pixel, 2, 8, size=(side, side))
    yield gif(1, 1, COLORS, gif_frame(pixel[..., 0], size=(side, side)))


def test_the_declared_size_is_checked_first(any_image):
    for data in declaring(30000):
        any_image.check_refused(data, "30000 by 30000", jg.ResourceExhaustedError)
    jg.limits.configure(tensor_bytes=1 << 20)
    try:
        decoder = Decoder("DecodeImage", {})
        frames = gif(1, 1, COLORS, gif_frame(np.zeros((1, 1), int), size=(100, 100)) * 40)
        for data in (*declaring(1000), frames):
            decoder.check_refused(data, "tensor_bytes", jg.ResourceExhaustedError)
    finally:
        jg.limits.configure(tensor_bytes=None)
