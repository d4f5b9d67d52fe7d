"""A PP-OCR model behind the least possible single-threaded server: no framework, checks or queue.

A DIRECTORY with det/ and rec/ reads whole images. Any other is a recognizer's.
"""

import base64
import json
from pathlib import Path

import click
import cv2
import numpy as np
import uvicorn
from page_peers import load_ppocr
from peers import load_peer
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send


@click.command()
@click.argument("directory", type=click.Path(exists=True, path_type=Path))
@click.option("--port", default=8867)
@click.option("--threads", default=1, help="ONNX Runtime's, within one line.")
def main(directory: Path, port: int, threads: int) -> None:
    cv2.setNumThreads(0)
    reads_pages = (directory / "det").is_dir()
    read = load_ppocr(directory) if reads_pages else load_peer(directory, threads=threads)

    def read_file(file: bytes) -> object:
        prediction = read(cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR))
        return (
            [{"text": text, "text_region": box.tolist()} for text, box in prediction]
            if reads_pages
            else {"text": prediction}
        )

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        results = [
            read_file(base64.b64decode(file)) for file in json.loads(await Request(scope, receive).body())["images"]
        ]
        await JSONResponse({"msg": "", "results": results if reads_pages else [results], "status": "000"})(
            scope, receive, send
        )

    uvicorn.run(app, port=port, lifespan="off", access_log=False)


if __name__ == "__main__":
    main()
