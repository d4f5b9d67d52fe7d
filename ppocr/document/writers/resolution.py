"""The physical size of an image file's pages."""

from ppocr.imaging.decode import Frames, get_exif_orientation

_DEFAULT_DPI = 150
_MIN_DPI, _MAX_DPI = 90, 2400  # cameras write 72, whatever they photographed
_MIN_TIFF_DPI = 30  # a TIFF comes from a scanner or a fax
_MIN_TRANSPOSING_ORIENTATION = 5


def read_stated_size(frames: Frames, index: int) -> tuple[float, float] | None:
    """Return a page's displayed width and height in inches, if its file states a plausible resolution."""
    frame = frames.open_frame(index)
    is_tiff = frame.format == "TIFF"
    try:
        x_dpi, y_dpi = map(float, frame.info["dpi"])
    except (KeyError, TypeError, ValueError):
        return None
    if not all((_MIN_TIFF_DPI if is_tiff else _MIN_DPI) <= dpi <= _MAX_DPI for dpi in (x_dpi, y_dpi)):
        return None
    width, height = frame.size
    if get_exif_orientation(frame) < _MIN_TRANSPOSING_ORIENTATION:
        return width / x_dpi, height / y_dpi
    # Pillow gives the size of a TIFF after rotation, and of other formats before it.
    return (width / y_dpi, height / x_dpi) if is_tiff else (height / y_dpi, width / x_dpi)


def compute_page_size(frames: Frames, index: int, pixel_size: tuple[int, int]) -> tuple[float, float]:
    """Return a page's displayed width and height in points. `pixel_size` is that of the decoded page."""
    width, height = read_stated_size(frames, index) or (pixel_size[0] / _DEFAULT_DPI, pixel_size[1] / _DEFAULT_DPI)
    return 72 * width, 72 * height
