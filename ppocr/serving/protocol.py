"""The extension point for another product's HTTP protocol."""

from collections.abc import Callable
from typing import NamedTuple

from fastapi import APIRouter, Response
from starlette.exceptions import HTTPException


class Protocol(NamedTuple):
    """Routes that the server offers beside its own API.

    Attributes:
        name: The value of the `api` label in the request metrics.
        path_prefix: The prefix of every route's path.
        router: The routes. Each endpoint takes only the `Request` and returns a `Response`.
        format_error: Converts an error raised for one of these paths to the protocol's response.
    """

    name: str
    path_prefix: str
    router: APIRouter
    format_error: Callable[[HTTPException], Response]
