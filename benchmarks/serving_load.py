"""What the serving benchmarks share: starting a server, and clients light enough to share its cores."""

import asyncio
import base64
import json
import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import uvloop

SERVE = (sys.executable, "-m", "ppocr", "serve")
_LENGTH = re.compile(rb"content-length: (\d+)")


class RunningServer(NamedTuple):
    port: int
    pid: int
    seconds_to_ready: float


class Response(NamedTuple):
    status: int
    body: bytes
    seconds: float


@contextmanager
def start_server(*command: str) -> Iterator[RunningServer]:
    """Both servers load their model before they listen."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    start_time = time.perf_counter()
    with subprocess.Popen([*command, "--port", str(port)], stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.01)
            else:
                sys.exit(f"this command failed: {' '.join(command)}")
            yield RunningServer(port, process.pid, time.perf_counter() - start_time)
        finally:
            process.terminate()


def build_post(path: str, content_type: str, body: bytes) -> bytes:
    headers = f"Host: localhost\r\nContent-Type: {content_type}\r\nContent-Length: {len(body)}\r\n"
    return f"POST {path} HTTP/1.1\r\n{headers}\r\n".encode() + body


def build_hub_request(images: Sequence[bytes], module: str = "ocr_rec") -> bytes:
    body = json.dumps({"images": [base64.b64encode(image).decode() for image in images]})
    return build_post(f"/predict/{module}", "application/json", body.encode())


def check_hub_response(reply: Response, image: object) -> None:
    assert b'"000"' in reply.body, (image, reply)


def build_read_request(images: Sequence[bytes], **fields: object) -> bytes:
    head = b'--between-parts\r\nContent-Disposition: form-data; name="files"; filename="line"\r\n\r\n'
    field = '--between-parts\r\nContent-Disposition: form-data; name="{}"\r\n\r\n{}\r\n'
    parts = [head + image + b"\r\n" for image in images] + [field.format(*f).encode() for f in fields.items()]
    body = b"".join(parts) + b"--between-parts--\r\n"
    return build_post("/v1/read", "multipart/form-data; boundary=between-parts", body)


def send_requests[T](
    port: int, requests: Iterable[tuple[bytes, T]], clients: int, on_reply: Callable[[Response, T], object]
) -> None:
    """Each client keeps one connection, and sends its next request when the last has its response."""
    remaining = iter(requests)

    async def run_client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for request, context in remaining:
            start_time = time.perf_counter()
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(_LENGTH.findall(head)[0]))
            on_reply(Response(int(head[9:12]), body, time.perf_counter() - start_time), context)
        writer.close()

    async def run_clients() -> None:
        await asyncio.gather(*(run_client() for _ in range(clients)))

    uvloop.run(run_clients())
