import io
import os
import struct
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageOps

from ppocr.errors import ImageError
from ppocr.imaging import decode
from ppocr.imaging.decode import Frames, find_images, load_image

GRAY = cv2.putText(np.full((32, 96), 255, np.uint8), "F 3.8", (4, 25), cv2.FONT_HERSHEY_SIMPLEX, 0.9, 0, 2)
GRAY_BGR = np.dstack([GRAY] * 3)
BGR = np.dstack([GRAY // 2, GRAY, GRAY // 4 + 30])
RGB = BGR[..., ::-1]
FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM"]


def encode_image(image, image_format="PNG", **options):
    buffer = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(buffer, image_format, **options)
    return buffer.getvalue()


def assert_reads_as(source, expected, tolerance=1.0, **options):
    result = load_image(source, **options)
    assert (result.dtype, result.shape, result.flags.c_contiguous) == (np.uint8, expected.shape, True)
    assert np.abs(result.astype(int) - expected).mean() <= tolerance


@pytest.mark.parametrize("image_format", FORMATS)
def test_decodes_each_format(image_format):
    assert_reads_as(encode_image(RGB, image_format, quality=98, subsampling=0, lossless=True), BGR)


@pytest.mark.parametrize(
    "mode, image_format", [("L", "PNG"), ("P", "PNG"), ("1", "TIFF"), ("CMYK", "JPEG"), ("CMYK", "TIFF")]
)
def test_decodes_color_modes(mode, image_format):
    image = Image.fromarray(GRAY).convert(mode, dither=Image.Dither.NONE)
    for source in image, encode_image(image, image_format, **({"quality": 98} if image_format == "JPEG" else {})):
        assert_reads_as(source, GRAY_BGR, 5 if mode == "1" else 1)


def test_decodes_first_frame_of_animation():
    assert_reads_as(encode_image(GRAY, "GIF", save_all=True, append_images=[Image.fromarray(~GRAY)]), GRAY_BGR)


@pytest.mark.parametrize("foreground, expected", [(0, GRAY_BGR), (255, ~GRAY_BGR)], ids=["black", "white"])
def test_text_on_transparency_stays_visible(foreground, expected):
    rgba = np.dstack([np.full_like(GRAY_BGR, foreground), ~GRAY])
    palette = Image.fromarray(~GRAY).convert("P")
    palette.putpalette([foreground] * 768)
    for source in (
        rgba,
        encode_image(rgba),
        encode_image(rgba[..., 2:]),
        encode_image(rgba, "WEBP", lossless=True),
        encode_image(palette, transparency=bytes(range(256))),
        cv2.imencode(".png", rgba.astype(np.uint16) * 257)[1].tobytes(),
    ):
        assert_reads_as(source, expected)


def test_transparent_corners_take_background_color():
    alpha = np.full_like(GRAY, 255)
    alpha[:3, :3] = 0
    assert_reads_as(np.dstack([BGR * (alpha[..., None] > 0), alpha]), BGR, 0)


def test_an_unused_fourth_channel_is_ignored():
    assert_reads_as(np.dstack([BGR, np.zeros_like(GRAY)]), BGR, 0)


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(image_format, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = encode_image(GRAY_BGR, image_format, exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))))[..., ::-1]
    assert expected.shape[0] == (32 if orientation < 5 else 96)
    assert_reads_as(data, expected, 0)
    assert_reads_as(Image.open(io.BytesIO(data)), expected, 0)


@pytest.mark.parametrize("exif", [b"II*\0\x08\0\0\0\x05\0\x12\x01", b"nonsense"])
def test_damaged_exif_is_ignored_without_warning(exif):
    code = "import sys, ppocr.imaging.decode as d; print(d.load_image(sys.stdin.buffer.read()).shape)"
    run = subprocess.run(
        [sys.executable, "-c", code], input=encode_image(GRAY, "JPEG", exif=b"Exif\0\0" + exif), capture_output=True
    )
    assert (run.stdout.strip(), run.stderr) == (b"(32, 96, 3)", b"")


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
@pytest.mark.parametrize("bits", [10, 12, 16])
def test_scales_high_bit_depths(suffix, bits):
    for pixels, expected in (GRAY, GRAY_BGR), (BGR, BGR):
        deep = (pixels / 255 * (2**bits - 1)).astype(np.uint16)
        assert_reads_as(deep, expected)
        assert_reads_as(cv2.imencode(suffix, deep)[1].tobytes(), expected)


