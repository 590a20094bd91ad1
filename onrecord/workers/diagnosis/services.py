"""The rest of what a worker uses: the database, tools, channels and the model."""

import asyncio
import time
from contextlib import closing
from datetime import UTC, datetime

from sqlalchemy import inspect, text

from onrecord.assessors.models import assessor_for, check_model
from onrecord.catalog.database import Database
from onrecord.catalog.migrating import HEAD, VERSION_TABLE, migrate
from onrecord.outbound.channels import Channels
from onrecord.outbound.tools import Toolbox
from onrecord.policy.requests import Passage, Request
from onrecord.rubrics.schema import Criterion
from onrecord.settings import Settings
from onrecord.workers.diagnosis.findings import Finding, failed, ok, warning


def database(settings: Settings, *, fix: bool, embedded: bool) -> Finding:
    with closing(Database(settings, lambda: datetime.now(UTC))) as opened:
        with opened.reading() as connection:
            schema = ""
            if inspect(connection).has_table(VERSION_TABLE):
                schema = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")) or ""
        if fix or schema > HEAD:  # Migrating refuses a newer schema, and says why.
            migrate(opened)
    if schema < HEAD and not fix:
        return warning(
            f"{opened.name} answers. The next process to start will give it schema {HEAD}.",
            "Run `onrecord doctor --fix` to do that now.",
        )
    if settings.database_url is None and not embedded:
        return warning(
            f"It is SQLite, at {opened.name}, which other machines and containers cannot share.",
            "For more than one, set ONRECORD_DATABASE_URL to a PostgreSQL database.",
        )
    return ok(f"{opened.name} has schema {HEAD}.", fixed=schema < HEAD)


async def tools(settings: Settings) -> Finding:
    """MCP servers are asked what they offer. No tool is called."""
    toolbox = await asyncio.to_thread(Toolbox.from_settings, settings)
    names = [name for name, table in settings.tools.items() if table.get("enabled", True)]
    offered = await toolbox.describe(names)
    if absent := [name for name in names if name not in offered]:
        return failed(
            f"Not offered by their servers: {', '.join(absent)}.",
            f"Check each one's command or url, and its tool, in {settings.config_file}.",
        )
    return ok(f"Declared correctly: {', '.join(names)}." if names else "None are declared.")


def channels(settings: Settings) -> Finding:
    Channels.from_settings(settings)
    if names := [name for name, table in settings.channels.items() if table.get("enabled", True)]:
        return ok(f"Declared correctly: {', '.join(names)}. Nothing was sent.")
    return ok("None are declared.")


async def model(settings: Settings, *, fix: bool, call: bool) -> Finding:
    name = settings.model
    check_model(name, settings, credentials=True)
    is_local, downloaded = name.partition(":")[0] == "local", False
    if is_local:
        from onrecord.assessors.local import download

        if name != "local":
            await asyncio.to_thread(assessor_for, name, settings)  # Reads its calibration.
        folders = (download.entailment_folder(settings), download.embedding_folder())
        if downloaded := not all(folder.is_dir() for folder in folders):
            if not (fix or call):
                return warning(
                    f"{name} has no weights here yet, so the first case waits for a download.",
                    "Run `onrecord doctor --fix` to download them now.",
                )
            await asyncio.to_thread(download.prepare, settings)
    if call:
        return await _call(settings)
    has = "its weights" if is_local else "a key or a server of its own"
    return ok(f"{name} has {has}. It was not called; --call-model does that.", fixed=downloaded)


async def _call(settings: Settings) -> Finding:
    assessor = await asyncio.to_thread(assessor_for, settings.model, settings)
    request = Request(
        setup=assessor.setup(),
        criteria=(Criterion(id="order", text="The customer gives the order number."),),
        passages=(Passage(evidence="e1", kind="note", name="note", text="My order is A-17."),),
    )
    began = time.monotonic()
    reply = await assessor.assess(request)
    if reply.flaw or not reply.claims:
        return failed(
            f"{settings.model} answered, but its output was {reply.flaw or 'empty'}.",
            "Use a model and a server with structured output; see docs/models.md.",
        )
    seconds = time.monotonic() - began
    return ok(f"{settings.model} answered in {seconds:.1f} s, with {reply.usage.tokens} tokens.")
