"""Running the application under Uvicorn, in one process or several."""

import functools
import gc
import os
import tempfile
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import cv2
import uvicorn
from starlette.types import ASGIApp

from ppocr import Recognizer
from ppocr.detection.loading import load_detector
from ppocr.serving.settings import ServerSettings

if TYPE_CHECKING:
    from ppocr.serving.protocol import Protocol

_SETTINGS_VARIABLE = "PPOCR_WORKER_SETTINGS"
_SHUTDOWN_TIMEOUT = 25  # seconds; Kubernetes sends SIGKILL after 30


def create_worker_app(protocols: Sequence["Protocol"]) -> ASGIApp:
    """Create a worker process's application from the settings that `run_server` put in the environment."""
    from ppocr.serving.app import create_app

    cv2.setNumThreads(0)  # images are processed in parallel instead
    app = create_app(ServerSettings.model_validate_json(os.environ[_SETTINGS_VARIABLE]), protocols)
    gc.freeze()  # full collections would traverse every imported module, which raises the tail latency
    return app


def run_server(
    app_factory: Callable[[], ASGIApp], settings: ServerSettings, host: str, port: int, access_log: bool
) -> None:
    """Serve until stopped. `app_factory` is a module-level function that calls `create_worker_app`."""
    os.environ[_SETTINGS_VARIABLE] = settings.model_dump_json()
    run_uvicorn = functools.partial(
        uvicorn.run,
        f"{app_factory.__module__}:{app_factory.__name__}",
        factory=True,
        host=host,
        port=port,
        workers=settings.workers,
        access_log=access_log,
        ws="none",
        timeout_keep_alive=75,  # longer than load balancers keep an idle connection
        timeout_graceful_shutdown=_SHUTDOWN_TIMEOUT,
    )
    if settings.workers == 1:
        return run_uvicorn()
    Recognizer(**settings.model)  # an invalid model gives one message here, not a traceback from every worker
    if settings.detector:
        load_detector(settings.detector)
    with tempfile.TemporaryDirectory(prefix="ppocr-metrics-") as metrics_directory:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics_directory
        return run_uvicorn()
