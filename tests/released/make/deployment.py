"""Runs the scenarios on real servers, and stores all that those and the shop's people then hold."""

import asyncio
import json
import os
import re
import shutil
import sqlite3
import tarfile
from contextlib import AsyncExitStack, chdir, closing
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

from onrecord import Client, Settings, Setup
from onrecord.assessors.exchanges import exchange
from onrecord.assessors.rendering import PROMPT_VERSION, render, render_ballot
from onrecord.catalog.tables import metadata
from onrecord.catalog.tokens import Identity
from tests.released.make import scenarios
from tests.released.make.files import GIVEN, write_json
from tests.support import servers
from tests.support.authority import Authority
from tests.support.cases import ScriptedAssessor, eventually, running_worker
from tests.support.post_office import Dovecot, PostOffice
from tests.support.receivers import WebhookReceiver
from tests.support.web import in_process

EXAMPLES = Path(__file__).parents[3] / "examples"
_OF_THIS_RUN = re.compile(r"__pycache__|grpc\.pem|LOG|server\.log|m\d+|.*(\.sock|-shm|-wal)")
_BRIEF = ("Send", "Announce", "Archive", "Checkpoint", "PublishCheckpoint", "Remove")
_OF_A_CASE = ("", "/transcript", "/evidence/e1", "/ratings", "/links", "/handoff", "/seen")
_OF_THE_SHOP = """
    cases cases?search=kim cases?subject=C-1 cases?raised=true approvals
    removals streams/support-bot suggestions rubrics/returns/results rubrics/survey/results
    rubrics/returns/results?sort=paid rubrics/hiring/results?all_cases=true rubrics/audit/versions
    rubrics/returns/versions/1 rubrics/audit/comparisons/1 rubrics/replies/history
    stats?since=2020-01-01T00:00:00Z access-log?name=Robin
"""


class Prompted(ScriptedAssessor):
    """It notes each exchange as a provider's assessor does."""

    def setup(self):
        return Setup(model="openai:fictional", prompt=PROMPT_VERSION)

    async def assess(self, request):
        reply = await super().assess(request)
        noted = exchange(render(request), "{}", "req-1", criteria=len(request.criteria))
        return reply.model_copy(update={"exchange": noted})

    async def select(self, ballot):
        noted = exchange(render_ballot(ballot), "{}", "req-2", criteria=None)
        return (await super().select(ballot)).model_copy(update={"exchange": noted})


class Shop(SimpleNamespace):
    async def sent_everything(self, condition=lambda: True):
        """Waits for the condition, and then for every workflow that ends by itself."""
        temporal = await self.client.services.connection.temporal()

        async def is_quiet():
            if not condition():
                return False
            await asyncio.sleep(1)  # The list of workflows lags.
            running = temporal.list_workflows("ExecutionStatus = 'Running'")
            return not [e async for e in running if e.workflow_type.partition(".")[2] in _BRIEF]

        await eventually(is_quiet, 120)


async def save(folder, scratch):
    store = servers.seaweedfs_server(scratch / "shop")
    home = shutil.copytree(GIVEN / "home", store.settings.home, dirs_exist_ok=True)
    shutil.copy(EXAMPLES / "folder_helpdesk.py", home)
    async with AsyncExitStack() as stack:
        enter, authority = stack.enter_context, Authority(scratch / "authority", days=36500)
        enter(chdir(home))
        temporal = enter(servers.temporal_server(scratch / "temporal"))
        enter(store)
        mailbox = enter(Dovecot())
        shop = Shop(hook=enter(WebhookReceiver()), post=enter(PostOffice(mailbox)), held={})
        os.environ.update(
            HOOK_URL=shop.hook.url, HOOK_SECRET=shop.hook.secret, MAIL_PASSWORD=mailbox.password
        )
        settings = Settings.load(
            **servers.deployment_of(store, temporal).model_dump(exclude_unset=True),
            timestamp_url=enter(authority.serving()),
            timestamp_certificate=Path(
                shutil.copy(authority.certificate, folder / "authority.pem")
            ),
            channels={"mail": shop.post.table("MAIL_PASSWORD", starts="mails", rubrics="mails")},
        )
        shop.client = await stack.enter_async_context(await Client.connect(settings))
        shop.web = await stack.enter_async_context(in_process(shop.client, settings.web_url))
        shop.assessor = Prompted()
        await scenarios.publish(shop.client)
        async with running_worker(settings, shop.assessor):
            await _play(shop)
            await _export(shop, folder)
        await _save_histories(shop, folder)
        await shop.client.erase(shop.held["cases"]["doomed"], by="Sam", wait=False)
        _admit_people(shop)
        write_json(folder / "answers.json.xz", await _answers(shop))
        write_json(folder / "webhooks.json.xz", {e.id: e.json for e in shop.hook.accepted})
        write_json(folder / "held.json", shop.held)
    _pack(scratch / "shop", folder / "shop.tar.xz")


