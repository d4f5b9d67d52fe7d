"""Opening a PDF in order to change it, and combining documents into a new PDF."""

import contextlib
import io
import json
import os
import secrets
import tempfile
import warnings
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pikepdf
from pikepdf import Dictionary, Name, NamePath

from ppocr.document.writers.pdf_images import PdfImage
from ppocr.errors import ImageError

type FileSource = str | os.PathLike[str] | bytes

MAX_BUFFERED_BYTES = 16 * 2**20  # of image data; the rest waits in temporary files
_DEFAULT_MEDIA_BOX = (0, 0, 612, 792)
_MAX_PAGE_SIDE = 14_400  # points; viewers refuse larger pages
_IMAGE_CODECS = frozenset({"/DCTDecode", "/JPXDecode", "/JBIG2Decode", "/CCITTFaxDecode"})
_ORIENTATION_MATRICES = {  # by EXIF orientation: the transform of the unit square that shows the image upright
    1: "1 0 0 1 0 0",
    2: "-1 0 0 1 1 0",
    3: "-1 0 0 -1 1 1",
    4: "1 0 0 -1 0 1",
    5: "0 -1 -1 0 1 1",
    6: "0 -1 1 0 0 1",
    7: "0 1 1 0 0 0",
    8: "0 1 -1 0 1 0",
}

# It reports faults that the input had already. The filter is set once, since catch_warnings is not thread-safe.
warnings.filterwarnings("ignore", category=pikepdf.PageCopyWarning)


@contextlib.contextmanager
def translate_pdf_errors(name: str) -> Iterator[None]:
    """Turn pikepdf's errors into an `ImageError` that names the input."""
    try:
        yield
    except pikepdf.PasswordError as error:
        raise ImageError(f"{name}: the PDF is encrypted, and the password is missing or wrong") from error
    except (pikepdf.PdfError, TypeError, ValueError) as error:  # the last two, for an object of the wrong type
        raise ImageError(f"{name}: the PDF is damaged, and text cannot be added to it ({error})") from error


def open_pdf(source: FileSource, name: str, password: str | None) -> pikepdf.Pdf:
    """Open a PDF with `password` or, if it needs none, without."""
    try:
        with contextlib.suppress(pikepdf.PasswordError):
            return pikepdf.open(io.BytesIO(source) if isinstance(source, bytes) else Path(source))
        return pikepdf.open(io.BytesIO(source) if isinstance(source, bytes) else Path(source), password=password or "")
    except OSError as error:
        raise ImageError(f"{name}: {error.strerror}") from error


def is_signed(pdf: pikepdf.Pdf) -> bool:
    """Whether the PDF is certified, or has a signature field that has been signed."""
    if pdf.Root.get(NamePath.Perms.DocMDP) is not None:
        return True
    return any(field.field_type == Name.Sig and Name.V in field.obj for field in pdf.acroform.fields)


def get_visible_box(page: pikepdf.Page) -> list[float]:
    """Return the left, bottom, right and top of the part of the page that viewers show."""
    box = _read_box(page, Name.MediaBox)
    if box is None:
        box = np.reshape(_DEFAULT_MEDIA_BOX, (2, 2))
    if (crop_box := _read_box(page, Name.CropBox)) is not None:
        box = crop_box.clip(box[0], box[1])
    return box.ravel().tolist()


def _read_box(page: pikepdf.Page, key: Name) -> np.ndarray | None:
    """Return the 2 x 2 lower left and upper right corners of a page boundary, or None if it is absent or invalid."""
    try:
        corners = np.sort(np.reshape([float(value) for value in page.obj[key]], (2, 2)), axis=0)
    except (KeyError, TypeError, ValueError):
        return None
    return corners if (corners[1] > corners[0]).all() else None


def save_original(pdf: pikepdf.Pdf, file: BinaryIO) -> None:
    """Save an opened PDF with its encryption and metadata, and with its image streams byte for byte."""
    may_compress = not _has_recompressible_image(pdf)
    # PDF/A-1 and PDF/X-1a forbid object streams. They are PDF 1.4 or earlier, and declare themselves in the metadata.
    has_metadata = Name.Metadata in pdf.Root or "/GTS_PDFXVersion" in _list_info_keys(pdf)
    may_pack = may_compress and (pdf.pdf_version >= "1.5" or not has_metadata)
    pdf.save(
        file,
        compress_streams=may_compress,
        object_stream_mode=pikepdf.ObjectStreamMode.generate if may_pack else pikepdf.ObjectStreamMode.preserve,
        encryption=pdf.is_encrypted,
        deterministic_id=not pdf.is_encrypted,
        fix_metadata_version=False,
    )


def _list_info_keys(pdf: pikepdf.Pdf) -> set[str]:
    info = pdf.trailer.get(Name.Info)
    return set(info.keys()) if isinstance(info, Dictionary) else set()


