"""Starting, finding and restarting the stack's processes, over stand-in services."""

import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import psutil
import pytest

from onrecord.errors import DamagedError, SettingsError, UnavailableError
from onrecord.settings import Settings
from onrecord.workers import stack
from onrecord.workers.stack import environment, keeper, services, starting
from onrecord.workers.stack.home import Home
from tests.support.records import eventually
from tests.support.stand_ins import IDLE, kill, pids, stand_in, worker_variables


def test_settings_that_name_a_bucket_start_nothing(settings):
    external = Settings(bucket="records", s3_access_key="theirs")
    assert stack.ensure(external) is external
    stack.scrub(external)
    assert not stack.status(external).embedded
    assert not settings.home.exists()


@pytest.mark.parametrize("variable", ["TEMPORAL_ADDRESS", "ONRECORD_S3_ENDPOINT"])
def test_half_a_deployment_is_refused_with_both_ways_out(settings, monkeypatch, variable):
    monkeypatch.setenv(variable, "127.0.0.1:1")
    with pytest.raises(SettingsError, match=f"{variable}.*set ONRECORD_BUCKET.*unset it"):
        stack.ensure(Settings.load())


def test_a_home_remembers_the_user_s_own_temporal_and_starts_none(settings, monkeypatch):
    monkeypatch.setattr("onrecord.workers.stack.temporal.prepare_own", lambda settings: None)
    stack.ensure(Settings.load(temporal_address="127.0.0.1:1", temporal_namespace="shop"))
    before = pids(settings)
    later = stack.ensure(settings)
    assert (later.temporal_address, later.temporal_namespace) == ("127.0.0.1:1", "shop")
    assert (pids(settings), sorted(before)) == (before, ["store", "web", "worker"])
    assert stack.status(settings).running


def test_cases_on_the_embedded_temporal_are_not_stranded_by_another(settings):
    stack.ensure(settings)
    (Home(settings.home).folder("temporal") / "temporal.db").touch()
    with pytest.raises(SettingsError, match="ONRECORD_HOME to a new folder"):
        stack.ensure(Settings.load(temporal_address="127.0.0.1:1"))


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
    eventually(lambda: not any(map(psutil.pid_exists, running)), seconds=20)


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
