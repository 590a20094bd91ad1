"""A stack of stand-ins, in a home of the test's own."""

import pytest

from onrecord.settings import Settings
from onrecord.workers import stack
from onrecord.workers.stack import environment, services
from tests.support.stand_ins import stand_in


@pytest.fixture
def use_worker(monkeypatch):
    def use(*arguments, **options):
        servers = [stand_in(services.TEMPORAL), stand_in(services.STORE)]
        worker = stand_in(services.WORKER, *arguments, **options)
        monkeypatch.setattr(services, "STAGES", [servers, [worker], [stand_in(services.WEB)]])

    return use


@pytest.fixture
def settings(tmp_path, monkeypatch, use_worker):
    use_worker()
    (tmp_path / "package").mkdir()
    monkeypatch.setattr(environment, "PACKAGE", tmp_path / "package")
    monkeypatch.setenv("ONRECORD_HOME", str(tmp_path / "home"))
    settings = Settings.load()
    yield settings
    stack.down(settings)
