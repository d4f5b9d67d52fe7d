"""A recognizer's stored description."""

import functools
from typing import Annotated, ClassVar

import msgspec

from ppocr.imaging.preprocess import BucketedResize, PaddedResize, Preprocess, SteppedResize, VariableWidthResize
from ppocr.runtime.spec import Spec
from ppocr.text.charset import Charset
from ppocr.text.confidence import Calibration
from ppocr.text.language_model import MAX_LANGUAGE_MODEL_WEIGHT


class TextSpec(Spec, frozen=True, kw_only=True):
    """Any model that turns a crop into text. Class 0 of its output is the blank, and the rest are `characters`."""

    ADJUSTABLE: ClassVar[tuple[str, ...]] = ("calibration", "word_prior")
    READS_LINES: ClassVar[bool] = False  # whether it can read what a detector finds

    preprocess: Preprocess
    calibration: Calibration = Calibration()
    word_prior: Annotated[float, msgspec.Meta(ge=0, le=MAX_LANGUAGE_MODEL_WEIGHT)] = 0
    characters: str

    @functools.cached_property
    def charset(self) -> Charset:
        return Charset(self.characters)


class Escalation(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Which lines a model passes to the fallback stage, when it is the first stage of a cascade.

    Attributes:
        model: The embedded model that is the fallback stage by default. Training resets it to None, so that an
            untuned model never overrules a tuned one.
        threshold: A line with a lower confidence is reread.
        thorough_threshold: The same, under `DecodeOptions.thorough`.
    """

    model: str | None = None
    threshold: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.5
    thorough_threshold: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.95


class LineSpec(TextSpec, frozen=True, kw_only=True, tag="line"):
    ADJUSTABLE: ClassVar[tuple[str, ...]] = (
        *TextSpec.ADJUSTABLE,
        "blank_when_inverted",
        "test_time_augmentation",
        "escalation",
    )
    READS_LINES: ClassVar[bool] = True

    preprocess: VariableWidthResize | BucketedResize | PaddedResize | SteppedResize
    pixels_per_step: Annotated[int, msgspec.Meta(ge=1)]
    steps_lost: Annotated[int, msgspec.Meta(ge=0)] = 0  # at the two ends together, to layers without padding
    blank_when_inverted: bool = False  # it was trained to output little or no text for an upside-down line
    test_time_augmentation: bool = False  # it rereads some lines in up to three other views
    escalation: Escalation = Escalation()

    def count_steps(self, width: int) -> int:
        """The number of steps that an input of this width gives."""
        return width // self.pixels_per_step - self.steps_lost

    def compute_min_width(self, steps: int) -> int:
        """The minimum width that gives so many steps."""
        return (steps + self.steps_lost) * self.pixels_per_step