def _has_recompressible_image(pdf: pikepdf.Pdf) -> bool:
    """Whether `compress_streams` would rewrite an image: one that is neither plain Flate nor in an image codec."""
    for item in pdf.objects:
        if isinstance(item, pikepdf.Stream) and item.get(Name.Subtype) == Name.Image:
            filters = item.get(Name.Filter)
            names = list(map(str, filters if isinstance(filters, pikepdf.Array) else [filters]))
            if filters != Name.FlateDecode and _IMAGE_CODECS.isdisjoint(names):
                return True
    return False


def make_compressed_stream(pdf: pikepdf.Pdf, data: bytes, **entries: Any) -> pikepdf.Stream:
    return pdf.make_stream(zlib.compress(data, 9), Filter=Name.FlateDecode, **entries)


class CombinedPdf(contextlib.ExitStack):
    """A new PDF of images and of other PDFs' pages. Its image data waits on disk, so memory does not grow with it."""

    def __init__(self) -> None:
        super().__init__()
        self.pdf = self.enter_context(pikepdf.new())
        self._buffered_bytes = 0
        self._spool_directory: Path | None = None
        self._spooled_objects: dict[str, Any] = {}  # in qpdf's JSON format
        self._encryption: pikepdf.Encryption | None = None
        self._version = "1.5"

    def add_image_page(self, image: PdfImage, size: tuple[float, float]) -> pikepdf.Page:
        """Append a page that `image` fills. `size` is in points."""
        scale = min(_MAX_PAGE_SIDE / max(size), 1)
        width, height = (round(side * scale, 3) for side in size)
        stream = self.pdf.make_stream(image.data, Type=Name.XObject, Subtype=Name.Image, **image.entries)
        self._spool_stream(stream)
        content = f"q {width} 0 0 {height} 0 0 cm {_ORIENTATION_MATRICES[image.orientation]} cm /Image Do Q"
        page = Dictionary(
            Type=Name.Page,
            MediaBox=[0, 0, width, height],
            Resources=Dictionary(XObject=Dictionary(Image=stream)),
            Contents=self.pdf.make_stream(content.encode()),
        )
        self.pdf.pages.append(pikepdf.Page(self.pdf.make_indirect(page)))
        return self.pdf.pages[-1]

    def add_pdf_pages(self, source: pikepdf.Pdf, indices: Sequence[int], password: str | None) -> None:
        """Append pages of `source`, with their links, form fields and bookmarks, and adopt its encryption."""
        if len(indices) < len(source.pages):
            for index in indices:  # shared resources would bring along the images of the other pages
                source.pages[index].remove_unreferenced_resources()
        else:
            self._copy_attachments(source)
        first_index = len(self.pdf.pages)
        self.pdf.add_pages_from(source, indices)
        for page in self.pdf.pages[first_index:]:
            for stream in page.get_images().values():
                self._spool_stream(stream)
        self._version = max(self._version, source.pdf_version)
        if source.is_encrypted:
            self._adopt_encryption(source, password)

    def save(self, file: BinaryIO) -> None:
        if self._spooled_objects:
            update = {"qpdf": [{"jsonversion": 2}, self._spooled_objects]}
            self.pdf.update_from_qpdf_json(io.BytesIO(json.dumps(update).encode()))
        self.pdf.save(
            file,
            min_version=self._version,
            object_stream_mode=pikepdf.ObjectStreamMode.generate,
            encryption=self._encryption,
            deterministic_id=self._encryption is None,
        )

    def _spool_stream(self, stream: pikepdf.Object) -> None:
        """Move a stream's data to a file. qpdf reads a `datafile` only as it saves."""
        data = stream.read_raw_bytes()
        if not data or self._buffered_bytes + len(data) <= MAX_BUFFERED_BYTES:
            self._buffered_bytes += len(data)
            return
        if self._spool_directory is None:
            self._spool_directory = Path(self.enter_context(tempfile.TemporaryDirectory()))
        number, generation = stream.objgen
        path = self._spool_directory / str(number)
        path.write_bytes(data)
        description = {"dict": json.loads(stream.stream_dict.to_json()), "datafile": str(path)}
        self._spooled_objects[f"obj:{number} {generation} R"] = {"stream": description}
        stream.write(b"")

    def _copy_attachments(self, source: pikepdf.Pdf) -> None:
        for name, attachment in source.attachments.items():
            unique_name = name
            while unique_name in self.pdf.attachments:
                unique_name = f"_{unique_name}"
            self.pdf.attachments[unique_name] = pikepdf.AttachedFileSpec(
                self.pdf,
                attachment.get_file().read_bytes(),
                description=attachment.description,
                filename=attachment.filename,
            )

    def _adopt_encryption(self, source: pikepdf.Pdf, password: str | None) -> None:
        """Require any password that a source requires, and allow only what every source allows."""
        earlier = self._encryption or pikepdf.Encryption(allow=source.allow)
        needs_password = not (source.user_password_matched and not source.encryption.user_password)
        self._encryption = pikepdf.Encryption(
            user=(password or "") if needs_password else earlier.user,
            owner=secrets.token_hex(),
            allow=pikepdf.Permissions(*map(min, earlier.allow, source.allow)),
        )
