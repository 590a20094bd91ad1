"""OpenTelemetry traces, when the standard variables ask for them. Until then no SDK is loaded."""

import logging
import os
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

from onrecord import extras
from onrecord.errors import SettingsError

if TYPE_CHECKING:
    from opentelemetry.trace import Tracer
    from temporalio.client import Interceptor

logger = logging.getLogger(__name__)


def wanted(variables: Mapping[str, str]) -> bool:
    def read(name: str) -> str:
        return variables.get(f"OTEL_{name}", "").strip().lower()

    def otlp(name: str) -> str:
        return read(f"EXPORTER_OTLP_TRACES_{name}") or read(f"EXPORTER_OTLP_{name}")

    exporters = read("TRACES_EXPORTER") or ("otlp" if otlp("ENDPOINT") else "none")
    if read("SDK_DISABLED") == "true" or exporters == "none":
        return False
    if "otlp" in map(str.strip, exporters.split(",")) and otlp("PROTOCOL") in ("", "http/protobuf"):
        return True
    # These variables are often set for a whole cluster, so they must not stop a process.
    logger.warning(
        "No traces are sent. They need OTEL_TRACES_EXPORTER=otlp, "
        "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf and the collector's HTTP port."
    )
    return False


@cache
def tracer() -> "Tracer | None":
    """One for the process, since it owns an exporting thread, which is flushed at exit."""
    if not wanted(os.environ):
        return None
    try:
        extras.require("tracing")
    except SettingsError as error:
        logger.warning("No traces are sent. %s", error)
        return None
    from onrecord.workers.spans import new_tracer

    try:
        return new_tracer()
    except ValueError as error:
        logger.warning("No traces are sent, because an OTEL_* variable is wrong: %s", error)
        return None


def interceptors() -> "list[Interceptor]":
    """For a client, whose workers inherit them."""
    if (ours := tracer()) is None:
        return []
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
    from temporalio.contrib.opentelemetry import TracingInterceptor

    interceptor = TracingInterceptor(ours)
    # The default also writes the caller's baggage into history, where headers are not encrypted.
    interceptor.text_map_propagator = TraceContextTextMapPropagator()
    return [interceptor]
