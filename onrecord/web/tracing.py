"""One span for each request, with nothing in it that the caller wrote but a trace's id."""

from collections.abc import Iterator
from contextlib import contextmanager

from opentelemetry.trace import SpanKind, StatusCode, get_current_span
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from starlette.datastructures import Headers

from onrecord.workers import traces


@contextmanager
def request_span(headers: Headers) -> Iterator[None]:
    if (tracer := traces.tracer()) is None:
        yield
        return
    # Not `tracestate` or baggage: they are free text, and would reach Temporal unencrypted.
    parent = TraceContextTextMapPropagator().extract(
        {"traceparent": headers.get("traceparent", "")}
    )
    with tracer.start_as_current_span("HTTP", parent, SpanKind.SERVER):
        yield


def describe(method: str, route: str, status: int) -> None:
    """Only once a request has been answered is its route known."""
    span = get_current_span()
    span.update_name(f"{method} {route}")
    span.set_attributes(
        {"http.request.method": method, "http.route": route, "http.response.status_code": status}
    )
    if status >= 500:
        span.set_status(StatusCode.ERROR)
