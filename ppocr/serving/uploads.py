"""Uploaded files."""

import binascii
import warnings
from typing import BinaryIO, NamedTuple

from PIL import Image

from ppocr.errors import ImageError

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # `max_pixels` is lower than Pillow's limit


class Upload(NamedTuple):
    name: str
    content: str | BinaryIO  # base64, or a file

    def read_bytes(self) -> bytes:
        if not isinstance(self.content, str):
            self.content.seek(0)
            return self.content.read()
        try:
            return binascii.a2b_base64(self.content.rpartition(",")[2])  # a comma ends a data: URL's prefix
        except ValueError as error:
            raise ImageError(f"{self.name}: not valid base64 ({error})") from error


def strip_traceback(error: ImageError) -> ImageError:
    """Copy `error` without its traceback, which references the file's bytes and its partly decoded pixels."""
    return type(error)(*error.args)
