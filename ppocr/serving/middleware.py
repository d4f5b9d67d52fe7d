"""The checks on every POST before it is parsed: the API key, and the limits on its body."""

import asyncio
import base64
import contextlib
import hmac
import time
from collections import deque
from collections.abc import AsyncIterator, Callable

import anyio
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ppocr.serving import metrics
from ppocr.serving.errors import ServerBusyError
from ppocr.serving.protocol import Protocol
from ppocr.serving.settings import MEGABYTE, Limits

_MAX_BUFFERED_BODIES = 4  # of the maximum size
_SMALL_BODY_BYTES = 256 * 1024  # always accepted, so that stalled uploads cannot block a line crop
_STATUS_CLIENT_DISCONNECTED = 499


def _parse_api_key(authorization: str) -> bytes:
    """Return the bearer token, or the basic authentication password, which an unmodified client can put in its URL."""
    scheme, _, value = authorization.partition(" ")
    with contextlib.suppress(ValueError):
        if scheme.lower() == "basic":
            return base64.b64decode(value).partition(b":")[2]
    return value.encode("latin-1")


class RequestLimitMiddleware:
    """Buffers a request's whole body before the application sees it, and cancels it if the client disconnects."""

    def __init__(self, app: ASGIApp, limits: Limits, api_key: str, find_protocol: Callable[[Scope], Protocol]) -> None:
        self._app = app
        self._limits = limits
        self._api_key = api_key.encode()
        self._find_protocol = find_protocol
        self._max_body_bytes = limits.max_body_mb * MEGABYTE
        self._buffered_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            return await self._app(scope, receive, send)
        protocol = self._find_protocol(scope)
        start_time = time.perf_counter()
        status = _STATUS_CLIENT_DISCONNECTED

        async def send_and_record_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            self._check_headers(Headers(scope=scope))
            async with self._buffer_body(receive) as messages:
                await self._call_app(scope, messages, receive, send_and_record_status)
        except HTTPException as error:
            await protocol.format_error(error)(scope, receive, send_and_record_status)
        except ClientDisconnect:
            pass
        except Exception:
            status = 500
            raise
        finally:
            metrics.REQUEST_COUNT.labels(protocol.name, status).inc()
            metrics.REQUEST_SECONDS.labels(protocol.name).observe(time.perf_counter() - start_time)
        return None

    def _check_headers(self, headers: Headers) -> None:
        if self._api_key and not hmac.compare_digest(_parse_api_key(headers.get("authorization", "")), self._api_key):
            raise HTTPException(401, "send the API key as 'Authorization: Bearer KEY'", {"WWW-Authenticate": "Bearer"})
        content_length = int(headers.get("content-length", 0))
        self._check_size(content_length, pending_bytes=content_length)

    def _check_size(self, body_bytes: int, pending_bytes: int = 0) -> None:
        """`pending_bytes` is the part of the body that is not buffered yet."""
        if body_bytes > self._max_body_bytes:
            raise HTTPException(413, f"the request's body is over the limit of {self._limits.max_body_mb} MB")
        is_buffer_full = self._buffered_bytes + pending_bytes > _MAX_BUFFERED_BODIES * self._max_body_bytes
        if is_buffer_full and body_bytes > _SMALL_BODY_BYTES:
            raise ServerBusyError("too many large uploads are buffered")

    def _add_buffered_bytes(self, byte_count: int) -> None:
        self._buffered_bytes += byte_count
        metrics.BUFFERED_BYTES.set(self._buffered_bytes)

    @contextlib.asynccontextmanager
    async def _buffer_body(self, receive: Receive) -> AsyncIterator[deque[Message]]:
        """Yield the body's messages. Their bytes count as buffered until the block exits."""
        messages: deque[Message] = deque()
        body_bytes = 0
        timeout = self._limits.upload_timeout
        try:
            try:
                async with asyncio.timeout(timeout):
                    while not messages or messages[-1].get("more_body"):
                        messages.append(await receive())
                        if messages[-1]["type"] == "http.disconnect":
                            raise ClientDisconnect
                        chunk_bytes = len(messages[-1]["body"])
                        body_bytes += chunk_bytes
                        self._add_buffered_bytes(chunk_bytes)
                        self._check_size(body_bytes)
            except TimeoutError:
                raise HTTPException(408, f"the body took over {timeout:g} s", {"Connection": "close"}) from None
            yield messages
        finally:
            self._add_buffered_bytes(-body_bytes)
            messages.clear()

    async def _call_app(self, scope: Scope, messages: deque[Message], receive: Receive, send: Send) -> None:
        async def replay_message() -> Message:
            return messages.popleft() if messages else await asyncio.Future()  # a disconnect cancels this wait

        async def cancel_on_disconnect() -> None:
            await receive()  # after the body, the only possible message is a disconnect
            cancel_scope.cancel()

        with anyio.CancelScope() as cancel_scope:
            watcher = asyncio.create_task(cancel_on_disconnect())
            try:
                await self._app(scope, replay_message, send)
            finally:
                watcher.cancel()
