import asyncio
import csv
import io
import json
import time
from datetime import timedelta

import pytest
from typer.testing import CliRunner

from onrecord.catalog.versions import Candidate
from onrecord.cli import serve
from onrecord.errors import InputError, NotFoundError, SettingsError
from onrecord.workers.links import notice_link
from tests.support.cases import rubric


@pytest.fixture
def run(web, monkeypatch):
    """The command line, in a thread, over the tests' own client."""

    async def run(*arguments, status=0):
        loop = asyncio.get_running_loop()

        def with_client(work):
            return asyncio.run_coroutine_threadsafe(work(web.client), loop).result()

        monkeypatch.setattr(serve, "with_client", with_client)
        invoke = CliRunner().invoke
        result = await asyncio.to_thread(invoke, serve.app, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        run.stderr = result.stderr
        return result.stdout

    return run


def opens(web, url):
    return web.site.linked_case(url.strip().rpartition("/r/")[2])


async def test_a_bad_row_fails_alone_and_a_second_run_attaches(web, run, tmp_path):
    id = f"=ann-{time.time_ns()}"
    table = tmp_path / "people.csv"
    table.write_text(f"id,email,note\n{id},ann@example.com,order: A-17\nbo,no address,\n")
    outputs = [await run("invite", "career-profile", "--csv", str(table), status=1) for _ in "12"]
    (ann, bo), (again, _) = (list(csv.DictReader(io.StringIO(each))) for each in outputs)
    assert (ann["subject"], ann["problem"]) == (f"'{id}", "")
    assert await opens(web, ann["url"]) == ann["case"] == again["case"]
    assert (bo["url"], "email" in bo["problem"]) == ("", True)
    assert [each.internal for each in (await web.client.wait(ann["case"])).evidence] == [True]


async def test_progress_is_shown_beside_the_links_and_never_among_them(run, tmp_path, monkeypatch):
    monkeypatch.setattr("onrecord.cli.progress.ROWS_A_LINE", 2)
    table = tmp_path / "people.csv"
    table.write_text(f"id,email\nann-{time.time_ns()},\nbo,no address\ncy,none either\n")
    command = ("invite", "career-profile", "--csv", str(table))
    assert len((await run(*command, status=1)).splitlines()) == 4
    assert run.stderr.count("Inviting") == run.stderr.count("Inviting: 2 of 3\n") == 1
    assert len(json.loads(await run(*command, "--json", status=1))) == 3
    assert "Inviting" not in run.stderr
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    assert len(json.loads(await run(*command, "--json", status=1))) == 3
    assert "3/3" in run.stderr


async def test_a_table_is_invited_to_a_published_rubric_with_context(web, run, tmp_path):
    name, versions = f"published-{time.time_ns()}", web.site.catalog.versions
    call = {"tool": "logs", "arguments": {"service": "{service}"}}
    needy = rubric({"id": "cause", "actions": {"weak": [call]}}, name=name)
    versions.add(Candidate(rubric=needy, source="", author="Ann"))
    versions.promote(name, 1, "Ann")
    (table := tmp_path / "people.csv").write_text("id\nann\n")
    with pytest.raises(InputError, match="--context service=VALUE"):
        await run("invite", name, "--csv", str(table))
    printed = await run("invite", name, "--csv", str(table), "--context", "service=cart", "--json")
    state = await web.client.services.cases.state(json.loads(printed)[0]["case"])
    assert (state.rubric.name, state.terms.context) == (name, {"service": "cart"})


async def test_one_person_is_invited_again_and_revoked(web, run):
    made = json.loads(await run("invite", "career-profile", "--email", "a@example.com", "--json"))
    second = await run("invite", "--case", made["case"], "--expires", "2h")
    assert await opens(web, made["url"]) == await opens(web, second) == made["case"]
    usual, brief = await web.client.links(made["case"])
    assert usual.expires_at > (await web.client.show(made["case"])).deadline
    assert brief.expires_at - brief.created_at == pytest.approx(timedelta(hours=2), rel=0.01)
    assert await run("revoke", made["case"]) == "Revoked 2 links.\n"
    assert await opens(web, second) is None


async def test_a_token_is_shown_once_and_can_be_revoked_by_name(web, run):
    name = f"Helpdesk {time.time_ns()}"
    secret = (await run("token", "create", name, "--expires", "90d")).strip()
    http = web.anonymous(headers={"Authorization": f"Bearer {secret}"})
    assert (await http.get("/v1/me")).json() == {"name": name, "roles": ["integrator"]}
    listed = await run("token", "list") + await run("token", "list", "--json")
    assert (name in listed, secret in listed) == (True, False)
    await run("token", "revoke", name)
    assert (await http.get("/v1/me")).status_code == 401


async def test_a_printed_link_signs_in_and_the_log_shows_it(web, run):
    name, http = f"Ann {time.time_ns()}", web.anonymous()
    await http.post((await run("sign-in", "--name", name, "--role", "auditor")).strip())
    assert (await http.get("/v1/me")).json() == {"name": name, "roles": ["auditor"]}
    assert "sign-in" in await run("access-log", "--name", name)


async def test_what_cannot_be_linked_to_is_explained(web, client):
    with pytest.raises(NotFoundError):
        await web.client.invite("case-" + "f" * 24)
    with pytest.raises(InputError, match="roles: integrator"):
        await web.client.sign_in_link("Ann Example", ["boss"])
    with pytest.raises(SettingsError, match="ONRECORD_WEB_URL"):
        await client.invite_all(rubric(), [])


async def test_a_notice_has_one_link_however_often_it_is_retried_and_none_once_revoked(web):
    case = (await web.client.start(rubric())).case
    record = await web.client.services.cases.read(case)

    def link():
        return notice_link(web.site.catalog, web.site.records, web.url, record)

    assert link() == link()
    assert await opens(web, link()) == case
    await web.client.revoke_links(case)
    assert link() is None
