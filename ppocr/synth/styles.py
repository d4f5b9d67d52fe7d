"""Where a line is found decides how it looks. Each number is the probability of an effect unless it says otherwise."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Style:
    faces: dict[str, float]  # the fraction of each kind of face
    margin: float  # the usual margin, as a fraction of the text's height
    tilt: float  # the spread of rotation, slant and perspective; 1 is a hand-held photo
    heights: tuple[float, float]  # the range of a small crop's height, in pixels
    small: float = 0
    vertical: float = 0
    curve: float = 0
    wobble: float = 0
    clipped: float = 0
    board: float = 0
    patchy: float = 0
    watermark: float = 0
    slats: float = 0
    unsteady: float = 0
    two_sizes: float = 0
    glow: float = 0
    neighbors: float = 0
    rule: float = 0
    outline: float = 0
    shadow: float = 0
    texture: float = 0
    lighting: float = 0
    worn: float = 0
    occluded: float = 0
    blur: float = 0
    noise: float = 0
    light_text: float = 0


STYLES = {
    # Photographs of signs and packets.
    "scene": Style(
        {"any": 0.62, "plain": 0.38},
        margin=0.13,
        tilt=1,
        heights=(9, 30),
        small=0.5,
        vertical=0.04,
        curve=0.13,
        wobble=0.25,
        clipped=0.15,
        board=0.2,
        patchy=0.04,
        slats=0.1,
        unsteady=0.03,
        two_sizes=0.04,
        glow=0.05,
        neighbors=0.33,
        rule=0.12,
        outline=0.16,
        shadow=0.2,
        texture=0.35,
        lighting=0.5,
        worn=0.05,
        occluded=0.12,
        blur=0.55,
        noise=0.6,
        light_text=0.5,
    ),
    # Text laid over images, as in advertisements.
    "graphic": Style(
        {"any": 0.4, "plain": 0.55, "screen": 0.05},
        margin=0.05,
        tilt=0.25,
        heights=(8, 26),
        small=0.55,
        vertical=0.06,
        curve=0.02,
        wobble=0.3,
        clipped=0.35,
        board=0.04,
        patchy=0.09,
        watermark=0.09,
        unsteady=0.025,
        two_sizes=0.03,
        neighbors=0.1,
        rule=0.06,
        outline=0.22,
        shadow=0.1,
        texture=0.4,
        lighting=0.15,
        worn=0.01,
        occluded=0.06,
        blur=0.15,
        noise=0.2,
        light_text=0.45,
    ),
    # Scans of pages, forms and receipts.
    "print": Style(
        {"any": 0.27, "plain": 0.45, "monospace": 0.2, "screen": 0.08},
        margin=0.11,
        tilt=0.12,
        heights=(12, 30),
        small=0.35,
        vertical=0.04,
        wobble=0.3,
        clipped=0.1,
        unsteady=0.02,
        two_sizes=0.035,
        neighbors=0.12,
        rule=0.12,
        texture=0.05,
        lighting=0.2,
        worn=0.35,
        occluded=0.03,
        blur=0.2,
        noise=0.4,
        light_text=0.06,
    ),
    # Notes and filled-in forms, often on ruled paper.
    "handwriting": Style(
        {"hand": 1},
        margin=0.1,
        tilt=0.35,
        heights=(16, 32),
        small=0.4,
        wobble=0.9,
        unsteady=1,
        neighbors=0.12,
        rule=0.5,
        texture=0.03,
        lighting=0.3,
        blur=0.2,
        noise=0.4,
        light_text=0.05,
    ),
}
