"""Prometheus metrics."""

from collections.abc import Iterable

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

REQUEST_COUNT = Counter("ppocr_requests", "POST requests by status; 499 if the client disconnected", ["api", "status"])
REQUEST_SECONDS = Histogram(
    "ppocr_request_seconds",
    "Time from a request's headers to its response",
    ["api"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60),
)
QUEUED_REQUESTS = Gauge(
    "ppocr_queued_requests", "Requests waiting or in progress, by queue", ["lane"], multiprocess_mode="livesum"
)
BUFFERED_BYTES = Gauge("ppocr_held_bytes", "Bytes of buffered request bodies", multiprocess_mode="livesum")
_IMAGE_COUNT = Counter("ppocr_images", "Images and pages, by outcome", ["outcome"])
_READ_COUNT = _IMAGE_COUNT.labels("read")
_REJECTED_COUNT = _IMAGE_COUNT.labels("refused")


def count_images(results: Iterable[object]) -> None:
    for result in results:
        counter = _REJECTED_COUNT if isinstance(result, Exception) else _READ_COUNT
        counter.inc()


def render_metrics(worker_count: int) -> bytes:
    """Return the metrics in Prometheus's text format, summed over the worker processes."""
    if worker_count == 1:
        return generate_latest(REGISTRY)
    registry = CollectorRegistry()
    MultiProcessCollector(registry)
    return generate_latest(registry)
