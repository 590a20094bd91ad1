"""Every check, in the order that they are reported."""

import asyncio
import difflib
import os
import time
from collections.abc import Collection

from onrecord.errors import InputError
from onrecord.settings import Settings
from onrecord.workers import stack
from onrecord.workers.diagnosis import catalog, channels, services
from onrecord.workers.diagnosis.findings import Examination, Finding, ok, threaded, warning
from onrecord.workers.diagnosis.store import StoreChecks
from onrecord.workers.diagnosis.temporal import TemporalChecks
from onrecord.workers.stack.environment import environment_of

CHECKS = (
    *("settings", "disk", "temporal", "namespace", "retention", "search-attributes", "worker"),
    *("bucket", "key-bucket", "master-key", "keyring", "writes", "database", "index"),
    *("tools", "channels", "model"),
)
_PREFIX = "ONRECORD_"


async def diagnose(
    *, fix: bool = False, call_model: bool = False, skip: Collection[str] = (), wait: float = 0
) -> dict[str, Finding]:
    """Checks the configured deployment, again and again for `wait` seconds while any fails."""
    if unknown := sorted(set(skip) - set(CHECKS[1:])):
        raise InputError(f"cannot skip {unknown[0]!r}; the checks are {', '.join(CHECKS[1:])}")
    deadline = time.monotonic() + wait
    findings: dict[str, Finding] = {}
    while True:
        # A call costs money, so the model is asked once.
        called = ["model"] if call_model and findings else []
        latest = await _examine(Examination([*skip, *called]), fix, call_model)
        for name in CHECKS:
            was_fixed = name in findings and findings[name].status == "fixed"
            if name not in called and not (was_fixed and latest[name].status == "ok"):
                findings[name] = latest[name]
        if is_well(findings) or time.monotonic() >= deadline:
            return findings
        await asyncio.sleep(2)


def is_well(findings: dict[str, Finding]) -> bool:
    return all(each.status != "failed" for each in findings.values())


async def _examine(exam: Examination, fix: bool, call_model: bool) -> dict[str, Finding]:
    given = settings = None

    def load() -> Finding:
        nonlocal given, settings
        given = settings = Settings.load()
        settings = stack.ensure(given)
        if given.embedded:
            _borrow_the_workers_secrets(given)
        return _misspelt() or ok(
            f"The embedded stack is running, in {given.home}."
            if given.embedded
            else "They name a deployment, so the embedded stack is not used."
        )

    await exam.check("settings", threaded(load), "docs/installing.md lists every setting.")
    if read := given:  # Even if the stack did not start, since a full disk may be why.
        await exam.check("disk", threaded(lambda: catalog.room(read)), "Free some space on it.")
    if given is None or settings is None:
        unread = Finding(status="skipped", detail="It needs settings first.")
        return {name: exam.findings.get(name, unread) for name in CHECKS}
    embedded, correct = given.embedded, f"Correct it in {settings.config_file}."
    await asyncio.gather(
        TemporalChecks(settings, fix).run(exam),
        StoreChecks(settings, fix).run(exam),
        exam.check(
            "database",
            threaded(lambda: catalog.database(settings, fix=fix, embedded=embedded)),
            "Check ONRECORD_DATABASE_URL, and that the database exists and is running.",
        ),
        exam.check("tools", lambda: services.tools(settings), correct),
        exam.check(
            "model",
            lambda: services.model(settings, fix=fix, call=call_model),
            "See docs/models.md. The workers need the same variables.",
        ),
    )
    await exam.check(
        "channels",
        lambda: channels.channels(settings, has_catalog=exam.passed("database")),
        correct,
    )
    await exam.check(
        "index",
        threaded(lambda: catalog.index(settings, embedded=embedded)),
        "Check that the store and the database are still running.",
        needs=["keyring", "database"],
    )
    return exam.findings


def _borrow_the_workers_secrets(given: Settings) -> None:
    """The embedded worker keeps API keys that another terminal gave it."""
    for name, value in environment_of(stack.status(given).services["worker"].pid).items():
        if not name.startswith(_PREFIX):
            os.environ.setdefault(name, value)


def _misspelt() -> Finding | None:
    given = {name.upper().removeprefix(_PREFIX) for name in os.environ if name.startswith(_PREFIX)}
    known = [name.upper() for name in Settings.model_fields]
    for name in sorted(given.difference(known)):
        if meant := difflib.get_close_matches(name, known, 1, cutoff=0.8):
            detail = f"{_PREFIX}{name} is not a setting, and is ignored."
            return warning(detail, f"Did you mean {_PREFIX}{meant[0]}?")
    return None
