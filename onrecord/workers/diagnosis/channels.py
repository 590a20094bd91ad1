"""Asks each channel that can be asked whether it works. Nothing is sent or posted."""

import asyncio
from contextlib import closing
from pathlib import Path

from onrecord import extras
from onrecord.catalog.catalog import Catalog
from onrecord.errors import OnrecordError, RubricError
from onrecord.outbound.channels import Channels
from onrecord.outbound.desks.desk import Desk
from onrecord.outbound.mail import EmailTable, check_sending
from onrecord.policy.versions import LATEST
from onrecord.rubrics.loading import load_rubric
from onrecord.rubrics.schema import Rubric
from onrecord.settings import Settings
from onrecord.workers.diagnosis.findings import Finding, failed, ok


async def channels(settings: Settings, *, has_catalog: bool) -> Finding:
    declared = await asyncio.to_thread(Channels.from_settings, settings)
    if not declared.declared:
        return ok("None are declared.")
    works, problems = [], []
    for name, table in declared.declared.items():
        try:
            if desk := declared.desks.get(name):
                said = await desk.check()
                rubric = await starting_rubric(settings, desk.table.starts, has_catalog=has_catalog)
                if rubric:
                    _check_fit(desk, rubric, declared)
                works.append(f"{name}: {said}.")
            elif isinstance(table, EmailTable):
                if table.starts:
                    rubric = await starting_rubric(settings, table.starts, has_catalog=has_catalog)
                    if rubric:
                        _check_mail_fit(name, rubric, declared)
                works.append(f"{name}: {await _check_mail(table)}.")
        except OnrecordError as error:
            problem = str(error).rstrip(".")
            problems.append(f"{name}: {problem}{'' if problem.endswith('?') else '.'}")
    if problems:
        return failed("\n".join(problems), f"The channels are declared in {settings.config_file}.")
    names = ", ".join(declared.declared)
    return ok("\n".join([f"Declared correctly: {names}.", *works, "Nothing was sent."]))


async def starting_rubric(settings: Settings, starts: str, *, has_catalog: bool) -> Rubric | None:
    """What a channel's `starts` names. `None` if only the catalog could say, and it is down."""

    def find() -> Rubric | None:
        if (beside := settings.config_file.parent / Path(starts).expanduser()).is_file():
            return load_rubric(beside)
        if not has_catalog:
            return None
        name, _, number = starts.partition("@")
        with closing(Catalog.open(settings)) as catalog:
            stored = catalog.versions
            version = stored.get(name, int(number)) if number.isdecimal() else stored.live(starts)
        return version.rubric if version else load_rubric(starts)

    try:
        return await asyncio.to_thread(find)
    except RubricError as error:
        raise RubricError(f"starts: {str(error).rstrip('.')}") from None


async def _check_mail(table: EmailTable) -> str:
    if table.takes_replies:
        extras.require("mail")
    await check_sending(table)
    said = [f"mail is saved in {table.outbox}" if table.outbox else "the SMTP server lets us send"]
    if table.imap:
        from onrecord.outbound.imap import open_folder

        async with open_folder(table):
            said.append(f"{table.imap.folder} can be read")
    if table.takes_replies and not (table.authserv_id or table.outbox):
        said.append("without authserv_id, a sender is believed unless the mail server objects")
    return "; ".join(said)


def _check_mail_fit(name: str, rubric: Rubric, declared: Channels) -> None:
    if not declared.serves(name, rubric.name):
        raise RubricError(f'rubrics leaves out "{rubric.name}", which it starts; add it')
    if needed := sorted(LATEST.context_needed(rubric)):
        raise RubricError(f'starts: "{rubric.name}" needs {needed[0]}, which no mail can give')


def _check_fit(desk: Desk, rubric: Rubric, declared: Channels) -> None:
    if not declared.serves(desk.name, rubric.name):
        raise RubricError(f'rubrics leaves out "{rubric.name}", which it starts; add it')
    criteria = (*rubric.criteria, *(each for v in rubric.variants for each in v.criteria))
    valued = sorted({each.id for each in criteria if each.value})
    if stray := next((id for id in desk.table.fields if id not in valued), None):
        known = f"those with one are {', '.join(valued)}" if valued else "give it a value"
        raise RubricError(f'fields: "{rubric.name}" has no value "{stray}"; {known}')
