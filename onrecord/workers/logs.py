"""The one logging set-up of workers and servers: text or JSON lines on standard error."""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Literal

from opentelemetry.trace import format_trace_id, get_current_span
from temporalio.exceptions import ApplicationError
from temporalio.runtime import (
    LogForwardingConfig,
    LoggingConfig,
    PrometheusConfig,
    Runtime,
    TelemetryConfig,
)
from temporalio.service import RPCError

from onrecord.errors import OnrecordError

LogFormat = Literal["text", "json"]


def start_logging(format: LogFormat, metrics: PrometheusConfig | None = None) -> None:
    """Call it before connecting to Temporal, whose runtime holds both its logs and its metrics."""
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(format))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("onrecord").setLevel(logging.INFO)
    logging.captureWarnings(True)
    forwarding = LogForwardingConfig(logging.getLogger("temporalio"), append_target_to_name=False)
    core = LoggingConfig(LoggingConfig.default.filter, forwarding)
    runtime = Runtime(telemetry=TelemetryConfig(logging=core, metrics=metrics))
    Runtime.set_default(runtime, error_if_already_set=False)


class Formatter(logging.Formatter):
    """JSON also has what a caller passed as `extra={"fields": {…}}`."""

    def __init__(self, format: LogFormat) -> None:
        super().__init__()
        self._json = format == "json"

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        error = record.exc_info[1] if record.exc_info else None
        if not self._json:
            line = f"{time} {record.levelname} {record.name}: {record.getMessage()}"
            return f"{line}\n{_discreet_traceback(error)}" if error else line
        span = get_current_span().get_span_context()
        task = getattr(record, "temporal_activity", getattr(record, "temporal_workflow", {}))
        entry = {
            "time": time,
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            "workflow": task.get("workflow_id"),
            "trace_id": format_trace_id(span.trace_id) if span.is_valid else None,
            "exception": _discreet_traceback(error) if error else None,
            **getattr(record, "fields", {}),
        }
        return json.dumps({k: v for k, v in entry.items() if v is not None}, default=str)


def _discreet_traceback(last: BaseException) -> str:
    """Causes first. A message that neither we nor Temporal worded may quote the evidence."""
    chain = [last]
    while (cause := _cause(chain[-1])) and cause not in chain:
        chain.append(cause)
    return "\n".join(
        "".join(traceback.format_tb(error.__traceback__))
        + type(error).__name__
        + (f": {error}" if isinstance(error, OnrecordError | ApplicationError | RPCError) else "")
        for error in reversed(chain)
    )


def _cause(error: BaseException) -> BaseException | None:
    return error.__cause__ if error.__suppress_context__ else error.__context__
