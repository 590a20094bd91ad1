"""`verify` and `explain` on bundles that the holder of a real key made, honestly or not."""

import json
from email.message import EmailMessage

import pytest
from temporalio.testing import ActivityEnvironment
from typer.testing import CliRunner

from onrecord import Settings, verify_bundle
from onrecord.activities.checkpoint_payloads import Carrying
from onrecord.activities.checkpoints import Checkpoints
from onrecord.cases.bodies import Body
from onrecord.cli import app
from onrecord.errors import UnreadableError
from onrecord.lookback.kept import expectations
from onrecord.outbound.channels import Channels
from onrecord.policy.requests import Span
from tests.support.cases import rubric
from tests.support.receivers import MailServer
from tests.support.records import Site, Writer, checkpoint, new_case
from tests.support.simulation import Simulation


@pytest.fixture(scope="module")
def records(seaweedfs):
    return Site(seaweedfs).open()


@pytest.fixture
def bundle(records, tmp_path):
    """Seals a case's events after `change` has edited their JSON, and exports them."""

    def make(change=lambda event: None):
        writer = Writer(records)
        simulation = Simulation(rubric("order"), "Hello.\norder: A-17", case=writer.case)
        for event in simulation.events:
            body = json.loads(Body(events=(event,)).encode())
            change(body["events"][0])
            writer.seal(json.dumps(body).encode())
        records.export(writer.case, tmp_path / "case.zip", readable=True)
        return tmp_path / "case.zip"

    return make


def quoting(**fields):
    def change(event):
        if event["type"] == "assessed":
            event["verdicts"]["order"]["quotes"][0].update(fields)

    return change


def quoting_nothing(event):
    if event["type"] == "assessed":
        event["verdicts"]["order"]["quotes"] = []


def showing_only_the_greeting(event):
    if event["type"] == "snapshot":
        event["snapshot"]["excerpts"] = {0: [Span(evidence="e1", start=0, end=6).model_dump()]}


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_an_honest_bundle_says_what_was_checked_and_whether_the_key_was_pinned(records, bundle):
    path, [key] = bundle(), records.public_keys()
    found = verify_bundle(path)
    assert (found.ok, found.checks, found.quotes) == (True, ("chain", "contents", "quotes"), 1)

    page = path.with_suffix(".html")
    assert run("explain", path, "--html", page).exit_code == 0
    for told in (run("explain", path).stdout, page.read_text()):
        assert all(
            each in told for each in (key, "NOT pinned", "Each quote is at", "No checkpoint")
        )
    assert "That key was pinned" in run("explain", path, "--public-key", key).stdout
    assert run("explain", path, "--public-key", "ab" * 32).exit_code == 1


@pytest.mark.parametrize(
    "change",
    [
        quoting(text="order: B-99"),
        quoting(start=0),
        quoting(evidence="e2"),
        quoting_nothing,
        showing_only_the_greeting,
    ],
)
def test_an_invented_quote_fails_verification_under_the_real_key(records, bundle, change):
    path = bundle(change)
    found = verify_bundle(path, public_key=records.public_keys()[0])
    assert (found.ok, found.status) == (False, "damaged")
    assert found.problems[0].message.startswith("entry 3 holds a verdict on 'order', which quotes")

    assert run("explain", path, "--html", path.with_suffix(".html")).exit_code == 1
    page = path.with_suffix(".html").read_text()
    assert "FAILED verification" in page and "Each quote is at" not in page


def test_what_a_later_release_wrote_is_not_damage_and_is_not_called_checked(bundle):
    found = verify_bundle(bundle(lambda event: event.update(type="from_the_future")))
    assert (found.ok, found.quotes, "quotes" in found.checks) == (True, None, False)
    assert found.notes[-1].startswith("No quote was checked")


def test_another_case_s_events_fail(bundle):
    found = verify_bundle(bundle(lambda event: event.get("terms", {}).update(case=new_case())))
    assert found.problems[0].message == "the record holds the events of another case"


def test_a_checkpoint_is_read_however_it_was_kept(records, tmp_path):
    note, mail = checkpoint(records).note, EmailMessage()
    mail.set_content(f"Keep this.\n\n{note}\nRegards", cte="quoted-printable")
    witnessed = note.replace("\n\n", "\n\n— witness.example AAAA\n")
    files = {
        "plain.txt": note.encode(),
        "windows.txt": note.replace("\n", "\r\n").encode("utf-16"),
        "notepad.txt": note.strip().encode("utf-8-sig"),
        "ansi.txt": note.encode("cp1252"),
        "witnessed.txt": witnessed.encode(),
        "webhook.json": json.dumps({"data": {"text": note}}).encode(),
        "mail.eml": bytes(mail),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
        [kept] = expectations(checkpoints=tmp_path / name).checkpoints
        assert kept.note == note, name


async def test_a_checkpoint_survives_being_mailed(records, tmp_path):
    written = checkpoint(records)
    with MailServer() as server:
        table = server.table(to=["auditor@example.org"], events=["checkpoint"])
        channels = Channels.from_settings(Settings(channels={"auditor": table}))
        sending = Checkpoints(records, None, channels, None).send
        await ActivityEnvironment().run(sending, Carrying(checkpoint=written, channel="auditor"))
    [mail] = server.messages
    (tmp_path / "kept.eml").write_bytes(bytes(mail.message))
    assert [each.note for each in expectations(checkpoints=tmp_path / "kept.eml").checkpoints] == [
        written.note
    ]


def test_a_file_that_is_not_what_it_is_given_as_is_refused(records, tmp_path):
    receipt, path = records.receipt(Writer(records).close().case), tmp_path / "file"
    for argument, text, complaint in [
        ("checkpoints", checkpoint(records).note[:150], "holds no whole checkpoint"),
        ("receipt", "{}", "is not a receipt"),
        ("receipt", receipt.model_copy(update={"count": 9}).model_dump_json(), "has been changed"),
        ("authority", "Fictional root", "holds no X.509 certificate"),
    ]:
        path.write_text(text)
        with pytest.raises(UnreadableError, match=complaint):
            expectations(**{argument: path})
