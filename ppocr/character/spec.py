"""The description of a character classifier that its checkpoints and exports store."""

from ppocr.character.preprocess import CharacterResize
from ppocr.recognition.spec import TextSpec


class CharacterSpec(TextSpec, frozen=True, kw_only=True, tag="character"):
    preprocess: CharacterResize
