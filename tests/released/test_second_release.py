"""What the second release stored must open in every later one, and mean what it meant.

If this fails, undo the change. Never make these files again with later code.
"""

import json
import lzma
from contextlib import closing
from dataclasses import dataclass

import pytest
from temporalio.client import WorkflowHistory
from temporalio.worker import Replayer

from onrecord import Request, Settings, verify_bundle
from onrecord.activities.notices import compose
from onrecord.assessors.rendering import render
from onrecord.cases.bodies import Body
from onrecord.cases.case_record import CaseRecord
from onrecord.catalog.catalog import Catalog
from onrecord.client.mailboxes import Cursor
from onrecord.client.ticket_polling import _Place
from onrecord.lookback.bundles import read_bundle
from onrecord.lookback.replay import replay
from onrecord.outbound.webhook import payload_of
from onrecord.record.bundle import Bundle
from onrecord.record.cipher import CaseKey
from onrecord.workers.codec import data_converter
from onrecord.workers.hosting import BUILD_ID, WORKFLOWS, workflow_runner
from onrecord.workers.stack.home import Home
from tests.released import second, written
from tests.released.logs import as_far_as
from tests.released.parent import Parent
from tests.released.second import CASES, FOLDER, HELD

ENDINGS = {
    "conversation": ("complete", "pass"),
    "escalated": ("escalated", None),
    "outage": ("cancelled", None),
    "screening": ("complete", "reject"),
    "decided": ("complete", "reject"),
    "judged": ("incomplete", None),
    "first_policy": ("complete", None),
    "mailed": (None, None),
    "ticket": (None, None),
    "waiting": (None, None),
}
# Spelt out, because later releases add to them.
SEALED = """
    opened received snapshot assessed heard replied variant surveyed ballot picked receipt
    dispatched observed reminded confirmed overridden corrected superseded readdressed identified
    appended said noted wrote_late held_mail rated held exported disclosed archived delivered
"""
WORKFLOW_TYPES = "Case.v2 Send Announce Archive Checkpoint PublishCheckpoint Remove Poll"
NOTICES = "question reminder message approval handoff result raised checkpoint"


@pytest.mark.parametrize("name", ENDINGS)
async def test_a_bundle_verifies_and_replays_with_its_history(name):
    number = verify_bundle(second.bundle(name)).logged[-1].checkpoint
    report = verify_bundle(
        second.bundle(name),
        public_key=HELD["public_keys"][0],
        checkpoints=second.CHECKPOINTS[number - 1],
        authority=FOLDER / "authority.pem",
    )
    assert (report.status, report.pinned, report.case) == ("intact", True, CASES[name])
    assert {"chain", "contents", "log", "stamps", "quotes"} <= set(report.checks)
    assert report.logged[-1].stamp_checked and report.signing_key == HELD["public_keys"][1]
    with Bundle.open(second.bundle(name)) as bundle:
        replayed = await replay(read_bundle(bundle), bundle)
    assert (replayed.ok, replayed.mismatches) == (True, ())
    assert (replayed.outcome, replayed.decision) == ENDINGS[name]
    assert len(replayed.histories) == bool(replayed.outcome)


def test_a_receipt_is_honoured_by_its_own_record_and_no_other():
    receipt = FOLDER / "receipt.json"
    report = verify_bundle(second.bundle("conversation"), receipt=receipt)
    assert (report.ok, report.receipt) == (True, "earlier")
    assert not verify_bundle(second.bundle("escalated"), receipt=receipt).ok


def test_an_erased_record_verifies_as_erased():
    report = verify_bundle(second.bundle("erased"), public_key=HELD["public_keys"][0])
    assert (report.ok, report.status) == (True, "erased")


def test_every_kind_of_entry_is_read_whole_and_gives_the_case_that_it_gave():
    kinds, answers = set(), second.load("answers")
    for name in ENDINGS:
        with Bundle.open(second.bundle(name)) as bundle:
            for entry in bundle.read(CASES[name]):
                body, then = Body.of(entry), json.loads(entry.body)
                assert as_far_as(then, body.model_dump(mode="json")) == then
                assert not list(unknown_fields(body))
                kinds |= {each.type for each in (*body.events, body.amendment) if each}
            shown = read_bundle(bundle).view().model_dump(mode="json")
        then = answers[f"/v1/cases/{CASES[name]}"]["body"]
        assert as_far_as(then, shown) == then
    assert kinds == set(SEALED.split())


