"""Decoding a file, its bytes, a Pillow image or an array to the uint8 BGR image that a viewer shows."""

import contextlib
import importlib
import io
import logging
import os
import re
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import IO, Any

import cv2
import numpy as np
import simplejpeg
from PIL import Image

from ppocr.errors import ImageError
from ppocr.imaging.pixel_formats import ChannelOrder, convert_array, convert_pillow_image

log = logging.getLogger(__name__)

type ImageSource = str | os.PathLike[str] | bytes | IO[bytes] | Image.Image | np.ndarray

MAX_PIXELS = 64_000_000
MAX_FILE_BYTES = 256 * 2**20
MAX_FRAMES = 10_000
IMAGE_SUFFIXES = frozenset(
    {".bmp", ".gif", ".jfif", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"}
    | {".avif", ".heic", ".heif", ".hif", ".j2k", ".jp2", ".jpf", ".jpx"}
)

# Each group is named after its Pillow plugin. Going straight to the plugin imports only that one, excludes the
# formats that run a program (EPS), and applies `max_pixels` instead of Pillow's global limit.
_SIGNATURE = re.compile(
    rb"(?P<Jpeg>\xff\xd8\xff)|(?P<Png>\x89PNG)|(?P<WebP>RIFF....WEBP)|(?P<Tiff>II[*+]\0|MM\0[*+])"
    rb"|(?P<Bmp>BM)|(?P<Gif>GIF8[79]a)|(?P<Ppm>P[1-6]\s)|(?P<Jpeg2K>\0\0\0\x0cjP  |\xff\x4f\xff\x51)"
    rb"|(?P<Avif>....ftyp(?:....){0,8}?avi[fs])|(?P<Heif>....ftyp(?:hei[cxms]|hev[cxms]|mif1|msf1))",
    re.DOTALL,
)
_ORIENTATION_TAG = 0x0112
_BITS_PER_SAMPLE_TAG = 0x0102
_X_RESOLUTION_TAG, _Y_RESOLUTION_TAG = 0x011A, 0x011B
_SUBFILE_TYPE_TAG, _THUMBNAIL_OR_MASK = 0x00FE, 0b101
_PNG_BIT_DEPTH_OFFSET = 24
_MIN_PIXEL_ASPECT, _MAX_PIXEL_ASPECT = 1.2, 4.5  # fax modes reach 408 x 98 dpi; a larger ratio is a damaged tag
_MAX_LISTED_SUFFIXES = 8
_SYSTEM_FILE_NAMES = {"Thumbs.db", "desktop.ini", "__MACOSX"}
_ORIENTATION_TRANSFORMS = {  # EXIF orientation: (swap the axes, row step, column step)
    1: (False, 1, 1),
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}

# Damaged metadata does not harm the pixels. The filter is set once because catch_warnings is not thread-safe.
warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")


def load_image(source: ImageSource, channel_order: ChannelOrder = "bgr") -> np.ndarray:
    """Return `source` as a contiguous uint8 BGR array of shape (height, width, 3), or raise `ImageError`.

    `channel_order` describes arrays only. They may be gray or have 3 channels, with or without alpha, and hold bool,
    integers of up to 16 bits, or floats in 0..1 or 0..255. One that needs no change is returned without a copy.
    A TIFF file of several pages is refused, so that none is silently dropped: `Frames` reads those. Of a Pillow image,
    the current frame is returned.
    """
    frames = Frames(source, channel_order)
    return frames[0] if isinstance(source, Image.Image) else frames.load_single_page()


class Frames:
    """The pages of anything that `load_image` takes: all of a TIFF's, and one of any other image.

    A page is decoded when it is indexed, from 0, and a damaged one raises `ImageError` without affecting the others.
    A Pillow image that has been moved to a later frame has only that page. Not thread-safe.

    Args:
        source, channel_order: As for `load_image`.
        name: What errors call the source.
        max_pixels: The limit for a page of a file.

    Attributes:
        data: The file's bytes. Empty for an array or a Pillow image.
    """

    def __init__(
        self,
        source: ImageSource,
        channel_order: ChannelOrder = "bgr",
        *,
        name: str | None = None,
        max_pixels: int = MAX_PIXELS,
    ) -> None:
        if channel_order not in ("bgr", "rgb"):
            raise ValueError(f"channel_order must be 'bgr' or 'rgb', not {channel_order!r}")
        self._source, self._channel_order, self._name, self._max_pixels = source, channel_order, name, max_pixels
        self.data = b""
        self._positions = [0]  # of the pages among the frames
        self._open_image: Image.Image | None = None
        with self._translate_errors():
            if isinstance(source, Image.Image):
                if source.format == "TIFF" and source.tell() == 0 and getattr(source, "is_animated", False):
                    self._positions = _find_tiff_pages(source)
                    source.seek(0)
            elif not isinstance(source, np.ndarray):
                self.data = read_source_bytes(source)
                self._format = _identify_format(self.data)
                if self._format == "Tiff":
                    self._positions = _find_tiff_pages(self._seek_frame(0))
                    self._open_image = None  # left on a damaged frame, it would return the pixels of another

    @property
    def name(self) -> str:
        return self._name or format_source_name(self._source)

    def __len__(self) -> int:
        return len(self._positions)

    def get_size(self, index: int) -> tuple[int, int]:
        """Return the width and height that a file's header gives a page, before EXIF rotation. Nothing is decoded."""
        position = self._positions[index]
        with self._translate_errors(index):
            size = self._read_simple_jpeg_size() or _compute_display_size(self._seek_frame(position))
            _check_size(*size, self._max_pixels)
            return size

    def open_frame(self, index: int) -> Image.Image:
        """Return a file's page as it is stored, not yet loaded. It is valid until the next use of this object."""
        position = self._positions[index]
        with self._translate_errors(index):
            return self._seek_frame(position)

    def __getitem__(self, index: int) -> np.ndarray:
        position = self._positions[index]
        with self._translate_errors(index):
            if isinstance(self._source, np.ndarray):
                _check_array_shape(self._source.shape)
                return convert_array(self._source, self._channel_order)
            if isinstance(self._source, Image.Image):
                return self._decode_pillow_source(self._source, position)
            if size := self._read_simple_jpeg_size():
                _check_size(*size, self._max_pixels)
                with contextlib.suppress(ValueError):  # Pillow takes three times as long, but names any fault
                    return simplejpeg.decode_jpeg(self.data, "BGR")
            image = self._seek_frame(position)
            if index == len(self) - 1:
                self._open_image = None  # it holds a copy of the pixels
            return _decode_frame(image, self._max_pixels, self.data)

    def load_single_page(self) -> np.ndarray:
        """Return the page of a source that must have exactly one."""
        if len(self) > 1:
            raise ImageError(f"{self.name}: holds {len(self)} pages, not one image; `ppocr read` reads them all")
        return self[0]

    def _decode_pillow_source(self, image: Image.Image, position: int) -> np.ndarray:
        if position == 0:
            return _decode_frame(image, MAX_PIXELS)
        try:
            with _report_as_damage():
                image.seek(position)
            return _decode_frame(image, MAX_PIXELS)
        finally:
            image.seek(0)

    def _read_simple_jpeg_size(self) -> tuple[int, int] | None:
        """Return the size of a JPEG that needs neither rotation nor CMYK conversion, and None for any other file."""
        if self._format == "Jpeg" and b"Exif\0" not in self.data:
            with contextlib.suppress(ValueError):
                height, width, color_space, _ = simplejpeg.decode_jpeg_header(self.data)
                if color_space in ("YCbCr", "Gray"):
                    return width, height
        return None

    def _seek_frame(self, position: int) -> Image.Image:
        image, self._open_image = self._open_image, None  # one that fails to seek is not used again
        with _report_as_damage():
            if image is None:
                image = _import_plugin(self._format)(io.BytesIO(self.data))
            if self._format == "Tiff":
                image.seek(position)
        self._open_image = image
        return image

    @contextlib.contextmanager
    def _translate_errors(self, index: int = 0) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Pillow reports damage with many types, from SyntaxError to struct.error
            cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
            page = f"page {index + 1}: " if len(self) > 1 else ""
            raise ImageError(f"{self.name}: {page}{cause}") from error


def find_images(directory: str | os.PathLike[str], suffixes: Collection[str] = IMAGE_SUFFIXES) -> list[str]:
    """List the images directly inside `directory` by name, and log a count of its other entries."""
    prefix = str(Path(directory, "_"))[:-1]  # strings, since a Path takes several times the memory
    paths: list[str] = []
    skipped_counts: Counter[str] = Counter()
    try:
        with os.scandir(directory) as entries:
            for entry in entries:
                suffix = os.path.splitext(entry.name)[1].lower()  # noqa: PTH122
                if suffix in suffixes and not entry.is_dir() and not entry.name.startswith("._"):
                    paths.append(prefix + entry.name)
                elif not entry.name.startswith(".") and entry.name not in _SYSTEM_FILE_NAMES:
                    skipped_counts[
                        "subdirectory" if entry.is_dir() else f"{format_source_name(suffix)} file".lstrip()
                    ] += 1
    except OSError as error:
        raise ImageError(f"{format_source_name(directory)}: {error.strerror}") from error
    if skipped_counts:
        log.warning("%s: not read: %s", format_source_name(directory), _describe_counts(skipped_counts))
    return sorted(paths)


def _describe_counts(counts: Counter[str]) -> str:
    listed = counts.most_common(_MAX_LISTED_SUFFIXES)
    phrases = []
    for noun, count in listed:
        plural = "subdirectories" if noun == "subdirectory" else f"{noun}s"
        phrases.append(f"{count:,} {noun if count == 1 else plural}")
    unlisted_count = counts.total() - sum(count for _, count in listed)
    return ", ".join(phrases) + (f" and {unlisted_count:,} more" if unlisted_count else "")


def format_source_name(source: object) -> str:
    """Return what to call `source` in a message: one line that any UTF-8 stream can print."""
    path = getattr(source, "name", None) if hasattr(source, "read") else source
    if not isinstance(path, str | os.PathLike):
        return f"<{type(source).__name__}>"
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in os.fsdecode(path))


