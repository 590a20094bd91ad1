"""The catalog: its database, the disk under it, and whether its index knows the store's cases."""

from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import islice

from sqlalchemy import inspect, select, text

from onrecord.catalog import tables
from onrecord.catalog.catalog import Catalog
from onrecord.catalog.database import Database
from onrecord.catalog.migrating import HEAD, VERSION_TABLE, migrate
from onrecord.errors import DamagedError
from onrecord.record.entries import ERASURE
from onrecord.record.keyring import Keyring
from onrecord.record.store import Buckets, Store
from onrecord.settings import Settings
from onrecord.workers import disk, stack
from onrecord.workers.diagnosis.findings import Finding, failed, ok, warning
from onrecord.workers.stack import web
from onrecord.workers.stack.home import Home

INDEX_LAG = timedelta(seconds=10)
_SAMPLE = 20  # Ids are random, so the first few are a fair sample.
_ROOMY_BYTES = 10**9
_RESTORE = (
    "Stop onrecord (`onrecord down`), restore the catalog if you have a backup, and run "
    "`onrecord reindex`. Without a backup, tokens, links and published rubrics are lost."
)


def room(settings: Settings) -> Finding:
    if not disk.holds_data(settings):
        return ok("No data is kept on this machine.")
    free = disk.require_room(settings)
    detail = f"{free / 10**9:.1f} GB are free under {settings.home}."
    return ok(detail) if free >= _ROOMY_BYTES else warning(detail, "Make room before it runs out.")


def database(settings: Settings, *, fix: bool, embedded: bool) -> Finding:
    with closing(_open(settings)) as opened:
        schema = _schema(opened)
        if fix or schema > HEAD:  # Migrating refuses a newer schema, and says why.
            migrate(opened)
        if fix or schema:
            Catalog(opened, settings).ping()
    if embedded and _stack_has_lost_it(settings):
        return failed(f"{opened.name} is not the catalog that the running stack opened.", _RESTORE)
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
    return ok(f"{opened.name} has schema {HEAD}, and takes writes.", fixed=schema < HEAD)


def index(settings: Settings, *, embedded: bool) -> Finding:
    """A catalog that was lost is made again, empty, by the next process, and then looks well."""
    buckets = Buckets.open(settings)
    if Keyring.fetch(buckets.unlocked) is None:  # Opening the store would make one.
        return ok("There are no cases yet.")
    store = Store.open(buckets)
    sample = list(islice(store.cases(), _SAMPLE))
    with closing(_open(settings)) as opened:
        has_tables = bool(_schema(opened))
        known = _known(opened, sample) if has_tables else set()
    if not (missing := [case for case in sample if case not in known and _is_due(store, case)]):
        return ok("It knows the store's cases, going by a sample.")
    # Another machine's SQLite is not the deployment's catalog.
    if not has_tables and (embedded or settings.database_url):
        return failed("The store holds cases, but the catalog has no tables.", _RESTORE)
    return warning(
        f"Of {len(sample)} cases in the store, lists and inboxes lack {len(missing)}, "
        f"such as {missing[0]}.",
        "Run `onrecord reindex`. If the catalog was lost, restore its backup first.",
    )


def _open(settings: Settings) -> Database:
    return Database(settings, lambda: datetime.now(UTC))


def _schema(database: Database) -> str:
    with database.reading() as connection:
        if not inspect(connection).has_table(VERSION_TABLE):
            return ""
        return connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")) or ""


def _known(database: Database, cases: list[str]) -> set[str]:
    column = tables.cases.c.case_id
    with database.reading() as connection:
        return set(connection.scalars(select(column).where(column.in_(cases))))


def _is_due(store: Store, case: str) -> bool:
    """Whether the index should have it by now. An erased case is left out on purpose."""
    try:
        last = (chain := store.find_chain(case)) and chain.last()
    except DamagedError:  # `reindex` names it. One bad case must not keep a deployment down.
        return True
    if not last or last.header.kind == ERASURE:
        return False
    return last.header.at < datetime.now(UTC) - INDEX_LAG


def _stack_has_lost_it(settings: Settings) -> bool:
    """Only a process that was there before can tell that the file has been replaced."""
    if stack.status(settings).services["web"].state != "running":
        return False
    return web.has_lost_its_catalog(Home(settings.home).read_state().start("web").ports)
