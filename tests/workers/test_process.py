import asyncio
import socket
import threading
from contextlib import AsyncExitStack

from prometheus_client.parser import text_string_to_metric_families
from pydantic import SecretStr

from onrecord.client import Client
from onrecord.client.inputs import Text
from onrecord.workers.stack.ports import choose_ports
from tests.support import providers
from tests.support.cases import eventually, own_queue, rubric
from tests.support.postgres import database_url, postgres  # noqa: F401
from tests.support.processes import Onrecord, front, get


def port_of(address):
    return int(address.rpartition(":")[2])


async def test_a_worker_waits_for_the_store_temporal_and_the_database(
    deployment,
    postgres,  # noqa: F811
    database_url,  # noqa: F811
    tmp_path,
):
    ports = choose_ports(["store", "temporal", "database", "health"])
    settings = own_queue(
        deployment,
        s3_endpoint=f"http://127.0.0.1:{ports['store']}",
        temporal_address=f"127.0.0.1:{ports['temporal']}",
        database_url=SecretStr(database_url.replace(f":{postgres.port}", f":{ports['database']}")),
    )
    late = [
        ("waiting to start: Bucket", ports["store"], port_of(deployment.s3_endpoint)),
        ("waiting to start: Temporal", ports["temporal"], port_of(deployment.temporal_address)),
        ("waiting to start: The catalog", ports["database"], postgres.port),
    ]
    with Onrecord(tmp_path, settings, "worker", "--health-port", ports["health"]) as worker:
        async with AsyncExitStack() as fronts:
            for complaint, port, real in late:
                await worker.logs(complaint)
                assert (await get(ports["health"], "/healthz")).json() == {"status": "ok"}
                assert (await get(ports["health"], "/readyz")).status_code == 503
                await fronts.enter_async_context(front(port, real))
            await worker.logs("serving task queue")
            assert (await get(ports["health"], "/readyz")).status_code == 200
            assert (await get(ports["health"], "/other")).status_code == 404
        # The fronts have closed, as in an outage.
        assert (await get(ports["health"], "/readyz")).status_code == 503
        assert (await get(ports["health"], "/healthz")).status_code == 200


async def test_a_worker_that_is_waiting_for_its_namespace_can_be_stopped(deployment, tmp_path):
    with Onrecord(tmp_path, own_queue(deployment, temporal_namespace="absent"), "worker") as worker:
        await worker.logs('namespace \\"absent\\" cannot be used')
        worker.terminate()
        assert await worker.exit_status() == 0


async def test_a_port_that_is_taken_is_named(deployment, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with Onrecord(tmp_path, deployment, "worker", "--metrics-port", port) as worker:
            assert await worker.exit_status() == 1
    assert worker.log.read_text().startswith(
        f"error: The worker cannot listen on 127.0.0.1, port {port}"
    )


async def test_a_worker_counts_its_calls_and_finishes_the_last_one_on_sigterm(deployment, tmp_path):
    settings, ports = own_queue(deployment), choose_ports(["health", "metrics"])
    called, release, model = threading.Event(), threading.Event(), providers.keyword_model()

    def slowly(call):
        called.set()
        release.wait(120)
        return model(call)

    flags = ("--health-port", ports["health"], "--metrics-port", ports["metrics"])
    with (
        providers.ProviderServer([providers.throttle(0.01), model, slowly]) as provider,
        Onrecord(tmp_path, settings, "worker", *flags, **provider.environment) as worker,
    ):
        await worker.logs("serving task queue")
        async with await Client.connect(settings) as client:
            case = await client.start(rubric(), evidence=[Text("Hello.")], model="openai:zebra-7")
            await client.answer(case.case, "The order is for Zebediah.", wait=False)
            await eventually(lambda: asyncio.to_thread(called.is_set))
            scraped = (await get(ports["metrics"], "/metrics")).text

            worker.terminate()
            await worker.logs('"stopping"')
            assert (await get(ports["health"], "/readyz")).status_code == 503
            release.set()
            assert await worker.exit_status() == 0
            history = await (await client.services.connection.handle(case.case)).fetch_history()

    finished = [e for e in history.events if e.HasField("activity_task_completed_event_attributes")]
    assert len(finished) == len(provider.calls) == 3  # The throttled attempt is an activity too.

    samples = [s for family in text_string_to_metric_families(scraped) for s in family.samples]

    def total(name, **labels):
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    assert total("onrecord_model_calls_total", provider="openai", result="ok") == 1
    assert total("onrecord_model_calls_total", provider="openai", result="throttled") == 1
    assert total("onrecord_model_tokens_total", kind="output") > 0
    assert total("onrecord_model_call_duration_seconds_bucket", le="180") == 2
    assert total("onrecord_seal_duration_seconds_bucket", result="ok", le="60") == 3
    assert total("temporal_worker_task_slots_available") > 0
    assert not any(word in scraped for word in ("zebra", "Zebediah", case.case))

    (failure,) = (each for each in worker.entries() if "the assessor failed" in each["message"])
    assert (failure["level"], failure["workflow"]) == ("warning", case.case)
    assert "Zebediah" not in worker.log.read_text()
