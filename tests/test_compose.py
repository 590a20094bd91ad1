"""No engine is needed: Compose reads the file, and its commands run as local programs."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from onrecord.workers.stack import seaweedfs
from onrecord.workers.stack.launch import Launch
from onrecord.workers.stack.ports import choose_ports, listening
from onrecord.workers.stack.programs import SEAWEEDFS, Program, install
from tests.support.postgres import database_url, postgres  # noqa: F401
from tests.support.servers import Server

ROOT = Path(__file__).parents[1]
REQUIRED = sorted(set(re.findall(r"\$\{(\w+):\?", (ROOT / "docker-compose.yml").read_text())))


@pytest.fixture(scope="module")
def compose():
    return [str(install(Program("docker-compose", "5.5.1", "docker-compose")))]


@pytest.fixture
def folder(tmp_path):
    """The compose file, beside a .env that the documented commands wrote."""
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    script = re.search(r"```sh\n(.*?)docker compose", page(), re.DOTALL)[1]
    subprocess.run(["sh", "-euc", script], cwd=tmp_path, check=True)
    return tmp_path


def page():
    return (ROOT / "docs/production.md").read_text()


def read(compose, folder, **variables):
    own = {name: os.environ[name] for name in ("PATH", "HOME")}
    command = [*compose, "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env=own | variables, capture_output=True, text=True)


@pytest.fixture
def services(compose, folder):
    result = read(compose, folder)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["services"]


def test_no_secret_has_a_default(compose, folder, services):
    given = dict(line.split("=") for line in (folder / ".env").read_text().splitlines())
    assert sorted(given) == REQUIRED
    assert (folder / ".env").stat().st_mode & 0o077 == 0
    for service in services.values():
        for name, value in service["environment"].items():
            if re.search("PASSWORD|PWD|SECRET|MASTER_KEY|DATABASE_URL", name):
                assert any(secret in value for secret in given.values() if len(secret) == 64)
    for name in REQUIRED:
        result = read(compose, folder, **{name: ""})
        assert (result.returncode, name in result.stderr) == (1, True)


def test_only_the_pages_and_the_ui_are_published_and_only_on_loopback(services):
    published = {
        name: [(port["host_ip"], port["published"]) for port in service["ports"]]
        for name, service in services.items()
        if "ports" in service
    }
    assert published == {"server": [("127.0.0.1", "8000")], "temporal-ui": [("127.0.0.1", "8233")]}


def test_images_are_pinned_and_whatever_keeps_running_has_a_health_check(services):
    base = re.search(r"^FROM (\S+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)[1]
    for service in services.values():
        assert re.search(r":\d+\.\d+", service.get("image", base))
        assert service["restart"] == "no" or service["healthcheck"]["test"]


def test_the_ui_and_the_server_know_each_others_addresses(compose, folder):
    services = json.loads(read(compose, folder, WEB_PORT="9000", UI_PORT="9001").stdout)["services"]
    ui, server = services["temporal-ui"]["environment"], services["server"]["environment"]
    assert server["ONRECORD_WEB_URL"] == "http://127.0.0.1:9000"
    assert server["ONRECORD_TEMPORAL_UI_URL"] == "http://127.0.0.1:9001"
    assert ui["TEMPORAL_CODEC_ENDPOINT"] == "http://127.0.0.1:9000/codec"


@pytest.mark.long
@pytest.mark.longest
def test_its_commands_set_up_a_deployment_that_runs_a_case(
    services,
    temporal,
    database_url,  # noqa: F811
    tmp_path,
):
    """Only addresses and folders are changed, and Temporal is the development server."""
    ports = choose_ports([*seaweedfs.PORTS, "server", "worker", "metrics"])

    def local(words, own="server"):
        changes = {"0.0.0.0": "127.0.0.1", "/data": ".", "8333": ports["s3"], "8000": ports[own]}
        changes["9464"] = ports["metrics"]
        pattern = "|".join(map(re.escape, changes))
        return [re.sub(pattern, lambda found: str(changes[found[0]]), word) for word in words]

    def healthy(name):
        program, *words = local(
            services[name]["healthcheck"]["test"][1:], name.replace("store", "s3")
        )
        command = [sys.executable if program == "python" else program, *words]
        return lambda: subprocess.run(command, capture_output=True).returncode == 0

    def onrecord(name, *command):
        addresses = {
            "TEMPORAL_ADDRESS": temporal,
            "ONRECORD_S3_ENDPOINT": f"http://127.0.0.1:{ports['s3']}",
            "ONRECORD_DATABASE_URL": database_url,
        }
        words = command or local(services[name]["command"], name if name in ports else "server")
        variables = services[name]["environment"] | addresses
        return Launch([sys.executable, "-m", "onrecord", *words], tmp_path / name, variables)

    def run(launch):
        variables = os.environ | launch.environment
        result = subprocess.run(launch.command, env=variables, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    inner = [f"-{name}.port={ports[name]}" for name in ("master", "volume", "filer")]
    sockets = ["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]
    weed = [install(SEAWEEDFS), "-logtostderr", *local(services["store"]["command"])]
    store = Launch([*weed, *inner, *sockets], tmp_path / "store", services["store"]["environment"])
    own = {name: ports[name] for name in seaweedfs.PORTS}
    with Server(store, healthy("store"), lambda: seaweedfs.remove_sockets(own)):
        assert 'Created "onrecord" with Object Lock' in run(onrecord("setup"))
        assert "Created" not in run(onrecord("setup"))
        with (
            Server(onrecord("worker"), healthy("worker")),
            Server(onrecord("server"), healthy("server")),
        ):
            assert listening(ports["metrics"])
            report = json.loads(run(onrecord("server", "doctor", "--json", "--wait=60")))
            assert {each["status"] for each in report["checks"].values()} == {"ok"}
            start = ("start", "career-profile", "--key", secrets.token_hex(4), "--json")
            case = json.loads(run(onrecord("server", *start)))
            assert case["status"] == "waiting"
            run(onrecord("server", "verify", case["case"]))
