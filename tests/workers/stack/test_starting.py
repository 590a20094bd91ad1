"""The stack's bookkeeping, with processes that start at once in place of the real services."""

import json
import os
import shutil
import signal
import socket
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from typer.testing import CliRunner

from onrecord.cli.stack import app
from onrecord.errors import DamagedError, SettingsError, UnavailableError
from onrecord.settings import Settings
from onrecord.workers import stack
from onrecord.workers.stack import environment, keeper, services, starting
from onrecord.workers.stack.launch import Launch

IDLE = "import time; time.sleep(120)"


def stand_in(service, script=IDLE, ready=True):
    def launch(current):
        variables = service.launch(current).environment if service.name == "worker" else {}
        return Launch(
            [sys.executable, "-IS", "-c", script], current.home.folder(service.name), variables
        )

    return replace(service, launch=launch, ready=lambda _: ready)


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


def pids(settings):
    return {name: service.pid for name, service in stack.status(settings).services.items()}


def worker_variables(settings):
    return psutil.Process(pids(settings)["worker"]).environ()


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def kill(settings, service):
    os.kill(pids(settings)[service], signal.SIGKILL)
    eventually(lambda: pids(settings)[service] is None)


def files_in(home):
    return [path for path in home.rglob("*") if path.is_file()]


def test_settings_that_name_a_bucket_start_nothing(settings):
    external = Settings(bucket="records", s3_access_key="theirs")
    assert stack.ensure(external) is external
    stack.scrub(external)
    assert not stack.status(external).embedded
    assert not settings.home.exists()


@pytest.mark.parametrize(
    "variable", ["TEMPORAL_ADDRESS", "ONRECORD_TEMPORAL_ADDRESS", "ONRECORD_S3_ENDPOINT"]
)
def test_half_a_deployment_is_refused_with_both_ways_out(settings, monkeypatch, variable):
    monkeypatch.setenv(variable, "127.0.0.1:1")
    with pytest.raises(SettingsError, match=f"{variable}.*set ONRECORD_BUCKET.*unset it"):
        stack.ensure(Settings.load())


def test_commands_that_start_at_once_share_one_stack(settings):
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(stack.ensure, [settings] * 4))
    assert all(result == results[0] for result in results)
    for service in stack.status(settings).services.values():
        assert service.log.read_bytes().count(keeper.STARTED) == 1


