"""Bundles that the first release sealed, of the endings and mishaps that `format-1` lacks."""

from pathlib import Path

import pytest

from onrecord import verify_bundle
from onrecord.lookback.bundles import read_bundle
from onrecord.lookback.replay import replay
from onrecord.record.bundle import Bundle

FOLDER = Path(__file__).with_name("policy-1")
FIRST_KEY, SECOND_KEY = (FOLDER / "public-keys.txt").read_text().split()


def verified(name):
    return verify_bundle(FOLDER / f"{name}.zip", public_key=FIRST_KEY)


@pytest.mark.parametrize(
    ("name", "outcome", "decision"),
    [
        ("excerpts", "complete", "pass"),
        ("abstained", "abstained", "hold"),
        ("abandoned", "complete", None),
        ("succession", "cancelled", None),
    ],
)
async def test_it_verifies_and_replays_with_its_history(name, outcome, decision):
    report = verified(name)
    assert (report.status, report.pinned, report.checked) == ("intact", True, "contents")
    with Bundle.open(FOLDER / f"{name}.zip") as bundle:
        replayed = await replay(read_bundle(bundle), bundle)
    assert (replayed.ok, replayed.notes, len(replayed.histories)) == (True, (), 1)
    assert (replayed.outcome, replayed.decision) == (outcome, decision)


def test_each_call_is_given_the_excerpts_that_it_was_given():
    with Bundle.open(FOLDER / "excerpts.zip") as bundle:
        record = read_bundle(bundle)
        (snapshot,) = (event.snapshot for _, event in record.events if event.type == "snapshot")
        for call, words in enumerate(["code: it runs", "design: it is plain"]):
            given = "".join(each.text for each in record.request(snapshot, call).passages)
            assert words in given and len(given) <= 600 < len(record.item("e1").content.text)


def test_the_entries_of_a_killed_worker_are_still_abandoned():
    assert verified("abandoned").abandoned == (0, 1)


def test_the_first_key_vouches_for_its_successor():
    report = verified("succession")
    assert (report.store, report.signing_key) == (FIRST_KEY, SECOND_KEY)


def test_an_erased_record_verifies_as_erased():
    report = verified("erased")
    assert (report.ok, report.status, report.pinned) == (True, "erased", True)