def read_source_bytes(source: Any) -> bytes:
    """Return the bytes of a path, a buffer or a binary file object, which is read from its start if it is seekable.

    Raises:
        OSError, ValueError: It is none of those, cannot be read, or is larger than `MAX_FILE_BYTES`.
    """
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if isinstance(source, str | os.PathLike):
        with io.FileIO(source) as file:
            return _read_to_limit(file)
    if not hasattr(source, "read"):
        raise ValueError("not a path, bytes, a binary file object, a Pillow image or an array")
    if not isinstance(source.read(0), bytes):
        raise ValueError("the file is open in text mode; open it with 'rb'")
    with contextlib.suppress(AttributeError, OSError):  # a pipe, or a response's body
        source.seek(0)
    return _read_to_limit(source)


def get_exif_orientation(image: Image.Image) -> int:
    """Return the orientation from 1 to 8. It is 1 if the tag is absent or damaged, as in viewers."""
    try:
        orientation = image.getexif()[_ORIENTATION_TAG]
        return int(orientation) if orientation in _ORIENTATION_TRANSFORMS else 1
    except Exception:
        return 1


def _read_to_limit(file: IO[bytes]) -> bytes:
    """Read in chunks, since a pipe or a device has no size to check first."""
    chunks: list[bytes] = []
    size = 0
    while chunk := file.read(2**16):
        chunks.append(chunk)
        size += len(chunk)
        _check_file_size(size)
    return b"".join(chunks)


