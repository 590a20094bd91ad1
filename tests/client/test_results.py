"""Results over a real store: the command, the routes, upgrades, rotation and removal."""

import asyncio
import csv
import io
import json
import secrets
import sqlite3
from contextlib import closing

import pytest
from typer.testing import CliRunner

from onrecord import Client, Subject, Text
from onrecord.catalog.catalog import Catalog
from onrecord.cli import listing
from onrecord.errors import InputError, NotFoundError, RefusedError
from tests.catalog.test_listing import stored
from tests.support.cases import eventually, rubric
from tests.support.nurses import nurse
from tests.support.records import Site


@pytest.fixture
def offline(seaweedfs, tmp_path):
    """A store with three nurses, and a catalog as a migration leaves it: with no summaries."""
    site, warnings = Site(seaweedfs), []
    with closing(Catalog.open(site.but(home=tmp_path))) as catalog:
        client = Client(site.settings, site.open(), catalog, on_warning=warnings.append)
        for n, name in enumerate(("Zoë Example", "Bo Example", "Cy Example")):
            terms = {"name": name, "email": f"n{n}@example.com"}
            case = stored(client, nurse(f"C-{n}", years=f"P{n + 2}Y", terms=terms))
            catalog.index.note(client.services.casebook.read(case))
        with closing(sqlite3.connect(tmp_path / "catalog.db")) as database:
            emptied = (f"DELETE FROM {t};" for t in ("summaries", "cells", "grams", "layouts"))
            database.executescript(f"UPDATE cases SET summarised = -1; {' '.join(emptied)}")
        yield client, site, warnings


async def test_old_cases_are_read_when_first_asked_for(offline, monkeypatch):
    client, _, warnings = offline
    monkeypatch.setattr("onrecord.client.rankings.CATCH_UP", 2)
    partly = await client.results("nurse")
    assert (len(partly.items), partly.unread) == (2, 1) and "reindex" in warnings.pop()
    assert [row.name for row in (await client.cases(search="zoe")).items] == ["Zoë Example"]
    assert (len((await client.results("nurse")).items), warnings) == (3, [])


@pytest.mark.long
def test_the_command_outlives_key_rotation_and_a_rebuild(offline, monkeypatch, tmp_path):
    client, site, _ = offline
    monkeypatch.setattr(listing, "with_client", lambda work: asyncio.run(work(client)))

    def run(*arguments):
        return CliRunner().invoke(listing.app, arguments, catch_exceptions=False).stdout

    before = run("results", "nurse", "--csv", "--sort", "years")
    rows = [(row["name"], row["years"]) for row in csv.DictReader(io.StringIO(before))]
    assert rows == [
        ("Cy Example", "4 years"),
        ("Bo Example", "3 years"),
        ("Zoë Example", "2 years"),
    ]
    client.services.records.rotate_signing_key()
    client.services.records.retire_master_keys()
    client = Client(site.settings, site.open(), client.services.catalog)
    assert run("results", "nurse", "--csv", "--sort", "years") == before
    assert "Zoë Example (C-0)" in run("list", "--search", "N0@")
    run("reindex")
    assert run("results", "nurse", "--csv", "--sort", "years") == before
    assert len(json.loads(run("results", "nurse", "--json", "--where", "years>=3y"))) == 2
    assert run("results", "nurse", "-o", str(tmp_path / "a.xlsx")).startswith("Wrote 3 rows")
    assert run("results", "incident") == "incident has no cases yet.\n"
    with pytest.raises(NotFoundError, match='did you mean "nurse"'):
        run("results", "nurses")
    with pytest.raises(InputError, match="cannot be written"):
        run("results", "nurse", "-o", str(tmp_path / "no" / "a.csv"))


@pytest.fixture
def name():
    return f"r{secrets.token_hex(5)}"


async def listed(client, name, count):
    async def found():
        rows = (await client.results(rubric(name=name))).items
        return rows if len(rows) == count else None

    return await eventually(found)


@pytest.mark.long
@pytest.mark.usefixtures("prompt_erasure")
async def test_erasing_an_address_takes_the_cases_invited_under_an_id(web, name):
    client, email = web.client, f"{name}@example.com"
    people = [
        Subject(id=f"{name}-1", place="1", email=email.title(), name=f"Ana {name}"),
        Subject(id=f"{name}-2", place="2", email=f"x{email}", name="Bo Example"),
        Subject(id=f"{name}-3", place="3", email=f"x{email}", name="Cy Example"),
    ]
    ana, *others = await client.invite_all(rubric(name=name), people)
    await listed(client, name, 3)
    with pytest.raises(RefusedError, match="more than one person"):
        await client.services.erasures.plan_for_subject(f"x{email}")
    plan = await client.services.erasures.plan_for_subject(email)
    assert await client.erase(*plan.cases, by="Robin") == [ana.case]
    assert {row.case for row in (await client.results(name)).items} == {o.case for o in others}
    assert not (await client.cases(search=f"ana {name}")).items


@pytest.mark.long
async def test_screenings_have_names_and_a_key_is_found_beside_a_subject(web, name):
    client, screening = (
        web.client,
        rubric("order", name=name, decision={"pass": 0.7, "reject": 0.4}),
    )
    row = Subject(id=f"{name}@example.com", place="1", name="<b>Ana</b>", text="order: A-17")
    (screened,) = [each async for each in client.screen_all(screening, [row])]
    assert (await listed(client, name, 1))[0].name == "<b>Ana</b>"
    again = await client.screen(screening, Text(row.text, "row"), subject=row.id)
    assert again.case == screened.case.case
    keyed = await client.start(screening, key=f"T-{name}", subject="Someone Else")
    assert [each.case for each in (await client.cases(search=f"T-{name}")).items] == [keyed.case]

    api, staff = await web.bearer("integrator"), await web.browser("operator")
    found = (await api.get(f"/v1/rubrics/{name}/results", params={"search": "ana"})).json()
    assert [each["case"] for each in found["items"]] == [screened.case.case]
    assert (await api.get(f"/v1/rubrics/{name}/results?sort=nothing")).status_code == 422
    assert (await api.get("/v1/rubrics/pyproject.toml/results")).status_code == 404
    for path in (f"/results/{name}", f"/cases?q={name}"):
        page = (await staff.get(path)).text
        assert "&lt;b&gt;Ana" in page and "<b>Ana" not in page
    refused = await staff.get(f"/results/{name}?field=order&value=maybe")
    assert refused.status_code == 422 and 'value="maybe"' in refused.text
