from datetime import UTC, datetime, timedelta

import pytest

from onrecord.catalog.rows import ScoreRow
from onrecord.catalog.versions import Promotion, Version
from onrecord.gate import wording
from onrecord.judging import changes, history, patterns, proposals
from tests.support.cases import rubric
from tests.support.judging import graded

START = datetime(2030, 1, 1, tzinfo=UTC)


def rows(runs, reason="too_harsh", **fields):
    """A run is a level from 1 to 4, - for not observed or ? for unassessed; + is fair, ! unfair."""
    found = []
    for number, run in enumerate(runs.split()):
        level = int(run[0]) if run[0].isdigit() else None
        state = {"-": "not_observed", "?": "unassessed", "1": "weak", "2": "weak"}.get(run[0])
        row = {
            "case": f"case-{fields.get('stream')}-{number}",
            "rubric": "test",
            "digest": "d",
            "stream": None,
            "mode": "judge",
            "model": "local",
            "outcome": "complete",
            "at": START + timedelta(days=number),
            "criterion": "sources",
            "state": state or "sufficient",
            "level": level,
            "share": level and (level - 1) / 3,
            "weight": 1,
            "scored": True,
            "fair": run.count("+"),
            "unfair": run.count("!"),
            "reasons": {reason: 1} if "!" in run else {},
        }
        found.append(ScoreRow(**row | fields))
    return found


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ("1+ 2+ 2 3 1", ["low"]),
        ("1 1 1 1", ["low"]),
        ("1! 2! 2 3 1", ["overruled"]),
        ("4! 4! 4 4", ["overruled"]),
        ("3 4 " * 20 + "3! 4! 3! 4! 3+", ["overruled"]),
        ("1!++ 2!++ 1 2", ["low"]),
        ("4 4 4 4", ["constant"]),
        ("- - - 4", ["rarely_observed"]),
        ("4 4 4 3 4 4 4 4", []),
        ("4+ 3! 4+ 2 3 4", []),
        ("3! 4! " + "3+ 4+ " * 5, []),
        ("1 1 1 1 1 3 4 3 4", []),
        ("? ? ? ? 4 3", []),
        ("1 1 4", []),
        ("4 4 1", ["low"]),
        ("4 4 4!", ["overruled"]),
    ],
)
def test_each_history_gets_its_own_diagnosis(runs, expected):
    assert [each.kind for each in patterns.find(rows(runs))] == expected


def test_under_four_runs_only_the_latest_is_cited():
    runs = rows("1 1 1")
    assert patterns.find(runs)[0].cases == (runs[-1].case,)


def test_a_weak_agent_is_not_hidden_by_a_strong_one():
    both = rows("1 2 1 2", stream="weak") + rows("3 4 " * 8, stream="strong")
    assert [(each.kind, each.stream) for each in patterns.find(both)] == [("low", "weak")]


def test_weak_applicants_and_finished_interviews_are_nobodys_fault():
    assert patterns.find(rows("1 2 1 2", mode="screen")) == []
    assert patterns.find(rows("4 4 4 4", mode="interview")) == []
    assert patterns.find(rows("4! 4! 4 4", mode="interview"))[0].kind == "overruled"


def stored(number, digest, day):
    at, fields = START + timedelta(days=day), {"source": "", "author": "Ann", "name": "test"}
    return Version(rubric=rubric(), number=number, digest=digest, created_at=at, **fields)


def test_a_run_is_never_labelled_with_a_version_that_did_not_yet_exist():
    versions = [stored(2, "d", 1.5), stored(1, "d", 0.5)]  # Only their instructions differ.
    entry = {"name": "test", "action": "promote", "previous": 1, "comparison": 1, "by": "Ann"}
    log = [Promotion(version=2, at=START + timedelta(days=2.5), **entry)]
    found = history.history("test", None, rows("1 2 3 4"), versions, log).versions
    labels = [(each.version, each.before, len(each.runs)) for each in found]
    assert labels == [(2, None, 1), (1, None, 2), (None, 1, 1)]


def test_what_judged_work_keeps_leaving_out_is_its_fault_and_no_reason_to_stop_counting():
    (pattern,) = patterns.find(rows("- - 4 - -"), required={"sources"})
    assert (pattern.kind, pattern.among.mean) == ("low", 0.2)


@pytest.mark.parametrize("runs", ["1! 1 1 1 1 1 1", "1!++ 1 1 1", "4! 1 1 1 1"])
def test_a_suggestion_tells_of_every_objection(runs):
    (pattern,) = patterns.find(rows(runs))
    assert "1 score unfair" in proposals.finding(pattern, graded().criteria[0])


def test_history_keeps_versions_apart_and_leaves_out_second_opinions():
    old, new = rows("1 4", digest="old"), rows("? 4 4! 4", digest="new", stream="bot")
    counted = history.runs_only([*old, *new, *rows("1", rehearsal=True)])
    newest, oldest = history.history("test", None, counted, [stored(1, "old", -1)], ()).versions
    assert (newest.digest, newest.version, oldest.version) == ("new", None, 1)
    assert [run.score for run in oldest.runs] == [0, 1]
    assert oldest.criteria["sources"].spread == 0.5
    assert newest.criteria["sources"].overrule_rate == pytest.approx(1 / 3)


@pytest.mark.parametrize("standard", [graded(), graded("sources"), rubric("sources", "clarity")])
@pytest.mark.parametrize(
    "runs",
    [
        *(rows(each) for each in ("1 1 2 1", "4 4 4 4", "- - - -")),
        *(rows("1! 2! 3 4", reason) for reason in proposals.COMPLAINTS),
    ],
)
def test_every_template_makes_a_real_change_to_its_own_criterion_alone(standard, runs):
    (pattern,) = patterns.find(runs)
    criterion = standard.criteria[0]
    change = proposals.by_template(pattern, criterion, standard)
    stored = changes.CHANGE.validate_python(change.model_dump(mode="json"))

    after, instructions = changes.apply(stored, criterion, standard, None)

    assert (after == standard) == (instructions is not None) == (pattern.kind == "low")
    assert after.criteria[1:] == standard.criteria[1:]
    assert any(each.scored for each in after.criteria)
    assert "sources" in proposals.finding(pattern, criterion)
    assert "sources" in changes.describe(change, criterion)


def test_history_counts_abstentions_and_what_people_said_of_them():
    found = history.summary(rows("? ? ?! 4"))
    assert (found.scored, found.runs, found.unassessed) == (1, 1, 3)
    assert (found.rated, found.overruled, found.overrule_rate) == (1, 1, 0.5)


@pytest.mark.parametrize(
    ("id", "called"),
    [("the_agent_gives_a", "The agent gives a refund date"), ("refund_date", "refund_date")],
)
def test_a_criterion_is_not_called_by_an_id_that_was_cut_from_its_text(id, called):
    standard = rubric({"id": id, "text": "The agent gives a refund date."})
    assert changes.named(standard.criteria[0]) == f'"{called}"'
    assert wording.labels(standard) == {id: called}