def unknown_fields(value):
    """A stored model keeps the fields that it does not know, which would hide the loss of one."""
    if hasattr(value, "model_extra"):
        yield from value.model_extra or ()
        value = vars(value)
    if isinstance(value, dict | tuple | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from unknown_fields(each)


@dataclass
class Keys:
    secrets: dict[str, str]

    def key(self, case):
        return CaseKey(case, bytes.fromhex(self.secrets[case]))

    cached_key = key


async def test_a_history_of_every_type_of_workflow_replays():
    stored = second.load("histories")
    runs = stored["runs"]
    assert {each["type"].removeprefix("onrecord.") for each in runs} == {
        *WORKFLOW_TYPES.split(),
        "Parent",
    }
    statuses = {each["status"] for each in runs if each["id"] == CASES["continued"]}
    assert statuses == {"CONTINUED_AS_NEW", "RUNNING"}

    async def histories():
        for each in runs:
            yield WorkflowHistory.from_json(each["id"], each["history"])

    await Replayer(
        workflows=[*WORKFLOWS, Parent],
        workflow_runner=workflow_runner(),
        data_converter=data_converter(Keys(stored["keys"])),
        build_id=BUILD_ID,
        debug_mode=True,  # Or a two-second stall on a busy machine is called a deadlock.
    ).replay_workflows(histories())


@pytest.mark.parametrize(("channel", "reader"), [("mail", Cursor), ("desk", _Place)])
def test_a_channel_is_read_on_from_its_cursor(channel, reader):
    runs = (each for each in second.load("histories")["runs"] if each["id"].endswith(f"-{channel}"))
    run = max(runs, key=lambda each: len(each["history"]["events"]))
    events = WorkflowHistory.from_json(run["id"], run["history"]).events
    results = [e.activity_task_completed_event_attributes.result.payloads for e in events]
    cursor = json.loads([each for each in results if each][-1][0].data)["cursor"]
    then = json.loads(cursor)
    assert as_far_as(then, reader.model_validate_json(cursor).model_dump(mode="json")) == then


def test_each_webhook_would_be_sent_again_with_its_id_and_its_fields():
    sent = second.load("webhooks")
    assert {each["type"] for each in sent.values()} == {f"onrecord.{e}" for e in NOTICES.split()}
    for name in ("conversation", "escalated", "outage"):
        with Bundle.open(second.bundle(name)) as bundle:
            whole, entries = read_bundle(bundle), list(bundle.read(CASES[name]))
            sends = [e for e in whole.amendments if e.type == "delivered" and e.status == "sent"]
            assert sends
            for send in sends:
                then = second.without_prose(sent[send.notice])
                record = CaseRecord.read(entries[: send.sequence + 1], whole.fetch)
                notice = compose(record, send.kind, then["data"]["link"])
                now = second.without_prose(payload_of(notice))
                assert (notice.id, as_far_as(then, now)) == (send.notice, then)


def test_each_request_is_put_in_the_words_that_it_was():
    with lzma.open(FOLDER / "prompts.jsonl.xz") as lines:
        stored = list(map(json.loads, lines))
    assert {each["request"]["purpose"] for each in stored} == {"interview", "screen", "judge"}
    for then in stored:
        now = render(Request.model_validate(then["request"]))
        assert (now.system, now.user) == (then["system"], then["user"])
        assert now.output_schema == then["schema"]


def test_rubrics_and_settings_mean_what_they_meant():
    meanings = second.load("meanings")
    then = meanings.pop("settings.toml")
    assert as_far_as(then, written.settings_in(FOLDER / "settings.toml")) == then
    assert {name.rpartition(".")[2] for name in meanings} == {"yaml", "json", "csv", "xlsx"}
    for name, then in meanings.items():
        assert as_far_as(then, written.rubric_in(FOLDER / "rubrics" / name)) == then, name


def test_the_stacks_state_is_read_whole():
    """An unreadable state file is silently replaced, so only the values show that it was read."""
    then = json.loads(Home(FOLDER).state_file.read_text())
    assert as_far_as(then, Home(FOLDER).read_state().model_dump(mode="json")) == then


def test_each_secret_admits_whom_it_admitted(tmp_path):
    second.unpack(tmp_path)
    with closing(Catalog.open(Settings(home=tmp_path / "home"))) as catalog:
        tokens = catalog.tokens
        for caller in (
            tokens.authenticate(HELD["team_token"]),
            tokens.session(HELD["session"]),
            tokens.redeem_sign_in(HELD["sign_in"]),
        ):
            assert (caller.name, caller.roles, caller.rubrics) == ("Ann", ("operator",), ("ret*",))
        assert tokens.authenticate(HELD["token"]).rubrics is None
        assert tokens.authenticate(HELD["revoked_token"]) is None
        assert tokens.link(HELD["link"].rpartition("/")[2]).case == CASES["waiting"]
