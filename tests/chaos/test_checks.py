"""The checker passes a true story, and each check objects to a false one."""

from collections import Counter

import pytest

from onrecord.cases.bodies import Body
from onrecord.cases.case_record import CaseRecord
from onrecord.policy.events import Assessed
from onrecord.policy.tools import ToolInfo
from onrecord.record.entries import Head
from tests.chaos import checks
from tests.chaos.logs import Act, Log, Sent, Written
from tests.chaos.observing import Kept, Story
from tests.chaos.outside import ModelCall, ToolCall
from tests.support.cases import rubric
from tests.support.simulation import Simulation

CASE, HEAD = "case-1", Head(sequence=0, digest="a")
RUBRIC = rubric(
    {"id": "order", "actions": {"sufficient": [{"tool": "refund"}]}},
    budget={"model_calls": 3, "tokens": 5000},
)
REFUND = ToolInfo(fingerprint="f", irreversible=True, approvers=("Ann",), timeout=5)


@pytest.fixture
def story():
    """One answer, one approval and one refund, as the real policy records them."""
    run = Simulation(RUBRIC, tools={"refund": REFUND}, results={"refund": "Done."})
    run.answer("order: A-17")
    receipt = run.case.approval.id
    run.review(True, by="Ann")
    body, now = Body(events=tuple(run.events)), run.now.timestamp()
    record = CaseRecord.begin(HEAD, body, None).extended(HEAD, body)
    sent = [
        Sent("order: A-17", now - 2, replies=Counter(acknowledged=2)),
        Sent("review", now - 2, (CASE, receipt, True), Counter(unknown=1)),
        Sent("too late", now, replies=Counter(refused=1)),
    ]
    assert sum(isinstance(event, Assessed) for event in run.events) == 2
    calls = [ModelCall(1, (frozenset(ids), False), now - 1, 120) for ids in (["e1"], ["e1", "e2"])]
    return Story(
        Log(1, [CASE], sent, {HEAD.digest}, finished=True),
        [Kept(CASE, record, {0: {HEAD.digest}})],
        calls,
        [ToolCall(CASE, receipt, now - 1)],
    )


def objections(story):
    return {name for name, found in checks.violations([story]).items() if found}


def test_a_true_story_has_no_violation(story):
    assert objections(story) == set()


def change(target, **fields):
    vars(target).update(fields)


def say_it_twice(story):
    record = story.cases[0].record
    (answer,) = (e for e in record.events if e[1].type == "received" and "A-17" in str(e[1]))
    submissions = (*record.submissions, record.submissions[0])
    change(record, events=(*record.events, answer), submissions=submissions)


def mail(story, *more, first="taken"):
    """As if it had all come by mail, the tool's result too."""
    written = [Written("order: A-17", first), Written("Done."), *more]
    change(story.log, address="robin@example.org", written=written, sent=story.log.sent[1:2])


PLANTED = {
    "an acknowledged message is missing": (
        lambda s: s.log.sent[2].replies.update(acknowledged=1),
        {"lost"},
    ),
    "a message is recorded twice": (say_it_twice, {"doubled"}),
    "a refused message is recorded": (
        lambda s: change(s.log.sent[0], replies=Counter(refused=1)),
        {"doubled"},
    ),
    "the provider counts more tokens": (
        lambda s: change(s.model_calls[0], tokens=5000),
        {"budget"},
    ),
    "the provider counts more calls": (
        lambda s: s.model_calls.extend(s.model_calls[:]),
        {"budget", "repeated"},
    ),
    "two entries share a place": (lambda s: s.cases[0].places[0].add("b"), {"forked"}),
    "a head that was shown is gone": (lambda s: s.log.heads.add("b"), {"forked"}),
    "the tool ran before the approval": (lambda s: change(s.tool_calls[0], at=0), {"action"}),
    "the tool ran for another receipt": (
        lambda s: change(s.tool_calls[0], receipt="d9"),
        {"action"},
    ),
    "the tool ran twice": (lambda s: s.tool_calls.append(s.tool_calls[0]), {"action"}),
    "the tool never ran": (lambda s: s.tool_calls.clear(), {"action"}),
    "a call was not paid for": (lambda s: s.model_calls.append(s.model_calls[0]), {"repeated"}),
    "a call came after its result": (lambda s: change(s.model_calls[0], at=4e9), {"repeated"}),
    "replay objects": (lambda s: s.cases[0].problems.append("replay: no"), {"unverified"}),
    "a workflow is running": (lambda s: s.cases[0].running.append("running"), {"stuck"}),
    "the client is waiting": (lambda s: change(s.log, finished=False), {"stuck"}),
    "nobody was told": (lambda s: change(s.cases[0], results=0), {"stuck"}),
    "a mailed answer is missing": (lambda s: mail(s, Written("And this.")), {"mail_lost"}),
    "a stranger's mail is missing": (lambda s: mail(s, Written("Hi", "held")), {"mail_lost"}),
    "a mail is recorded twice": (lambda s: (mail(s), say_it_twice(s)), {"mail_doubled"}),
    "a stranger's words are evidence": (
        lambda s: mail(s, first="held"),
        {"mail_lost", "mail_doubled"},
    ),
    "an automatic reply is evidence": (lambda s: mail(s, first="ignored"), {"mail_doubled"}),
    "an automatic reply is not kept": (lambda s: mail(s, Written("Away.", "ignored")), set()),
    "the client got a 500": (lambda s: s.log.errors.append("500"), {"misled"}),
}


@pytest.mark.parametrize(("plant", "expected"), PLANTED.values(), ids=PLANTED)
def test_a_planted_fault_is_caught(story, plant, expected):
    plant(story)
    assert objections(story) == expected


@pytest.mark.parametrize(
    ("kind", "told", "late", "is_true"),
    [
        *(("approve", told, False, True) for told in ("done", "pending", "unconfirmed", "nothing")),
        *(("cancel", told, False, True) for told in ("not done", "unconfirmed", "nothing")),
        ("approve", "pending", True, True),
        ("approve", "not done", False, False),
        ("approve", "done", True, False),
        *((kind, "done", False, False) for kind in ("deny", "cancel", "confirm", "hold", "erase")),
        ("cancel", "pending", False, False),
    ],
)
def test_what_staff_were_told_is_held_against_a_case_that_was_approved(
    story, kind, told, late, is_true
):
    story.log.act = Act(kind, CASE, "API", told=told, told_at=0 if late else 4e9)
    assert any(checks.untrue(story)) != is_true


def test_an_erasure_is_not_done_while_a_copy_has_its_key_or_anything_is_left():
    log = Log(1, finished=True, act=Act("erase", CASE, "API", told="done", told_at=1))
    assert objections(Story(log, [], removed=True)) == set()
    assert objections(Story(log, [], removed=True, leftovers=["a row"])) == {"remains"}
    log.readable = ["case-2"]
    assert objections(Story(log, [], removed=True)) == {"untrue"}
