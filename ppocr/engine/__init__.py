"""Training, checkpoints and export, for any task."""

import ppocr.modeling  # noqa: F401 (sets CPU options before Paddle loads)
