import asyncio
from datetime import timedelta

from temporalio import activity, workflow
from temporalio.client import Client, WorkflowFailureError
from temporalio.converter import WorkflowSerializationContext
from temporalio.exceptions import ApplicationError
from temporalio.worker import Replayer, Worker

from onrecord.record.labels import readable

with workflow.unsafe.imports_passed_through():
    import pytest

    from onrecord.errors import DamagedError, ErasedError, NotFoundError
    from onrecord.record.bundle import Bundle
    from onrecord.workers.codec import CaseCodec, case_of, data_converter
    from tests.support.records import Site, Writer, new_case

MARKER = "zebra-marker-4471"


@activity.defn
async def echo(text: str) -> str:
    return text


@workflow.defn
class Echoes:
    @workflow.run
    async def run(self, text: str) -> None:
        limit = timedelta(seconds=30)
        await workflow.execute_local_activity(
            echo, text, start_to_close_timeout=limit, summary=readable("seal receipt")
        )
        await workflow.execute_activity(
            echo, text, start_to_close_timeout=limit, summary=readable("assess ownership")
        )
        await workflow.execute_activity(echo, text, start_to_close_timeout=limit, summary=text)
        raise ApplicationError(text, text)


@pytest.fixture(scope="module")
def records(seaweedfs):
    return Site(seaweedfs).open()


def converter_for(records, workflow_id):
    return data_converter(records).with_context(WorkflowSerializationContext("n", workflow_id))


async def test_a_history_hides_text_shows_summaries_and_replays_from_a_bundle(
    records, deployment, tmp_path
):
    case = Writer(records).close().case
    client = await Client.connect(
        deployment.temporal_address,
        namespace=deployment.temporal_namespace,
        data_converter=data_converter(records),
    )
    # Without a build id, a worker makes one by loading the code of every imported module.
    async with Worker(
        client, task_queue=case, workflows=[Echoes], activities=[echo], build_id="test"
    ):
        handle = await client.start_workflow(
            Echoes.run, MARKER, id=case, task_queue=case, memo={"note": MARKER}
        )
        with pytest.raises(WorkflowFailureError) as failure:
            await handle.result()
    assert failure.value.cause.message == MARKER

    history = await handle.fetch_history()
    stored = b"".join(event.SerializeToString() for event in history.events)
    assert MARKER.encode() not in stored
    assert b'"assess ownership"' in stored
    assert b'"seal receipt"' in stored

    records.export(case, tmp_path / "bundle.zip", readable=True)
    records.erase(case, by="Dana")
    with Bundle.open(tmp_path / "bundle.zip") as bundle:
        replayer = Replayer(
            workflows=[Echoes], data_converter=data_converter(bundle), build_id="test"
        )
        assert (await replayer.replay_workflow(history)).replay_failure is None
    first = history.events[0].workflow_execution_started_event_attributes.input.payloads
    with pytest.raises(ErasedError):
        await CaseCodec(records).decode(first)


@pytest.mark.parametrize("suffix", ["", "/delivery/1"])
async def test_a_payload_names_its_case_and_decodes_without_context(records, suffix):
    case, value = Writer(records).case, {"text": MARKER * 1000}
    [payload] = await converter_for(records, case + suffix).encode([value])
    assert case_of(payload) == case
    assert payload.ByteSize() < 1000
    assert await data_converter(records).decode([payload]) == [value]


@pytest.mark.parametrize("workflow_id", ["order-17", "case-17", "case-" + "0" * 24 + "-copy"])
async def test_other_workflows_payloads_pass_through(records, workflow_id):
    converter = converter_for(records, workflow_id)
    [payload] = await converter.encode(["theirs"])
    assert (payload.data, case_of(payload)) == (b'"theirs"', None)
    assert await converter.decode([payload]) == ["theirs"]


async def test_no_text_is_left_readable_for_looking_like_a_summary(records):
    converter, summary = converter_for(records, Writer(records).case), readable("assess ownership")
    [clear] = await converter.encode([summary])
    [decoded] = await converter.decode([clear])
    lookalikes = [decoded, summary + MARKER, f"{summary}!", [summary], {"onrecord_readable": True}]
    assert case_of(clear) is None
    assert all(map(case_of, await converter.encode(lookalikes)))


async def test_a_case_without_a_key_is_never_sent_in_the_clear(records):
    with pytest.raises(NotFoundError):
        await converter_for(records, new_case()).encode([MARKER])


async def test_a_payload_relabelled_as_another_cases_does_not_decode(records):
    [payload] = await converter_for(records, Writer(records).case).encode([MARKER])
    payload.metadata["onrecord-case"] = Writer(records).case.encode()
    with pytest.raises(DamagedError):
        await CaseCodec(records).decode([payload])


async def test_a_cached_key_needs_no_thread(records, monkeypatch):
    monkeypatch.setattr("onrecord.record.keyfiles.KEY_CACHE_SECONDS", 600)
    converter = converter_for(records, Writer(records).case)
    monkeypatch.setattr(asyncio, "to_thread", None)
    assert await converter.decode(await converter.encode([1])) == [1]
