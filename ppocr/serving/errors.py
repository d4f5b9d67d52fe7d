"""Errors that reject a whole request."""

from starlette.exceptions import HTTPException


class ServerBusyError(HTTPException):
    def __init__(self, reason: str) -> None:
        super().__init__(503, f"the server is busy ({reason}); try again shortly", {"Retry-After": "1"})


class TooManyImagesError(HTTPException):
    def __init__(self, limit: int) -> None:
        super().__init__(413, f"a request may hold at most {limit} images")


class TooManyPagesError(HTTPException):
    def __init__(self, limit: int) -> None:
        super().__init__(413, f"this request may have at most {limit} pages; select a range with the field 'pages'")
