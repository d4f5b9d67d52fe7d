"""Reading text files in the encodings and line endings that users' editors produce."""

import logging
import re
from collections import Counter
from pathlib import Path

from ppocr.errors import InputError

log = logging.getLogger(__name__)

_PRIVATE_USE = re.compile("[\ue000-\uf8ff]")
# Of the non-ASCII characters: beyond either fraction, text that decodes as GBK is in another encoding.
_MAX_RARE_FRACTION = 0.5
_MAX_PRIVATE_USE_FRACTION = 0.05
_GB2312_FOREIGN_ROWS = range(0xA4, 0xAA)  # kana, Greek, Cyrillic, phonetic symbols and box drawing


def read_text(path: Path, encoding: str | None = None, advice: str = "save it as UTF-8") -> str:
    """Return the text of the file `path`, with LF line endings.

    Args:
        path: The file to read.
        encoding: Its encoding. UTF-8, GBK and UTF-16 with a byte-order mark are detected.
        advice: The end of the error message for a file that cannot be decoded.
    """
    try:
        data = path.read_bytes()
        text = data.decode(encoding).removeprefix("\ufeff") if encoding else _decode_unlabelled(data, path, advice)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (UnicodeError, LookupError) as error:
        raise InputError(f"{path}: {error}; {advice}") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decode_unlabelled(data: bytes, path: Path, advice: str) -> str:
    from bs4 import UnicodeDammit

    detected = UnicodeDammit(data, user_encodings=["utf-8", "gb18030"])
    text = detected.unicode_markup or ""
    is_supported = (detected.original_encoding or "").startswith(("utf", "gb18030"))
    if data and (not is_supported or detected.contains_replacement_characters or "\0" in text):
        raise InputError(f"{path}: not UTF-8, GBK or UTF-16 text; {advice}")
    if detected.original_encoding == "gb18030":
        if examples := _find_mojibake(text):
            raise InputError(
                f"{path}: not UTF-8, and as GBK it holds mostly rare characters, such as {examples!r}, "
                f"so it may be Big5 or Latin-1; {advice}"
            )
        log.info("%s: read as GBK; if it is not, %s", path, advice)
    return text


def _find_mojibake(text: str) -> str:
    """Return a few rare characters of `text` if it was wrongly decoded as GBK, or "" if it is plausible Chinese."""
    counts = Counter(re.sub("[\0-\x7f]+", "", text))
    rare_characters = "".join(character for character in counts if not _is_common(character))
    rare_count = sum(counts[character] for character in rare_characters)
    private_use_count = sum(counts[character] for character in _PRIVATE_USE.findall(rare_characters))
    total = counts.total()
    if rare_count > _MAX_RARE_FRACTION * total or private_use_count > _MAX_PRIVATE_USE_FRACTION * total:
        return rare_characters[:6]
    return ""


def _is_common(character: str) -> bool:
    """Whether `character` is a Chinese character or a punctuation mark of GB 2312."""
    if character in "·—\xa0":
        return True
    code = character.encode("gb2312", "ignore")
    return bool(code) and code[0] not in _GB2312_FOREIGN_ROWS
