"""Image files as PDF image streams, without loss and without their metadata."""

import io
import re
import struct
from typing import Any, NamedTuple

import cv2
import numpy as np
from pikepdf import Name
from PIL import Image, TiffImagePlugin

from ppocr.errors import ImageError
from ppocr.imaging.decode import Frames, get_exif_orientation

_COLOR_SPACES = {"L": Name.DeviceGray, "RGB": Name.DeviceRGB, "CMYK": Name.DeviceCMYK}

_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # not stuffing, a restart marker or padding
_JPEG_FRAME_MARKERS = frozenset({0xC0, 0xC1, 0xC2})  # baseline, extended and progressive: those that PDF allows
_JPEG_TABLE_MARKERS = frozenset({0xC4, 0xDB, 0xDD})  # Huffman tables, quantization tables and the restart interval
_APP0, _APP14, _START_OF_SCAN, _END_OF_IMAGE = 0xE0, 0xEE, 0xDA, 0xD9
_JFIF_SEGMENT = b"\xff\xe0\x00\x10JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00"
_ADOBE_SEGMENT_PREFIX = b"\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00"  # the color transform follows

_PNG_GRAY, _PNG_RGB, _PNG_PALETTE = 0, 2, 3
_REVERSED_BITS = bytes(int(f"{value:08b}"[::-1], 2) for value in range(256))


class PdfImage(NamedTuple):
    """The data and dictionary entries of an image XObject, and the EXIF `orientation` in which to draw it."""

    data: bytes
    entries: dict[str, Any]
    orientation: int = 1


def encode_frame(frames: Frames, index: int) -> PdfImage:
    """Return a page of an image file as a PDF image. Raises `ImageError`."""
    frame = frames.open_frame(index)
    image = None
    if frame.format == "JPEG":
        image = _copy_jpeg(frames.data, frame)
    elif frame.format == "PNG" and not frame.has_transparency_data:
        image = _copy_png(frames.data)
    elif frame.format == "TIFF":
        image = _copy_group4(frames.data, frame)
    if image:
        return image._replace(orientation=get_exif_orientation(frame))
    if frame.format == "TIFF" and frame.mode in ("1", "L"):  # `frames[index]` would resample a fax
        try:
            return _encode_pixels(np.asarray(frame.convert("L")))
        except OSError as error:
            raise ImageError(f"{frames.name}: page {index + 1}: the image is damaged ({error})") from error
    return _encode_pixels(frames[index])


def _copy_jpeg(data: bytes, frame: Image.Image) -> PdfImage | None:
    stripped = strip_jpeg_metadata(data)
    if stripped is None:
        return None
    entries = {"Width": frame.width, "Height": frame.height, "ColorSpace": _COLOR_SPACES[frame.mode]}
    if frame.mode == "CMYK":
        entries["Decode"] = [1, 0] * 4  # CMYK JPEG files store inverted values
    return PdfImage(stripped, {**entries, "BitsPerComponent": 8, "Filter": Name.DCTDecode})


def strip_jpeg_metadata(data: bytes) -> bytes | None:
    """Return only the segments that decoding needs, or None if the JPEG is of a kind that a PDF cannot hold."""
    segments, has_frame = [data[:2]], False
    match = _JPEG_MARKER.search(data, 2)
    while match:
        start, marker = match.start(), match[0][1]
        if marker == _END_OF_IMAGE:
            return b"".join([*segments, match[0]]) if has_frame else None
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        payload = data[start + 4 : end]
        match = _JPEG_MARKER.search(data, end)
        if marker == _START_OF_SCAN and match:
            segments.append(data[start : match.start()])
        elif marker in _JPEG_FRAME_MARKERS or marker in _JPEG_TABLE_MARKERS:
            has_frame |= marker in _JPEG_FRAME_MARKERS
            segments.append(data[start:end])
        # These two determine the color transform. They are written anew, without a thumbnail or other extra bytes.
        elif marker == _APP0 and payload.startswith(b"JFIF\0"):
            segments.append(_JFIF_SEGMENT)
        elif marker == _APP14 and payload.startswith(b"Adobe") and len(payload) >= 12:
            segments.append(_ADOBE_SEGMENT_PREFIX + payload[11:12])
    return None


