"""The dictionary: which class stands for which character."""

import string
from collections.abc import Iterable
from pathlib import Path
from typing import Self

import numpy as np

from ppocr.errors import InputError
from ppocr.textfile import read_text

BLANK = 0
# PaddleOCR's values of `character_type` that need no dictionary file.
ALPHABETS = {"en": string.digits + string.ascii_lowercase, "EN_symbol": string.printable[:94]}


def is_han(character: str) -> bool:
    return "\u3400" <= character <= "\u9fff" or "\U00020000" <= character <= "\U000323af"


def is_wide(character: str) -> bool:
    """Whether it takes a square, as Han characters and their punctuation do."""
    return character >= "\u2e80"


def count_letter_widths(text: str) -> int:
    """The width of a text, in which a wide character counts as two letters."""
    return len(text) + sum(map(is_wide, text))


def is_in_gb2312(character: str) -> bool:
    """Among Han characters, these are the common simplified ones."""
    return bool(character.encode("gb2312", "ignore"))


def mask_han_classes(characters: Iterable[str]) -> np.ndarray:
    """Which classes of a dictionary are Han characters."""
    return np.array([False, *map(is_han, characters)])


class Charset:
    """Class 0 is the CTC blank; class i is `characters[i - 1]`."""

    def __init__(self, characters: Iterable[str]) -> None:
        self.characters = tuple(characters)
        self.symbols = ("", *self.characters)
        self.index = {character: class_index for class_index, character in enumerate(self.characters, 1)}

    @classmethod
    def from_file(cls, path: Path, use_space_char: bool = True) -> Self:
        """Read a PaddleOCR dictionary: one character a line, with the space appended unless it is listed."""
        lines: dict[str, int] = {}
        for number, line in enumerate(read_text(path).split("\n"), 1):
            entry = line.strip(" \t") or line[:1]
            if len(entry) > 1:
                raise InputError(f"{path}:{number}: a dictionary line holds one character, not {entry[:20]!r}")
            if entry in lines:
                raise InputError(f"{path}:{number}: {entry!r} is already on line {lines[entry]}")
            if entry:
                lines[entry] = number
        if not lines:
            raise InputError(f"{path}: the dictionary is empty")
        return cls(lines).with_characters(" " if use_space_char else "")

    def __len__(self) -> int:
        """The number of classes, the blank included."""
        return len(self.symbols)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Charset) and self.characters == other.characters

    def __hash__(self) -> int:
        return hash(self.characters)

    def find_unknown(self, text: Iterable[str]) -> list[str]:
        """The characters of `text` that have no class, each once, in order."""
        return [character for character in dict.fromkeys(text) if character not in self.index]

    def with_characters(self, text: Iterable[str]) -> Self:
        """This dictionary with the unknown characters of `text` appended."""
        return type(self)([*self.characters, *self.find_unknown(text)])

    def encode(self, text: str) -> list[int]:
        return [self.index[character] for character in text]

    def decode(self, classes: Iterable[int]) -> str:
        return "".join(self.symbols[class_index] for class_index in classes)

    def save(self, path: Path) -> None:
        path.write_text("".join(f"{character}\n" for character in self.characters), "utf-8", newline="\n")
