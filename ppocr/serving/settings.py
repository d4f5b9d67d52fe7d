"""The server's settings. They reach each worker process as JSON."""

from typing import Any

from ppocr.config.validation import Settings

KEY_VARIABLE = "PPOCR_API_KEY"
MEGABYTE = 2**20
EXPENSIVE_QUEUE_CAPACITY = 16  # requests, in each single-threaded queue for expensive work


class Limits(Settings):
    """What one worker process accepts. The defaults admit a 50-megapixel phone photo, in base64 too."""

    max_body_mb: int = 64
    max_images: int = 256
    max_pixels: int = 64_000_000
    max_queue: int = 256
    upload_timeout: float = 60


class ServerSettings(Settings):
    model: dict[str, Any]  # the arguments of `Recognizer`, except `threads`
    detector: str | None = None
    threads: int  # in each worker process
    workers: int
    limits: Limits
