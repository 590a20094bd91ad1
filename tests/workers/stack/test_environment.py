"""Which settings and secrets the stack's worker gets, and which changes restart it."""

import stat

import pytest

from onrecord.settings import Settings
from onrecord.workers import stack
from onrecord.workers.stack import environment
from tests.support.stand_ins import files_in, kill, pids, worker_variables


def test_the_worker_reads_back_exactly_the_settings_that_ensure_returns(settings, monkeypatch):
    given = Settings(redact=False, prices={"m": (1, 2.5)}, database_url="sqlite:///a b.db")
    filled = stack.ensure(given)
    for name, value in worker_variables(settings).items():
        if name.startswith("ONRECORD_"):
            monkeypatch.setenv(name, value)
    assert Settings.load().model_dump() == filled.model_dump()


def test_secrets_stay_out_of_other_users_sight_and_api_keys_off_the_disk(settings, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-marker")
    secret = stack.ensure(settings).s3_secret_key.get_secret_value()
    assert stat.S_IMODE(settings.home.stat().st_mode) == 0o700
    for name in ("master.key", "stack/state.json", "logs/worker.log"):
        assert stat.S_IMODE((settings.home / name).stat().st_mode) == 0o600
    assert not [path for path in files_in(settings.home) if b"sk-marker" in path.read_bytes()]
    assert secret not in stack.status(settings).model_dump_json()


@pytest.mark.parametrize("change", ["key", "setting", "config", "code"])
def test_a_change_restarts_only_what_it_concerns(settings, monkeypatch, change):
    stack.ensure(settings)
    before = pids(settings)
    match change:
        case "key":
            monkeypatch.setenv("ANTHROPIC_API_KEY", "new")
        case "setting":
            monkeypatch.setenv("ONRECORD_MODEL_TIMEOUT", "7")
        case "config":
            settings.config_file.write_text('[tools.search]\nkind = "http"')
        case "code":
            (environment.PACKAGE / "upgraded.py").touch()
    stack.ensure(Settings.load())
    restarted = {name for name, pid in pids(settings).items() if pid != before[name]}
    assert restarted == ({"worker"} if change == "key" else {"worker", "web"})


def test_a_shell_without_a_secret_does_not_take_it_away(settings, monkeypatch):
    tools = {"crm": {"headers": {"Authorization": {"env": "CRM_TOKEN"}}}}
    with monkeypatch.context() as shell:
        shell.setenv("OPENAI_API_KEY", "key")
        shell.setenv("CRM_TOKEN", "token")
        stack.ensure(Settings(tools=tools))
    before = pids(settings)
    stack.ensure(Settings(tools=tools, model="openai:other"))
    assert pids(settings)["worker"] == before["worker"]

    monkeypatch.setenv("OPENAI_LOG", "info")
    stack.ensure(Settings(tools=tools))
    assert pids(settings)["worker"] != before["worker"]
    wanted = {"OPENAI_API_KEY": "key", "CRM_TOKEN": "token", "OPENAI_LOG": "info"}
    assert wanted.items() <= worker_variables(settings).items()


def test_a_key_is_never_paired_with_another_shells_address(settings, monkeypatch):
    with monkeypatch.context() as shell:
        shell.setenv("OPENAI_API_KEY", "key")
        shell.setenv("ANTHROPIC_API_KEY", "other")
        stack.ensure(settings)
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1")
    stack.ensure(settings)
    assert "OPENAI_API_KEY" not in worker_variables(settings)
    assert worker_variables(settings)["ANTHROPIC_API_KEY"] == "other"


def test_a_key_that_died_with_the_worker_is_named(settings, monkeypatch, capsys):
    with monkeypatch.context() as shell:
        shell.setenv("OPENAI_API_KEY", "key")
        stack.ensure(settings)
    kill(settings, "worker")
    stack.ensure(settings)
    assert "no longer has OPENAI_API_KEY" in capsys.readouterr().err


def test_only_the_model_given_to_up_is_remembered_and_only_until_down(settings):
    assert stack.ensure(Settings(model="openai:once")).model == "openai:once"
    assert stack.ensure(settings).model == "local"
    stack.ensure(settings, default_model="openai:chosen")
    assert stack.ensure(settings).model == stack.status(settings).model == "openai:chosen"
    assert stack.ensure(Settings(model="local")).model == "local"
    stack.down(settings)
    assert stack.ensure(settings).model == "local"