def _copy_png(data: bytes) -> PdfImage | None:
    """PDF's Flate filter with predictors decodes the pixel data of a PNG that has no interlacing or alpha channel."""
    width, height, bit_depth, color_type, _, _, is_interlaced = struct.unpack_from(">IIBBBBB", data, 16)
    if is_interlaced or color_type not in (_PNG_GRAY, _PNG_RGB, _PNG_PALETTE):
        return None
    pixel_chunks, palette, offset = [], b"", 8
    while offset + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, offset)
        if kind == b"IDAT":
            pixel_chunks.append(data[offset + 8 : offset + 8 + length])
        elif pixel_chunks:
            break
        elif kind == b"PLTE":
            palette = data[offset + 8 : offset + 8 + length]
        offset += length + 12
    color_space: Any = Name.DeviceRGB if color_type == _PNG_RGB else Name.DeviceGray
    if color_type == _PNG_PALETTE:
        color_space = [Name.Indexed, Name.DeviceRGB, len(palette) // 3 - 1, palette]
    channel_count = 3 if color_type == _PNG_RGB else 1
    parameters = {"/Predictor": 15, "/Colors": channel_count, "/BitsPerComponent": bit_depth, "/Columns": width}
    entries = {"Width": width, "Height": height, "ColorSpace": color_space, "BitsPerComponent": bit_depth}
    return PdfImage(b"".join(pixel_chunks), {**entries, "Filter": Name.FlateDecode, "DecodeParms": parameters})


def _copy_group4(data: bytes, frame: Any) -> PdfImage | None:
    """Strips are coded independently, so only a frame of one strip is a valid CCITT stream as it is."""
    tags = frame.tag_v2
    offsets, byte_counts = tags.get(TiffImagePlugin.STRIPOFFSETS, ()), tags.get(TiffImagePlugin.STRIPBYTECOUNTS, ())
    if frame.info.get("compression") != "group4" or frame.mode != "1" or len(offsets) != 1 or len(byte_counts) != 1:
        return None
    strip = data[offsets[0] : offsets[0] + byte_counts[0]]
    if tags.get(TiffImagePlugin.FILLORDER) == 2:
        strip = strip.translate(_REVERSED_BITS)
    width, height = tags[TiffImagePlugin.IMAGEWIDTH], tags[TiffImagePlugin.IMAGELENGTH]
    is_inverted = tags.get(TiffImagePlugin.PHOTOMETRIC_INTERPRETATION) == 1
    parameters = {"/K": -1, "/Columns": width, "/Rows": height, "/BlackIs1": is_inverted}
    entries = {"Width": width, "Height": height, "ColorSpace": Name.DeviceGray, "BitsPerComponent": 1}
    return PdfImage(strip, {**entries, "Filter": Name.CCITTFaxDecode, "DecodeParms": parameters})


def _encode_pixels(pixels: np.ndarray) -> PdfImage:
    """Compress a BGR or grayscale image losslessly, with as few channels and bits as it needs."""
    blue, green, red = cv2.split(pixels) if pixels.ndim == 3 else [pixels] * 3
    is_gray = np.array_equal(blue, green) and np.array_equal(green, red)
    is_bilevel = is_gray and not cv2.inRange(green, 1, 254).any()
    options = [cv2.IMWRITE_PNG_COMPRESSION, 3, cv2.IMWRITE_PNG_BILEVEL, int(is_bilevel)]
    candidates = [_copy_png(cv2.imencode(".png", green if is_gray else pixels, options)[1].tobytes())]
    if is_bilevel:  # Group 4 is smaller for text, and Flate for dithering
        file = io.BytesIO()
        Image.fromarray(green > 0).save(file, "TIFF", compression="group4", strip_size=green.size + len(green))
        file.seek(0)
        candidates.append(_copy_group4(file.getvalue(), TiffImagePlugin.TiffImageFile(file)))
    return min(filter(None, candidates), key=lambda image: len(image.data))
