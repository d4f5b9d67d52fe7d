"""The ASGI application: its routes, and the format of its errors."""

import os
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException
from starlette.routing import Route
from starlette.types import Scope

from ppocr import Recognizer
from ppocr.errors import InputError
from ppocr.serving import line_api, metrics, page_api, pdf_api
from ppocr.serving.forms import ErrorResponse
from ppocr.serving.line_service import LineService
from ppocr.serving.middleware import RequestLimitMiddleware
from ppocr.serving.page_service import PageService
from ppocr.serving.protocol import Protocol
from ppocr.serving.settings import KEY_VARIABLE, ServerSettings

_PAGE_DIRECTORY = Path(__file__).with_name("page")
_PAGE_HEADERS = {"Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'"}
_MAX_REPORTED_FIELD_ERRORS = 5


def _format_error(error: HTTPException) -> Response:
    return JSONResponse({"detail": error.detail}, error.status_code, error.headers)


def _to_http_error(error: Exception) -> HTTPException:
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, RequestValidationError):
        field_errors = error.errors()[:_MAX_REPORTED_FIELD_ERRORS]
        messages = [f"{'.'.join(map(str, each['loc'][1:]))}: {each['msg']}" for each in field_errors]
        return HTTPException(422, "; ".join(messages))
    return HTTPException(422, str(error))


def create_app(settings: ServerSettings, protocols: Sequence[Protocol] = ()) -> FastAPI:
    """Load the recognizer, and create an application that serves its own API and `protocols`."""
    rest_router = APIRouter()
    for router in page_api.router, pdf_api.router, line_api.router:
        rest_router.include_router(router)
    rest_api = Protocol("plain", "/", rest_router, _format_error)

    def find_protocol(scope: Scope) -> Protocol:
        return next((each for each in protocols if scope["path"].startswith(each.path_prefix)), rest_api)

    async def handle_error(request: Request, error: Exception) -> Response:
        return find_protocol(request.scope).format_error(_to_http_error(error))

    api_key = os.environ.get(KEY_VARIABLE, "")
    app = FastAPIOffline(  # its Swagger UI at /docs loads nothing from the internet
        title="ultralight-ocr",
        summary="Reads Chinese and English text and tables in images and PDFs.",
        version=version("ultralight-ocr"),
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        exception_handlers=dict.fromkeys((HTTPException, RequestValidationError, InputError), handle_error),
    )
    recognizer = Recognizer(**settings.model, threads=1)
    recognizer.recognition_model.get_predictor().get_fallback_stage()  # loaded now, not during a request
    app.state.limits = settings.limits
    app.state.line_service = line_service = LineService(settings, recognizer)
    app.state.page_service = page_service = PageService(settings, recognizer)
    app.add_middleware(RequestLimitMiddleware, settings.limits, api_key, find_protocol)

    # These Starlette routes match first, and skip FastAPI's slower request handling. The routers document them.
    for protocol in protocols:
        for route in protocol.router.routes:
            assert isinstance(route, Route)
            app.add_route(route.path, route.endpoint, list(route.methods or ()), include_in_schema=False)
    security = [Security(HTTPBearer(auto_error=False))] if api_key else []  # for the schema; the middleware checks it
    for protocol in (rest_api, *protocols):
        app.include_router(protocol.router, dependencies=security)

    @app.get("/health", tags=["operation"], summary="The process is alive")
    async def check_health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get(
        "/ready", tags=["operation"], summary="The queues have capacity", responses={503: {"model": ErrorResponse}}
    )
    async def check_readiness() -> dict[str, str]:
        line_service.queue.check_capacity()
        page_service.queue.check_capacity()
        return {"status": "ok"}

    @app.get("/metrics", tags=["operation"], summary="Metrics for Prometheus", response_class=Response)
    def get_metrics() -> Response:
        return Response(metrics.render_metrics(settings.workers), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def get_web_page() -> FileResponse:
        return FileResponse(_PAGE_DIRECTORY / "index.html", headers=_PAGE_HEADERS)

    app.mount("/page", StaticFiles(directory=_PAGE_DIRECTORY))
    return app
