from contextlib import closing

import pytest
from sqlalchemy import delete

from onrecord.catalog import tables
from onrecord.catalog.catalog import Catalog
from onrecord.settings import Settings
from tests.support.histories import NOW
from tests.support.nurses import MemoryKeys
from tests.support.postgres import postgres  # noqa: F401


class Clock:
    now = NOW

    def __call__(self):
        return self.now


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def _opened(request, tmp_path_factory):
    url = None
    if request.param == "postgresql":
        url = request.getfixturevalue("postgres").new_database()
    prices = {"openai:priced": (2.0, 10.0)}
    settings = Settings(home=tmp_path_factory.mktemp("home"), database_url=url, prices=prices)
    clock = Clock()
    with closing(Catalog.open(settings, clock=clock)) as catalog:
        yield catalog, clock


@pytest.fixture
def clock(_opened):
    _opened[1].now = NOW
    return _opened[1]


@pytest.fixture
def keys():
    return MemoryKeys()


@pytest.fixture
def catalog(_opened, clock, keys):
    """An empty catalog, on each of the two databases."""
    with _opened[0]._database.writing() as connection:
        for table in reversed(tables.metadata.sorted_tables):
            connection.execute(delete(table))
    _opened[0].unlock(keys)
    return _opened[0]


@pytest.fixture
def index(catalog):
    return catalog.index


@pytest.fixture
def dump(catalog):
    """Every row of every table, as text."""

    def dump():
        with catalog._database.reading() as connection:
            every = tables.metadata.sorted_tables
            return repr([connection.execute(table.select()).all() for table in every])

    return dump


@pytest.fixture(params=["sqlite", "postgresql"])
def unopened(request, tmp_path):
    """Settings for a database with no tables."""
    if request.param == "sqlite":
        return Settings(home=tmp_path / "new home")
    return Settings(home=tmp_path, database_url=request.getfixturevalue("postgres").new_database())
