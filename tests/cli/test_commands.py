"""The command line, in this process, against the shared servers."""

import asyncio
import csv
import io
import json
import re
import subprocess
import sys
from datetime import UTC, datetime
from functools import partial

import pytest

from onrecord.cli import main
from onrecord.policy.amendments import Delivered
from onrecord.settings import Settings

RUBRIC = """
name: refund
decision: {pass: 0.7, reject: 0.4}
criteria:
  - {id: order, text: The order is named., question: Which order?}
  - {id: item, text: The item is named., question: Which item?}
"""
CONTRACT = {
    *("case", "status", "outcome", "reason", "decision", "question", "questions_asked"),
    *("evidence", "criteria", "gaps", "score", "coverage", "bounds"),
}


@pytest.fixture
def onrecord(client, monkeypatch, capsys, tmp_path):
    """Runs a command, and gives its exit status, standard output and standard error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Settings, "load", lambda **given: client.settings)
    (tmp_path / "refund.yaml").write_text(RUBRIC)

    def command():
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code or 0

    async def run(*arguments, typed=""):
        monkeypatch.setattr(sys, "argv", ["onrecord", *arguments])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        status = await asyncio.to_thread(command)
        out, err = capsys.readouterr()
        return status, json.loads(out) if "--json" in arguments else out, err

    return run


def test_help_loads_no_sdk():
    script = "import sys, onrecord.cli as c; c.app(['--help'], standalone_mode=False)"
    script += "; print(*sys.modules)"
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    sdks = {
        "temporalio",
        "boto3",
        "openai",
        "anthropic",
        "fastapi",
        "sqlalchemy",
        "numpy",
        "rattler",
    }
    assert "interview" in printed.stdout
    assert not sdks & set(printed.stdout.splitlines()[-1].split())


async def test_a_script_can_run_a_case_from_start_to_verified_bundle(onrecord, tmp_path):
    status, case, _ = await onrecord("start", "refund.yaml", "--json")
    assert (status, set(case) >= CONTRACT, case["question"]["text"]) == (0, True, "Which order?")
    id = case["case"]
    _, case, _ = await onrecord("answer", id, "-5% off\norder: A-17", "--question", "q1", "--json")
    assert case["criteria"]["order"]["quotes"][0]["start"] == 8
    _, case, _ = await onrecord("skip", id, "--json")
    assert (case["outcome"], case["decision"], case["gaps"]) == ("incomplete", "hold", ["item"])

    _, exported, _ = await onrecord("export", id, "-o", "case.zip", "--json")
    status, out, _ = await onrecord("verify", "case.zip")
    assert (status, "NOT pinned" in out, "the chain only" in out) == (0, True, True)
    pins = ["--public-key", exported["public_key"], "--head", case["head"]]
    assert (await onrecord("verify", "case.zip", *pins, "--json"))[1]["pinned"]
    data = (tmp_path / "case.zip").read_bytes()
    (tmp_path / "case.zip").write_bytes(data[:300] + bytes([data[300] ^ 1]) + data[301:])
    status, out, _ = await onrecord("verify", "case.zip")
    assert (status, "entry 0" in out.lower()) == (1, True)
    assert (await onrecord("answer", id, "Too late."))[0] == 1


async def test_the_end_of_input_leaves_the_case_waiting_and_says_how_to_resume(onrecord):
    status, out, _ = await onrecord("interview", "refund.yaml", typed="\norder: [red]A-17\x1b[2J\n")
    assert (status, "Question 2 of at most 10" in out, "/skip" in out) == (0, True, True)
    id = out.split("onrecord interview --resume ")[1].strip()
    typed = "/add missing.pdf\n/correct order: [red]B-2\nitem: a lamp\n"
    status, out, _ = await onrecord("interview", "--resume", id, typed=typed)
    assert "missing.pdf" in out and "no more questions" in out and "sufficient" not in out
    _, shown, _ = await onrecord("show", id)
    assert "“order: [red]B-2”" in shown and "Complete:" in shown
    assert (status, "\x1b" in out + shown) == (0, False)


async def test_the_terminal_replies_before_it_asks_and_staff_can_join_in(onrecord):
    typed = "/skip\n/back\n!other_matter: Charged twice\n!withdraws unsure: Hm\n1\n"
    _, out, _ = await onrecord("interview", "refund.yaml", typed=typed)
    said = [
        "Question 1",
        "Question 2",
        "that you skipped",
        "Question 1",
        "another matter",
        "1. Yes",
    ]
    assert re.search(".*".join([*said, "I have closed this"]), out, re.DOTALL), out
    assert "Why we ask" not in out
    id = out.split("onrecord show ")[1].strip()
    _, shown, _ = await onrecord("say", id, "We have refunded it.", "--by", "Ann")
    assert "We have refunded it." in shown and "Charged twice" in shown
    assert "No channel here sends it" in shown
    assert "Ann wrote to the respondent" in (await onrecord("transcript", id))[1]


async def test_say_calls_a_message_sent_only_where_it_was(onrecord, monkeypatch):
    async def sends(*_):
        ended = partial(Delivered, at=datetime.now(UTC), notice="n", kind="message", sequence=1)
        return {
            "mail": ended(channel="mail", status="sent"),
            "desk": ended(channel="desk", status="failed", problem="the desk refused it"),
            "other": ended(channel="other", status="skipped"),
            "hook": None,
        }

    monkeypatch.setattr("onrecord.client.notices.Notices.await_letter", sends)
    _, case, _ = await onrecord("start", "refund.yaml", "--json")
    _, shown, _ = await onrecord("say", case["case"], "Hello.", "--by", "Ann")
    assert re.findall(r"^(?:Sent|Not sent)[^.\n]*", shown, re.MULTILINE) == [
        'Sent by "mail"',
        "Not sent: the desk refused it",
        'Not sent yet by "hook"',
    ]


async def test_the_respondents_terminal_shows_no_internal_evidence(onrecord, tmp_path):
    (tmp_path / "notes.txt").write_text("order negative: suspected fraud")
    _, case, _ = await onrecord("start", "refund.yaml", "--internal", "notes.txt", "--json")
    _, out, _ = await onrecord("interview", "--resume", case["case"], typed="item: a lamp\n")
    assert ("Thank you" in out, "fraud" in out or "negative" in out) == (True, False)


async def test_a_batch_writes_a_table_in_which_formulas_stay_text(onrecord, tmp_path):
    (tmp_path / "notes.txt").write_text("order: A-17\nitem: a lamp")
    (tmp_path / "all.csv").write_text("id;file\n=1+1;notes.txt\nZoë;gone.txt\n")
    status, _, err = await onrecord(
        "screen", "refund.yaml", "--subjects", "all.csv", "-o", "out.csv"
    )
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        rows = [
            (row["subject"], row["decision"], bool(row["error"])) for row in csv.DictReader(file)
        ]
    assert (status, rows) == (1, [("'=1+1", "pass", False), ("Zoë", "", True)])
    assert "all.csv:3" in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["start", "refnud.yaml"], "refnud.yaml"),
        (["start", "refund.yaml", "--evidence", "gone.pdf"], "gone.pdf"),
        (["start", "refund.yaml", "--context", "service"], "NAME=VALUE"),
        (["answer", "case-" + "0" * 24, "--skip"], "no option --skip"),
        (["show", "42"], "not a case id"),
        (["screen", "refund.yaml"], "--evidence"),
        (["erase", "case-" + "0" * 24, "--by", "Robin"], "--yes"),
        (["verify", "gone.zip"], "gone.zip"),
    ],
)
async def test_bad_input_exits_with_2_and_names_the_cause(onrecord, arguments, cause):
    status, out, err = await onrecord(*arguments, "--json")
    assert (status, cause in err, cause in out["error"]["message"]) == (2, True, True)


async def test_a_key_used_again_warns_of_what_the_case_does_not_take(onrecord, tmp_path):
    start = "start", "refund.yaml", "--key", tmp_path.name, "--json"
    _, first, _ = await onrecord(*start)
    assert await onrecord(*start) == (0, first, "")
    status, case, err = await onrecord(*start, "--model", "openai:other")
    assert (status, case) == (0, first)
    assert f"{first['case']}, which keeps the model local; a new key starts a new case" in err
    (tmp_path / "refund.yaml").write_text(RUBRIC.replace("Which item?", "What is it?"))
    assert "keeps the rubric as it was then;" in (await onrecord(*start))[2]


async def test_show_says_what_did_not_get_through(onrecord, client):
    _, case, _ = await onrecord("start", "refund.yaml", "--json")

    async def shown_after(status):
        send = {"notice": "n1", "kind": "message", "sequence": 1, "channel": "mail"}
        sent = Delivered(at=datetime.now(UTC), status=status, problem="no answer", **send)
        await client.services.cases.amend(case["case"], sent, status)
        return (await onrecord("show", case["case"]))[1]

    assert "notice (message) did not get through: no answer" in await shown_after("failed")
    assert "did not get through" not in await shown_after("sent")
