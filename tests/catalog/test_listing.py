"""The client's and the command line's view of the index, over records in a real store."""

import asyncio
import json
from contextlib import closing
from datetime import UTC, datetime
from itertools import pairwise
from typing import get_args, get_type_hints

import pytest
from typer.testing import CliRunner

from onrecord.catalog.catalog import Catalog
from onrecord.cli import listing
from onrecord.client import Client
from onrecord.errors import InputError
from onrecord.policy.amendments import Delivered
from onrecord.policy.events import Mode
from onrecord.policy.receipts import Decision, Outcome
from onrecord.policy.views import Status
from onrecord.record.chain import folder_of
from tests.support.histories import History, rubric
from tests.support.records import Site, checkpoint, destroy


@pytest.fixture(scope="module")
def site(seaweedfs):
    return Site(seaweedfs)


@pytest.fixture
def client(site, tmp_path):
    with closing(Catalog.open(site.but(home=tmp_path))) as catalog:
        yield Client(site.settings, site.open(), catalog)


@pytest.fixture
def run(client, monkeypatch):
    monkeypatch.setattr(listing, "with_client", lambda work: asyncio.run(work(client)))
    return lambda *arguments: CliRunner().invoke(listing.app, arguments, catch_exceptions=False)


def started(name="refund", **fields):
    return History(rubric(name, approval={"questions": True}), at=datetime.now(UTC), **fields)


def stored(client, history):
    client.services.records.create(history.case, subject=history.record.state.terms.subject)
    head, events = None, [event for _, event in history.record.events]
    for first, end in pairwise((0, 1, len(events))):
        head = client.services.casebook.seal(
            history.case, head, tuple(events[first:end]), history.now
        ).head
    return history.case


def test_reindex_rebuilds_from_the_records_and_goes_on_past_damage(client, site, run):
    index = client.services.catalog.index
    kept, erased, damaged = (stored(client, started(subject=each)) for each in "abc")
    index.note(client.services.casebook.read(erased))
    client.services.records.erase(erased, by="Ada")
    client.services.records.amend(
        damaged, operation="x", kind="held", at=datetime.now(UTC), body=b"?"
    )

    result = run("reindex", "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["indexed"], list(report["damaged"])) == (1, 1, [damaged])
    assert index.ids() == {kept}
    before = index.stats()
    assert damaged in run("reindex").stderr
    assert index.stats() == before
    assert [row["case"] for row in json.loads(run("list", "--subject", "a", "--json").stdout)] == [
        kept
    ]
    assert json.loads(run("list", "--subject", "b", "--json").stdout) == []


def test_reindex_never_hides_a_loss(seaweedfs, client, tmp_path):
    site = Site(seaweedfs, lock_mode="GOVERNANCE")

    def reindex(home):
        found = {}
        with closing(Catalog.open(site.but(home=tmp_path / home))) as catalog:
            client = Client(site.settings, site.open(), catalog)
            asyncio.run(client.reindex(on_damaged=lambda case, e: found.update({case: str(e)})))
            return found, catalog.index.ids()

    writer = Client(site.settings, site.open(), client.services.catalog)
    cases = whole, dropped, cut, buried = [stored(writer, started()) for _ in range(4)]
    checkpoint(writer.services.records)
    unlogged = stored(writer, started())
    assert reindex("old") == ({}, {*cases, unlogged})
    for case in (dropped, buried, unlogged):
        destroy(site, folder_of(case))
    destroy(site, site.entry(cut, 1)["Key"])
    tombstone = json.dumps({"key": None, "purged_at": datetime.now(UTC).isoformat()})
    site.s3.put_object(Bucket=site.keys, Key=f"keys/{buried}", Body=tombstone)

    found, listed = reindex("old")
    assert (set(found), listed) == ({dropped, cut, buried, unlogged}, {*cases, unlogged})
    assert "is missing" in found[dropped] and "had 2 entries, and now has 1" in found[cut]
    found, listed = reindex("new")  # With a new catalog, only the log remembers.
    assert (set(found), listed) == ({dropped, cut, buried}, {whole})


def test_list_pages_by_itself_and_says_when_there_is_more(client, run, monkeypatch):
    monkeypatch.setattr(listing, "_PAGE", 2)
    histories = [started() for _ in range(5)]
    for history in histories:
        client.services.catalog.index.note(history.record)
    newest = [history.case for history in reversed(histories)]
    assert [row["case"] for row in json.loads(run("list", "--json").stdout)] == newest
    result = run("list", "--limit", "3", "--status", "awaiting_approval")
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["CASE", *newest[:3]]
    assert "raise --limit" in result.stderr
    assert run("list", "--status", "closed").stdout == "No cases.\n"
    assert run("list", "--status", "open").exit_code == 2


def test_the_filters_offer_every_value_that_a_case_can_have():
    hints = get_type_hints(listing.list_cases)
    kinds = {"status": Status, "outcome": Outcome, "decision": Decision, "mode": Mode}
    for name, kind in kinds.items():
        assert get_args(get_args(hints[name])[0]) == get_args(kind)


def test_stats_shows_warnings_missing_prices_and_failed_sends(client, run):
    history = started(model="openai:unknown").review(after=2).answer(order="sufficient")
    send = {"notice": "n", "kind": "question", "sequence": 1, "channel": "desk"}
    history.amend(Delivered, status="failed", problem="HTTP 500 \x1b[2J", **send)
    client.services.catalog.index.note(history.record)
    result = run("stats", "--since", "7d")
    assert "openai:unknown: no price" in result.stdout
    assert f"{history.case}" in result.stdout and "HTTP 500 \\x1b[2J" in result.stdout
    assert "under 10 seconds" in result.stderr and "Over 98%" in result.stderr
    figures = json.loads(run("stats", "--since", "2020-01-31", "--json").stdout)
    assert (figures["cost"], len(figures["warnings"]), len(figures["days"])) == (None, 2, 366)
    assert figures["latest_failed_sends"][0]["case"] == history.case
    assert json.loads(run("stats", "--rubric", "other", "--json").stdout)["decisions"] == 0
    with pytest.raises(InputError, match="such as 7d"):
        run("stats", "--since", "lately")
