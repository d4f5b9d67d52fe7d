"""`ppocr serve`."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ppocr.cli.model_options import add_model_options
from ppocr.cli.page_options import detector_option
from ppocr.compat.hub_config import read_hub_config
from ppocr.runtime.cpu import count_usable_cores
from ppocr.serving.settings import Limits, ServerSettings

_THREADS_PER_WORKER = 2  # more would mostly wait for Python's interpreter lock


def _load_config_defaults(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path:
        context.default_map = read_hub_config(path)


def _create_limit_option(name: str, value_type: click.ParamType, help_text: str) -> Callable[[Any], Any]:
    default = Limits.model_fields[name].default
    return click.option(f"--{name.replace('_', '-')}", type=value_type, default=default, metavar="N", help=help_text)


def create_application() -> Any:
    """Uvicorn calls this in each worker process."""
    from ppocr.compat import hubserving
    from ppocr.serving.server import create_worker_app

    return create_worker_app([hubserving.PROTOCOL])


@click.command(context_settings={"show_default": True})
@click.option("--host", default="127.0.0.1", help="0.0.0.0 listens on every interface.")
@click.option("--port", type=click.IntRange(0, 65535), default=8868, envvar="PPOCR_PORT", show_envvar=True, metavar="N")
@click.option(
    "-c",
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    is_eager=True,
    expose_value=False,
    callback=_load_config_defaults,
    help="A hubserving config.json. Flags override it.",
)
@add_model_options
@detector_option
@click.option(
    "--workers",
    type=click.IntRange(1),
    metavar="N",
    help="Processes that share the threads.  [default: half the threads]",
)
@_create_limit_option("max_body_mb", click.IntRange(1), "The size of a request.")
@_create_limit_option("max_images", click.IntRange(1, 1000), "Images or pages in a request.")
@_create_limit_option("max_pixels", click.IntRange(1, 64_000_000), "Pixels in an image.")
@_create_limit_option("max_queue", click.IntRange(1), "Queued requests per worker; more get 503.")
@_create_limit_option("upload_timeout", click.FloatRange(0, min_open=True), "Seconds for a request's body to arrive.")
@click.option("--access-log", is_flag=True, help="Log every request.")
def command(
    host: str,
    port: int,
    workers: int | None,
    access_log: bool,
    detector: str | None,
    model_settings: dict[str, Any],
    **limits: Any,
) -> None:
    """Serve a web page, a REST API and hubserving's protocol. Set PPOCR_API_KEY to require a key."""
    from ppocr.runtime.graph_choice import choose_graph
    from ppocr.runtime.model_directory import find_model
    from ppocr.serving.server import run_server

    threads = model_settings.pop("threads") or count_usable_cores()
    choices = {name: model_settings[name] for name in ("backend", "precision", "use_gpu")}
    model_settings["use_gpu"] = on_gpu = choose_graph(find_model(model_settings["model"]), **choices).on_gpu
    workers = workers or (1 if on_gpu else math.ceil(threads / _THREADS_PER_WORKER))
    settings = ServerSettings(
        model=model_settings,
        detector=detector,
        threads=math.ceil(threads / workers),
        workers=workers,
        limits=Limits(**limits),
    )
    run_server(create_application, settings, host, port, access_log)