def test_a_running_stack_is_found_without_loading_an_sdk(settings):
    filled = stack.ensure(settings)
    script = f"""
import pathlib, sys
from onrecord.settings import Settings
from onrecord.workers import stack
stack.environment.PACKAGE = pathlib.Path({str(environment.PACKAGE)!r})
print(stack.ensure(Settings.load()).s3_endpoint)
print({{"boto3", "rattler", "temporalio", "rich", "psutil", "cryptography"}} & set(sys.modules))
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.splitlines() == [filled.s3_endpoint, "set()"]


def test_services_are_outside_the_terminals_session(settings):
    stack.ensure(settings)
    assert os.getsid(0) not in {os.getsid(pid) for pid in pids(settings).values()}


def test_only_the_killed_service_is_started_again_and_on_the_same_ports(settings):
    first, before = stack.ensure(settings), pids(settings)
    kill(settings, "store")
    assert not stack.status(settings).running
    assert stack.ensure(settings) == first
    assert {name for name, pid in pids(settings).items() if pid != before[name]} == {"store"}


def test_a_taken_port_moves_and_the_worker_follows(settings):
    first = stack.ensure(settings)
    kill(settings, "temporal")
    with socket.create_server(("127.0.0.1", int(first.temporal_address.split(":")[1]))):
        second = stack.ensure(settings)
    assert second.temporal_address != first.temporal_address
    assert second.temporal_ui_url == first.temporal_ui_url
    assert worker_variables(settings)["ONRECORD_TEMPORAL_ADDRESS"] == second.temporal_address


def test_a_reused_pid_is_neither_trusted_nor_killed(settings):
    stack.ensure(settings)
    stack.down(settings)
    with subprocess.Popen([sys.executable, "-IS", "-c", "input()"], stdin=subprocess.PIPE) as other:
        (settings.home / "stack" / "worker.pid").write_text(str(other.pid))
        assert pids(settings)["worker"] is None
        stack.down(settings)
        stack.ensure(settings)
        other.communicate(b"\n")
    assert other.returncode == 0


def test_homes_do_not_disturb_each_other(settings, tmp_path):
    other = Settings(home=tmp_path / "other")
    try:
        assert stack.ensure(settings).s3_secret_key != stack.ensure(other).s3_secret_key
    finally:
        stack.down(other)
    assert stack.status(settings).running
    assert not stack.status(other).running


def test_deleting_a_home_stops_its_services(settings):
    stack.ensure(settings)
    running = pids(settings).values()
    shutil.rmtree(settings.home)
    eventually(lambda: not any(map(psutil.pid_exists, running)))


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


def test_a_service_that_dies_at_start_is_reported_with_its_log(settings, use_worker):
    use_worker(r"raise SystemExit('no such \x1b[31mtool')", ready=False)
    with pytest.raises(UnavailableError, match=r"(?s)worker\.log.*no such \[31mtool.*status 1"):
        stack.ensure(settings)
    use_worker()
    stack.ensure(settings)
    assert stack.status(settings).running


def test_a_service_that_never_becomes_ready_is_stopped(settings, use_worker, monkeypatch):
    use_worker(ready=False)
    monkeypatch.setattr(starting, "START_SECONDS", 0.3)
    with pytest.raises(UnavailableError, match="not ready after"):
        stack.ensure(settings)
    assert pids(settings)["worker"] is None


def test_an_interrupted_start_is_finished_by_the_next_command(settings, use_worker):
    def interrupt(_):
        raise KeyboardInterrupt

    services.STAGES[1][0] = replace(services.STAGES[1][0], ready=interrupt)
    with pytest.raises(KeyboardInterrupt):
        stack.ensure(settings)
    assert stack.status(settings).services["worker"].state == "starting"
    before = pids(settings)
    use_worker()
    stack.ensure(settings)
    assert stack.status(settings).running
    assert pids(settings) | {"web": None} == before


def test_only_a_command_that_prints_a_link_waits_for_the_web_server(settings):
    services.STAGES[2][0] = stand_in(services.WEB, ready=False)
    filled = stack.ensure(settings)
    assert stack.status(settings).services["web"].state == "starting"
    assert stack.status(settings).web_url == filled.web_url
    assert worker_variables(settings)["ONRECORD_WEB_URL"] == filled.web_url
    kill(settings, "web")
    with pytest.raises(UnavailableError, match='"web" stopped at once'):
        stack.await_web(filled)


def test_logs_are_bounded_and_keep_the_newest_lines(settings, use_worker):
    use_worker(f"print('x' * {int(4.5 * keeper.LOG_BYTES)}); print('newest')", ready=False)
    with pytest.raises(UnavailableError):
        stack.ensure(settings)
    logs = settings.home / "logs"
    assert b"newest" in (logs / "worker.log").read_bytes()
    assert sum(log.stat().st_size for log in logs.iterdir()) < 2.1 * keeper.LOG_BYTES


def test_a_damaged_state_file_costs_only_a_restart(settings):
    key = stack.ensure(settings).master_key_file.read_bytes()
    before = pids(settings)
    (settings.home / "stack" / "state.json").write_text("{")
    assert stack.ensure(settings).master_key_file.read_bytes() == key
    assert stack.status(settings).running
    assert not any(map(psutil.pid_exists, before.values()))


def test_a_state_file_from_a_newer_version_is_left_alone(settings):
    state = settings.home / "stack" / "state.json"
    state.parent.mkdir(parents=True)
    state.write_text('{"version": 2}')
    with pytest.raises(SettingsError, match="newer onrecord"):
        stack.ensure(settings)
    assert state.read_text() == '{"version": 2}'
    state.unlink()


def test_a_lost_master_key_is_never_replaced_in_silence(settings):
    stack.ensure(settings).master_key_file.unlink()
    stack.down(settings)
    with pytest.raises(DamagedError, match=r"master\.key is missing"):
        stack.ensure(settings)


def test_the_users_own_master_key_is_the_only_one(settings):
    assert stack.ensure(Settings(master_key="theirs")).master_key_file is None
    assert not (settings.home / "master.key").exists()


def test_a_home_that_cannot_be_made_is_explained(settings, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SettingsError, match="Set ONRECORD_HOME"):
        stack.ensure(Settings(home=tmp_path / "file" / "home"))


def test_up_status_and_down_print_one_json_value(settings):
    def run(command):
        return json.loads(CliRunner().invoke(app, [command, "--json"]).stdout)

    assert run("status")["running"] is False
    assert not settings.home.exists()
    started = run("up")
    assert started.pop("sign_in_url").startswith(f"{started['web_url']}/sign-in/link/")
    assert started == run("status")
    assert started["running"] is True
    assert started["temporal_ui_url"] in CliRunner().invoke(app, ["status"]).stdout
    assert run("down")["temporal_ui_url"] is None


def test_down_works_with_a_broken_configuration_file(settings):
    stack.ensure(settings)
    settings.config_file.write_text("[")
    assert CliRunner().invoke(app, ["down"]).exit_code == 0
    assert not any(pids(settings).values())


JOINED = "I1225 08:27:51 master_grpc_server.go:433 + client .filer@127.0.0.1:18248.28248"
LEFT = "I1225 08:27:51 master_grpc_server.go:448 - client .filer@127.0.0.1:18248.28248"


@pytest.mark.parametrize(("races", "starts"), [(0, 1), (2, 3), (99, 1 + starting.MOST_RESTARTS)])
def test_a_store_that_would_spin_is_started_again(settings, monkeypatch, races, starts):
    script = f"""
import os
tries = len(os.listdir())
open(str(tries), "x")
print(*({[JOINED, JOINED, LEFT]} if tries < {races} else {[JOINED, LEFT, JOINED]}), sep="\\n")
print("ready", flush=True)
{IDLE}
"""
    store = replace(
        stand_in(services.STORE, script),
        ready=lambda current: "ready" in current.home.process("store").output(),
    )
    monkeypatch.setattr(services, "STAGES", [[services.STAGES[0][0], store], *services.STAGES[1:]])
    stack.ensure(settings)
    assert stack.status(settings).services["store"].log.read_bytes().count(keeper.STARTED) == starts


def test_up_checks_a_calibration_and_remembers_where_it_is(settings, monkeypatch):
    refused = CliRunner().invoke(app, ["up", "--model", "local:nosuch"])
    assert 'calibration "nosuch"' in str(refused.exception)
    assert not settings.home.exists()
    (saved,) = (Path(__file__).parents[2] / "released/format-1/calibrations").resolve().iterdir()
    monkeypatch.chdir(saved.parent)
    assert CliRunner().invoke(app, ["up", "--model", f"local:{saved.name}"]).exit_code == 0
    monkeypatch.chdir(settings.home)
    assert stack.status(settings).model == f"local:{saved}"
