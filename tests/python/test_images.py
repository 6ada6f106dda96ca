"""Decoding images, and the operators of mx.image that have no recorded cases."""

import colorsys
import io
import struct

import cv2
import mxnet as mx
import numpy as np
import pytest
from PIL import Image

PIXELS = np.random.RandomState(0).randint(0, 256, (12, 16, 3)).astype("uint8")


def image(dtype="uint8"):
    return mx.nd.array(PIXELS, dtype=dtype)


@pytest.mark.parametrize("extension", [".jpg", ".png", ".bmp"])
@pytest.mark.parametrize("flag", [0, 1])
def test_decoding_gives_what_opencv_gives(tmp_path, extension, flag):
    encoded = cv2.imencode(extension, PIXELS)[1]
    expected = cv2.imdecode(encoded, flag).reshape(12, 16, -1)
    np.testing.assert_array_equal(
        mx.image.imdecode(encoded.tobytes(), flag=flag, to_rgb=False).asnumpy(), expected
    )
    (tmp_path / "a").write_bytes(encoded.tobytes())
    np.testing.assert_array_equal(
        mx.image.imread(str(tmp_path / "a"), flag=flag).asnumpy(), expected[..., ::-1]
    )


@pytest.mark.parametrize("extension", [".jpg", ".png", ".bmp"])
def test_a_truncated_image_is_refused(extension):
    encoded = cv2.imencode(extension, PIXELS)[1].tobytes()
    for length in (20, 40, len(encoded) - 30):
        with pytest.raises(mx.MXNetError, match="truncated"):
            mx.image.imdecode(encoded[:length])


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA"])
def test_bitmaps_of_each_depth_are_read_in_both_directions(mode):
    picture = Image.fromarray(PIXELS[:, :13]).convert(mode)
    file = io.BytesIO()
    picture.save(file, "BMP")
    encoded, expected = file.getvalue(), np.asarray(picture.convert("RGB"))
    np.testing.assert_array_equal(mx.image.imdecode(encoded).asnumpy(), expected)
    from_the_top = encoded[:22] + struct.pack("<i", -12) + encoded[26:]
    np.testing.assert_array_equal(mx.image.imdecode(from_the_top).asnumpy(), expected[::-1])


def test_only_a_cameras_file_is_turned_upright():
    exif = b"Exif\0\0II*\0" + struct.pack("<IHHHIII", 8, 1, 0x112, 3, 1, 6, 0)
    segment = b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif
    encoded = cv2.imencode(".jpg", PIXELS)[1].tobytes()
    assert mx.image.imdecode(encoded[:2] + segment + encoded[20:]).shape == (16, 12, 3)
    assert mx.image.imdecode(encoded[:20] + segment + encoded[20:]).shape == (12, 16, 3)


def test_the_codecs_are_loaded_only_when_needed(run_python, tmp_path):
    (tmp_path / "a.png").write_bytes(cv2.imencode(".png", PIXELS)[1].tobytes())
    run_python(
        """
        def codecs():
            paths = {line.split()[-1] for line in open("/proc/self/maps")}
            return {path for path in paths if "libpng" in path or "libjpeg" in path}

        before = codecs()
        mxnet.image.imread("a.png")
        assert ["libpng" in path for path in codecs() - before] == [True]
        """
    )


@pytest.mark.parametrize(("name", "axis"), [("left_right", 1), ("top_bottom", 0)])
def test_a_random_flip_gives_both_results_and_follows_the_seed(name, axis):
    def draw():
        mx.random.seed(1)
        return [getattr(mx.nd.image, f"random_flip_{name}")(image()).asnumpy().tobytes() for _ in range(30)]

    assert set(draw()) == {PIXELS.tobytes(), np.flip(PIXELS, axis).tobytes()}
    assert draw() == draw()


def test_hue_turns_by_the_given_fraction():
    result = mx.nd.image.random_hue(image("float32"), 0.3, 0.3).asnumpy()
    hls = [colorsys.rgb_to_hls(*pixel / 255) for pixel in PIXELS.reshape(-1, 3)]
    expected = [colorsys.hls_to_rgb(hue + 0.3, *rest) for hue, *rest in hls]
    np.testing.assert_allclose(result.reshape(-1, 3) / 255, expected, atol=1e-5)


def test_jitter_covers_its_range():
    mx.random.seed(0)
    ones = mx.nd.ones((1, 1, 3))
    factors = [mx.nd.image.random_color_jitter(ones, 0.5, 0, 0, 0).asnumpy()[0, 0, 0] for _ in range(200)]
    assert 0.5 <= min(factors) < 0.6
    assert 1.4 < max(factors) <= 1.5


def test_lighting_noise_has_the_given_deviation():
    mx.random.seed(0)
    zeros = mx.nd.zeros((1, 1, 3))
    green = [mx.nd.image.random_lighting(zeros, 0.1).asnumpy()[0, 0, 1] for _ in range(400)]
    assert np.std(green) == pytest.approx(0.1 * 55.46 * 0.5808, rel=0.2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: mx.image.imresize(x, 4, 4, interp=7), "7 is not an interpolation method"),
        (lambda x: mx.image.imresize(x, 0, 4), "0 x 4"),
        (lambda x: mx.nd.image.crop(x, -1, 0, 4, 4), "not inside an image of 16 x 12"),
        (lambda x: mx.image.copyMakeBorder(x, -1, 0, 0, 0), "a margin is -1"),
        (mx.nd.image.normalize, "1 or 3 channels before its rows"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(mx.MXNetError, match=message):
        call(image())