def _check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise ValueError(f"the file is larger than the limit of {MAX_FILE_BYTES:,} bytes")


def _check_size(width: int, height: int, max_pixels: int) -> None:
    if width * height == 0:
        raise ValueError(f"the image is empty ({width}x{height})")
    if width * height > max_pixels:
        raise ValueError(f"{width}x{height} is more than the limit of {max_pixels:,} pixels")


def _check_array_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 and not (len(shape) == 3 and 1 <= shape[2] <= 4):
        raise ValueError(f"expected the shape (height, width) or (height, width, 1 to 4 channels), not {shape}")
    _check_size(shape[1], shape[0], MAX_PIXELS)


def _identify_format(data: bytes) -> str:
    if not data:
        raise ValueError("the file is empty")
    _check_file_size(len(data))
    if signature := _SIGNATURE.match(data):
        return str(signature.lastgroup)
    if data.startswith(b"%PDF"):
        raise ValueError("a PDF, not an image; `ppocr read` reads those")
    raise ValueError("not a JPEG, PNG, WebP, TIFF, BMP, GIF, PNM, AVIF, HEIC or JPEG 2000 image")


def _import_plugin(name: str) -> Callable[[io.BytesIO], Image.Image]:
    if name != "Heif":
        return getattr(importlib.import_module(f"PIL.{name}ImagePlugin"), f"{name}ImageFile")
    try:
        return importlib.import_module("pillow_heif").HeifImageFile
    except ImportError as error:
        raise ValueError("HEIC needs the project's 'heic' extra, as in pip install '.[heic]'") from error