def test_converts_array_types():
    for array in BGR, BGR / 255, BGR.astype(np.float32), BGR.astype(np.int64), np.asfortranarray(BGR):
        assert_reads_as(array, BGR, 0)
    assert_reads_as(GRAY[..., None], GRAY_BGR, 0)
    assert_reads_as(GRAY > 127, (GRAY_BGR > 127) * 255, 0)
    assert_reads_as(GRAY / 250 - 0.01, GRAY_BGR, 3)
    assert_reads_as(GRAY * 1.04 - 5, GRAY_BGR, 3)
    assert_reads_as(np.zeros((1, 1)), np.zeros((1, 1, 3)), 0)


def test_channel_order_describes_arrays_only():
    for source in RGB, encode_image(RGB), Image.fromarray(RGB):
        assert_reads_as(source, BGR, 0, channel_order="rgb")
    with pytest.raises(ValueError, match="channel_order"):
        load_image(RGB, "RGB")


@pytest.mark.parametrize(
    "source, cause",
    [
        (np.zeros((0, 5, 3), np.uint8), "empty"),
        (np.zeros((3, 32, 96), np.uint8), "shape"),
        (np.full((4, 4), np.nan), "nan"),
        (np.array([[-1.0, 1.0]]), "-1..1"),
        (np.array([["a"]]), "numbers"),
        (None, "not a path"),
        (b"", "empty"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a JPEG"),
    ],
)
def test_rejects_invalid_sources(source, cause):
    with pytest.raises(ImageError, match=cause):
        load_image(source)


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")  # pytest discards the filter that the module sets
@pytest.mark.parametrize(
    "image_format, options", [*((image_format, {}) for image_format in FORMATS), ("TIFF", {"compression": "tiff_lzw"})]
)
def test_rejects_truncated_files(tmp_path, capfd, image_format, options):
    data = encode_image(RGB, image_format, **options)
    for size in 14, len(data) // 2, len(data) * 3 // 4:
        (tmp_path / "cut").write_bytes(data[:size])
        with pytest.raises(ImageError, match="cut: the image is truncated"):
            load_image(tmp_path / "cut")
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", ["招牌 1.png", os.fsdecode(b"\xd5\xff.png"), "a\nb.png"], ids=ascii)
def test_accepts_unusual_file_names(tmp_path, name):
    with pytest.raises(ImageError, match="png: No such file") as caught:
        load_image(tmp_path / name)
    assert str(caught.value).isprintable()
    (tmp_path / name).write_bytes(encode_image(RGB))
    assert_reads_as(str(tmp_path / name), BGR, 0)


def test_rejects_directory(tmp_path):
    with pytest.raises(ImageError, match="directory"):
        load_image(tmp_path)


@pytest.mark.parametrize("side", [8001, 10_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    data = encode_image(GRAY)
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    with pytest.raises(ImageError, match=f"{side}x{side} is more than the limit of 64,000,000"):
        load_image(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


def test_rejects_oversized_file(tmp_path, monkeypatch):
    monkeypatch.setattr(decode, "MAX_FILE_BYTES", 100)
    (tmp_path / "big.bmp").write_bytes(encode_image(RGB, "BMP"))
    with pytest.raises(ImageError, match="limit of 100 bytes"):
        load_image(tmp_path / "big.bmp")


def test_decoding_is_thread_safe():
    files = [encode_image(RGB, image_format) for image_format in FORMATS] * 8
    with ThreadPoolExecutor(4) as pool:
        assert all(map(np.array_equal, pool.map(load_image, files), map(load_image, files)))


def test_find_images(tmp_path, messages):
    (tmp_path / "directory.png").mkdir()
    for name in "b.JPG", "a.png", "._a.png", "Thumbs.db", "labels.txt", "directory.png/c.png":
        (tmp_path / name).touch()
    assert find_images(tmp_path) == [str(tmp_path / "a.png"), str(tmp_path / "b.JPG")]
    assert sorted(messages().splitlines()[0].split("not read: ")[1].split(", ")) == ["1 .txt file", "1 subdirectory"]
    with pytest.raises(ImageError, match="missing: No such file"):
        find_images(tmp_path / "missing")


def test_decodes_avif_jpeg2000_and_heic(tmp_path, monkeypatch):
    for name in "a.avif", "b.jp2", "c.j2k":
        Image.fromarray(GRAY).save(tmp_path / name)
    pillow_heif.from_pillow(Image.fromarray(GRAY_BGR)).save(tmp_path / "d.HEIC", quality=90)
    assert len(find_images(tmp_path)) == 4
    for path in find_images(tmp_path):
        assert_reads_as(path, GRAY_BGR, 3)
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(ImageError, match=r"d.HEIC: .*\[heic\]"):
        load_image(tmp_path / "d.HEIC")


@pytest.mark.parametrize("compression", [None, "tiff_lzw"])
def test_no_page_of_a_tiff_is_dropped(compression):
    first, *others = map(Image.fromarray, (RGB, GRAY[:20], RGB[:, :50]))
    data = encode_image(first, "TIFF", save_all=True, append_images=others, compression=compression)
    frames = Frames(data)
    assert (len(frames), frames.get_size(2)) == (3, (50, 32))
    for index, expected in (2, BGR[:, :50]), (0, BGR), (1, GRAY_BGR[:20]), (1, GRAY_BGR[:20]):
        assert np.array_equal(frames[index], expected)
    with pytest.raises(ImageError, match=r"3 pages.*ppocr read"):
        load_image(data)
    cut = Frames(data[: len(data) * 9 // 10], name="fax.tif")
    with pytest.raises(ImageError, match=r"fax.tif: page 3: .*truncated"):
        cut[2]
    assert np.array_equal(cut[0], BGR)


def test_decodes_16_bit_color_tiff_pages():
    pages = [BGR.astype(np.uint16) * 4, BGR[:20].astype(np.uint16) * 4]
    frames = Frames(cv2.imencodemulti(".tif", pages)[1].tobytes())
    assert np.abs(frames[1].astype(int) - BGR[:20]).max() <= 1


@pytest.mark.parametrize("text_level, shape_level", [(0, 235), (255, 20), (0, 10), (255, 255)])
@pytest.mark.parametrize("shape_width", [200, 900])
def test_text_on_transparency_stays_visible_beside_shape(text_level, shape_level, shape_width):
    rgba = np.zeros((32, 96 + shape_width, 4), np.uint8)
    rgba[:, :96] = np.dstack([np.full_like(GRAY_BGR, text_level), ~GRAY])
    rgba[1:-1, 100:] = (shape_level, shape_level, shape_level, 255)
    rgba[10:20, 110:180, :3] = 255 - shape_level
    text_region = load_image(encode_image(rgba))[:, :96, 0].astype(int)
    assert abs(text_region[GRAY == 0].mean() - text_region[GRAY == 255].mean()) >= 120


@pytest.mark.parametrize(
    "dpi, orientation, size",
    [
        ((204, 98), 1, (96, 67)),
        ((204, 98), 6, (67, 96)),
        ((204, 391), 1, (184, 32)),
        ((204, 196), 1, (96, 32)),
        ((300, 1), 1, (96, 32)),
    ],
)
def test_fax_is_resampled_to_square_pixels(dpi, orientation, size):
    data = encode_image(GRAY > 127, "TIFF", dpi=dpi, compression="group4", tiffinfo={0x0112: orientation})
    assert Frames(data).get_size(0) == size
    assert load_image(data).shape[1::-1] == size
    assert load_image(Image.open(io.BytesIO(data))).shape[1::-1] == size


def test_pillow_tiff_has_all_pages_unless_caller_selected_one():
    first, *others = map(Image.fromarray, (RGB, GRAY[:20], RGB[:, :50]))
    image = Image.open(io.BytesIO(encode_image(first, "TIFF", save_all=True, append_images=others)))
    frames = Frames(image)
    assert len(frames) == 3
    for index, expected in (2, BGR[:, :50]), (0, BGR), (1, GRAY_BGR[:20]):
        assert np.array_equal(frames[index], expected)
    assert_reads_as(image, BGR, 0)
    image.seek(1)
    assert len(Frames(image)) == 1
    assert_reads_as(image, GRAY_BGR[:20], 0)


def test_reads_file_objects_from_their_start(tmp_path):
    buffer = io.BytesIO()
    Image.fromarray(RGB).save(buffer, "PNG")
    assert_reads_as(buffer, BGR, 0)
    path = tmp_path / "sign.png"
    path.write_bytes(buffer.getvalue())
    with path.open("rb") as file:
        assert_reads_as(file, BGR, 0)
    with pytest.raises(ImageError, match=r"sign.png: .*closed file"):
        load_image(file)
    with path.open() as file, pytest.raises(ImageError, match=r"sign.png: .*text mode"):
        load_image(file)
    read_descriptor, write_descriptor = os.pipe()
    with os.fdopen(write_descriptor, "wb") as pipe:
        pipe.write(buffer.getvalue())
    with os.fdopen(read_descriptor, "rb") as pipe:
        assert_reads_as(pipe, BGR, 0)
