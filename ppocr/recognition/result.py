"""The public result of reading a crop."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from ppocr.imaging.orientation import locate_span
from ppocr.recognition.prediction import LinePrediction


class Character(NamedTuple):
    """`box` is left, top, right and bottom, in the original image's pixels."""

    text: str
    score: float
    box: tuple[int, int, int, int]


@dataclass(frozen=True)
class Result(LinePrediction):
    """A prediction together with the (height, width) of its image, which locates its characters in pixels."""

    image_size: tuple[int, int] = field(default=(0, 0), repr=False, compare=False)

    @classmethod
    def from_prediction(cls, prediction: LinePrediction, image_shape: tuple[int, ...]) -> Self:
        return cls(**vars(prediction), image_size=(image_shape[0], image_shape[1]))

    @property
    def characters(self) -> list[Character]:
        """Each character with its score and box. The list is empty if the alignment is unknown."""
        return [
            Character(text, score, locate_span(start, end, self.angle, *self.image_size))
            for text, (score, start, end) in zip(self.text, self.alignment.tolist(), strict=False)
        ]

    def to_dict(self, characters: bool = False) -> dict[str, Any]:
        """The fields of a JSON record."""
        record: dict[str, Any] = {"text": self.text, "confidence": round(self.confidence, 4), "angle": self.angle}
        if characters:
            record["characters"] = [
                {"text": text, "score": round(score, 4), "box": list(box)} for text, score, box in self.characters
            ]
        if self.alternatives:
            record["alternatives"] = [
                {"text": text, "confidence": round(confidence, 4)} for text, confidence in self.alternatives
            ]
        return record