@contextlib.contextmanager
def _report_as_damage() -> Iterator[None]:
    try:
        yield
    except (OSError, SyntaxError, EOFError, TypeError) as error:
        raise ValueError(f"the image is truncated or damaged ({error})") from error


def _find_tiff_pages(image: Image.Image) -> list[int]:
    """Return the positions of the frames that are pages. A damaged one counts, so that it is reported."""
    pages = []
    for position in range(MAX_FRAMES + 1):
        try:
            image.seek(position)
            if not image.tag_v2.get(_SUBFILE_TYPE_TAG, 0) & _THUMBNAIL_OR_MASK:  # type: ignore[attr-defined]
                pages.append(position)
        except EOFError:
            return pages or [0]
        except Exception:
            pages.append(position)
            if image.tell() != position:  # the chain of frames is broken here
                return pages
    raise ValueError(f"has more than the limit of {MAX_FRAMES:,} pages")


def _compute_display_size(image: Image.Image) -> tuple[int, int]:
    """Return the size with square pixels. A fax stores about half as many rows an inch as columns."""
    width, height = image.size
    tags = getattr(image, "tag_v2", {})
    try:
        aspect = float(tags[_X_RESOLUTION_TAG]) / float(tags[_Y_RESOLUTION_TAG])
        if tags.get(_ORIENTATION_TAG) in (5, 6, 7, 8):  # `size` is that of the rotated image
            aspect = 1 / aspect
    except (KeyError, TypeError, ValueError, ZeroDivisionError):
        return width, height
    if _MIN_PIXEL_ASPECT <= aspect <= _MAX_PIXEL_ASPECT:
        return width, round(height * aspect)
    if 1 / _MAX_PIXEL_ASPECT <= aspect <= 1 / _MIN_PIXEL_ASPECT:
        return round(width / aspect), height
    return width, height


def _decode_frame(image: Image.Image, max_pixels: int, data: bytes = b"") -> np.ndarray:
    """Decode the current frame of `image`. `data` is the file that it was opened from, if known."""
    display_size = _compute_display_size(image)
    needs_resampling = display_size != image.size
    _check_size(*display_size, max_pixels)
    with _report_as_damage():
        is_16_bit_color = bool(data) and _is_16_bit_color(image, data)
        image.load()
    if is_16_bit_color:  # Pillow keeps only the high byte, which is nearly black when 10 or 12 bits are used
        frame_range = (image.tell(), image.tell() + 1)
        _, frames = cv2.imdecodemulti(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED, range=frame_range)
        if not frames:
            raise ValueError("the image is truncated or damaged")
        pixels = convert_array(frames[0], "bgr")
    else:
        pixels = convert_pillow_image(image)
    if needs_resampling:
        pixels = cv2.resize(pixels, display_size, interpolation=cv2.INTER_LINEAR)
    if "exif" in image.info:  # a TIFF has none there, and both libraries rotate it as they decode it
        swaps_axes, row_step, column_step = _ORIENTATION_TRANSFORMS[get_exif_orientation(image)]
        pixels = (pixels.swapaxes(0, 1) if swaps_axes else pixels)[::row_step, ::column_step]
    return np.ascontiguousarray(pixels)


def _is_16_bit_color(image: Image.Image, data: bytes) -> bool:
    if image.mode not in ("RGB", "RGBA"):
        return False
    if image.format == "TIFF":
        return 16 in np.ravel(image.getexif().get(_BITS_PER_SAMPLE_TAG, 8))
    return image.format == "PNG" and data[_PNG_BIT_DEPTH_OFFSET] == 16
