"""Reads the samples through the installed command and its server. It needs only the standard library."""

import base64
import http.client
import json
import socket
import subprocess
import sys
import time
from pathlib import Path

SAMPLES = Path(__file__).parent.parent / "dataset/samples"
PPOCR = Path(sys.executable).with_name("ppocr")


def post_when_ready(server: subprocess.Popen, port: int, body: dict) -> dict:
    while server.poll() is None:
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        try:
            connection.request("POST", "/predict/ocr_rec", json.dumps(body), {"Content-Type": "application/json"})
            return json.load(connection.getresponse())
        except ConnectionRefusedError:
            time.sleep(0.2)
    sys.exit("the server did not start")


labels = dict(row.split("\t") for row in (SAMPLES / "labels.txt").read_text("utf-8").splitlines())
rows = subprocess.check_output([PPOCR, "predict", *labels], cwd=SAMPLES, encoding="utf-8").splitlines()
assert dict(row.split("\t")[:2] for row in rows) == labels, rows

with socket.create_server(("127.0.0.1", 0)) as free:
    port = free.getsockname()[1]
with subprocess.Popen([PPOCR, "serve", "--port", str(port), "--threads", "1"]) as server:
    try:
        images = [base64.b64encode((SAMPLES / name).read_bytes()).decode() for name in labels]
        response = post_when_ready(server, port, {"images": images})
    finally:
        server.terminate()
assert [line["text"] for line in response["results"][0]] == list(labels.values()), response
print(f"read and served on Python {sys.version.split()[0]}")
