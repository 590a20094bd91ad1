"""Sends spans to an OTLP collector, without any exception's words."""

import os
from collections.abc import Sequence

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import Event, ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExportResult
from opentelemetry.trace import Status, Tracer

from onrecord.extras import release


def new_tracer() -> Tracer:
    """Its provider is never made the global one: other libraries' spans hold URLs and prompts."""
    named = os.environ.get("OTEL_SERVICE_NAME") or "service.name" in os.environ.get(
        "OTEL_RESOURCE_ATTRIBUTES", ""
    )
    resource = Resource.create({} if named else {"service.name": "onrecord"})
    provider = TracerProvider(resource=resource)
    provider.add_span_processor(BatchSpanProcessor(_DiscreetExporter()))
    return provider.get_tracer("onrecord", release())


class _DiscreetExporter(OTLPSpanExporter):
    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        return super().export([_without_messages(span) for span in spans])


def _without_messages(span: ReadableSpan) -> ReadableSpan:
    """Temporal's interceptor records each exception's message, which may quote the evidence."""
    events = [
        Event(event.name, {"exception.type": kind}, event.timestamp)
        for event in span.events
        if (kind := (event.attributes or {}).get("exception.type"))
    ]
    return ReadableSpan(
        name=span.name,
        context=span.context,
        parent=span.parent,
        resource=span.resource,
        attributes=span.attributes,
        events=events,
        links=span.links,
        kind=span.kind,
        status=Status(span.status.status_code),
        start_time=span.start_time,
        end_time=span.end_time,
        instrumentation_scope=span.instrumentation_scope,
    )