async def _play(shop):
    cases = shop.held["cases"] = {}
    for scenario in (*scenarios.CLOSED, *scenarios.OTHERS):
        print(scenario.__name__, flush=True)
        cases[scenario.__name__] = await scenario(shop)
        if scenario is scenarios.escalated:  # So the rest is signed by another key than the first.
            await shop.client.checkpoint()
            shop.client.services.records.rotate_signing_key()
    await shop.sent_everything()


async def _export(shop, folder):
    client, cases = shop.client, shop.held["cases"]
    (folder / "receipt.json").write_text(await client.receipt(cases["conversation"]))
    await client.personal_data(cases["conversation"], Path("../personal.zip"), by="Robin")
    await client.checkpoint(full=True)
    await shop.sent_everything()
    (folder / "checkpoints").mkdir()
    for each in shop.hook.of("checkpoint"):
        number = each.json["data"]["checkpoint"]["number"]
        (folder / f"checkpoints/{number}.json").write_bytes(each.body)
    (folder / "bundles").mkdir()
    for name in (*(each.__name__ for each in scenarios.CLOSED), "mailed", "ticket", "waiting"):
        await client.export(cases[name], folder / f"bundles/{name}.zip", readable=True, by="Robin")
    await client.export(cases["erased"], folder / "bundles/erased.zip")
    shop.held["public_keys"] = await client.public_keys()
    client.services.records.back_up_keys(folder / "keys.jsonl")


async def _save_histories(shop, folder):
    """Every case's runs that no bundle has, and one history of each shape of the other types."""
    temporal, records = (
        await shop.client.services.connection.temporal(),
        shop.client.services.records,
    )
    cases = shop.held["cases"]
    bundled = {cases[each.__name__] for each in scenarios.CLOSED}
    shapes, keys = {}, {}
    async for run in temporal.list_workflows():
        case = run.id.partition("/")[0]
        if run.id in bundled or case in (cases["erased"], cases["purged"]):
            continue
        history = await temporal.get_workflow_handle(run.id, run_id=run.run_id).fetch_history()
        shape = (run.workflow_type, *(each.event_type for each in history.events))
        if shape in shapes:
            continue
        about = {"id": run.id, "type": run.workflow_type, "status": run.status.name}
        shapes[shape] = about | {"history": json.loads(history.to_json())}
        if case.startswith("case-"):
            keys[case] = records.key(case).secret.hex()
    write_json(folder / "histories.json.xz", {"keys": keys, "runs": list(shapes.values())})


def _admit_people(shop):
    tokens, life = shop.client.services.catalog.tokens, timedelta(days=90 * 365)
    team = Identity(name="Ann", roles=("operator",), rubrics=("ret*",))
    shop.held |= {
        "token": tokens.create("Sam", ["admin", "auditor", "operator", "approver"])[0],
        "team_token": tokens.create(team.name, team.roles, life, team.rubrics)[0],
        "revoked_token": tokens.create("Kit", ["admin"])[0],
        "session": tokens.start_session(team, life),
        "sign_in": tokens.create_sign_in(team, life),
    }
    tokens.revoke("Kit")


async def _answers(shop):
    cases = shop.held["cases"]
    paths = [f"cases/{cases[name]}" for name in cases if name != "continued"]
    paths += [f"cases/{cases['conversation']}{each}" for each in (*_OF_A_CASE, "/explain")]
    paths += [f"cases/{cases['mailed']}/transcript", f"cases/{cases['screening']}/erasure-plan"]
    paths += [f"judgements/{cases['judged']}", f"cases/{cases['judged']}/ratings"]
    http = shop.web.anonymous(headers={"Authorization": f"Bearer {shop.held['token']}"})
    answers = {}
    for path in (*paths, *_OF_THE_SHOP.split()):
        response = await http.get(f"/v1/{path}")
        assert response.status_code in (200, 410), (path, response.text)
        body = response.json()
        if path.endswith("/explain"):  # Without its prose, and what depends on the day.
            body = {
                k: v for k, v in body.items() if k not in ("summary", "checked", "verification")
            }
        answers[f"/v1/{path}"] = {"status": response.status_code, "body": body}
    return answers


def _pack(shop, path):
    """The home and the store's own files, since a record names its blobs by their S3 versions."""
    with closing(sqlite3.connect(shop / "home/catalog.db")) as database:
        for table in metadata.tables:
            assert database.execute(f"SELECT * FROM {table}").fetchone(), f"{table} has no row"
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def anonymous(member):
        if _OF_THIS_RUN.fullmatch(Path(member.name).name):
            return None
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return member

    with tarfile.open(path, "x:xz") as archive:
        for name in ("home", "data"):
            archive.add(shop / name, name, filter=anonymous)
