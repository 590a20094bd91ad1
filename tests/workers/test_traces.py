import pytest
from opentelemetry import baggage, context
from opentelemetry.trace import Status, StatusCode

from onrecord.client import Client
from onrecord.workers import traces
from tests.support.cases import own_queue, rubric
from tests.support.processes import Collector

ENDPOINT = {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:4318"}


@pytest.mark.parametrize(
    ("variables", "wanted", "warned"),
    [
        ({}, False, False),
        ({"OTEL_SERVICE_NAME": "ours"}, False, False),
        (ENDPOINT, True, False),
        ({"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "http://127.0.0.1:4318/v1/traces"}, True, False),
        ({"OTEL_TRACES_EXPORTER": "console, otlp"}, True, False),
        (ENDPOINT | {"OTEL_SDK_DISABLED": "TRUE"}, False, False),
        (ENDPOINT | {"OTEL_TRACES_EXPORTER": "none"}, False, False),
        (ENDPOINT | {"OTEL_TRACES_EXPORTER": "zipkin"}, False, True),
        (ENDPOINT | {"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, False, True),
    ],
)
def test_traces_are_on_only_when_the_standard_variables_ask(variables, wanted, warned, caplog):
    assert traces.wanted(variables) is wanted
    assert ("No traces are sent" in caplog.text) is warned


@pytest.fixture
def collector(monkeypatch):
    with Collector() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        traces.tracer.cache_clear()
        processor = traces.tracer().span_processor
        server.flush = processor.force_flush
        yield server
        processor.shutdown()
        traces.tracer.cache_clear()


def test_a_failed_span_keeps_the_exceptions_type_and_not_its_words(collector):
    with traces.tracer().start_as_current_span("work") as span:
        span.record_exception(ValueError("Zebediah"))
        span.set_status(Status(StatusCode.ERROR, "Zebediah"))
    collector.flush()
    (sent,) = collector.spans()
    assert sent.status.code == sent.status.STATUS_CODE_ERROR
    assert [each.value.string_value for each in sent.events[0].attributes] == ["ValueError"]
    assert b"Zebediah" not in b"".join(collector.bodies)


async def test_history_gets_the_callers_trace_and_not_its_baggage(collector, deployment):
    async with await Client.connect(own_queue(deployment)) as client:
        attached = context.attach(baggage.set_baggage("user", "Zebediah"))
        with traces.tracer().start_as_current_span("theirs") as span:
            case = await client.start(rubric(), wait=False)
        context.detach(attached)
        history = await (await client.services.connection.handle(case.case)).fetch_history()
    stored = history.events[0].SerializeToString()
    assert f"{span.get_span_context().trace_id:032x}".encode() in stored
    assert b"Zebediah" not in stored
