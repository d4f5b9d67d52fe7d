"""What a detector says of itself."""

from typing import Annotated, ClassVar

import msgspec

from ppocr.runtime.spec import Spec

_Probability = Annotated[float, msgspec.Meta(gt=0, lt=1)]


class DetectionSpec(Spec, frozen=True, kw_only=True, tag="detection"):
    ADJUSTABLE: ClassVar[tuple[str, ...]] = ("threshold", "least_score", "margin")

    threshold: _Probability  # from which a pixel belongs to a line's kernel
    least_score: _Probability  # the mean over a kernel, under which its line is dropped
    margin: Annotated[float, msgspec.Meta(ge=0, le=1)]  # around a line's foreground, in its thicknesses
