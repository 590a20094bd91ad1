"""One real stack, in an awkward home. A start of the store takes 15 seconds, so tests share it."""

import os
import signal
import socket
import time
from contextlib import ExitStack
from http.client import HTTPConnection
from urllib.parse import urlsplit

import httpx2
import psutil
import pytest
from botocore.exceptions import ClientError
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client

from onrecord.catalog.catalog import Catalog
from onrecord.settings import Settings
from onrecord.workers import stack
from onrecord.workers.diagnosis import catalog
from onrecord.workers.stack import buckets, temporal
from onrecord.workers.stack.home import Home
from onrecord.workers.stack.ports import GRPC_OFFSET


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    settings = Settings(home=tmp_path_factory.mktemp("stack") / ("a long, spaced näme " * 7))
    try:
        with pytest.MonkeyPatch.context() as shell:
            shell.setenv("AWS_PROFILE", "meant-for-another-store")
            stack.ensure(settings)
        yield settings
    finally:
        stack.down(settings)


def s3(settings):
    secret = settings.s3_secret_key.get_secret_value()
    return buckets.connect(urlsplit(settings.s3_endpoint).port, settings.s3_access_key, secret)


def http_status(port, path, method="GET"):
    connection = HTTPConnection("127.0.0.1", port, timeout=10)
    try:
        connection.request(method, path)
        return connection.getresponse().status
    finally:
        connection.close()


def pids(settings):
    return [service.pid for service in stack.status(settings).services.values()]


async def test_temporal_has_its_ui_and_keeps_histories(given):
    settings = stack.ensure(given)
    client = await Client.connect(settings.temporal_address)
    namespace = await client.workflow_service.describe_namespace(
        DescribeNamespaceRequest(namespace=settings.temporal_namespace)
    )
    assert namespace.config.workflow_execution_retention_ttl.ToTimedelta() == temporal.RETENTION
    assert http_status(urlsplit(settings.temporal_ui_url).port, "/") == 200


def test_the_web_server_is_closed_and_temporal_s_ui_does_not_call_it_unasked(given):
    settings = stack.ensure(given)
    stack.await_web(settings)
    port = urlsplit(settings.web_url).port
    assert (http_status(port, "/readyz"), http_status(port, "/v1/cases")) == (200, 401)
    ui = httpx2.get(f"{settings.temporal_ui_url}/api/v1/settings", trust_env=False).json()
    assert not ui["Codec"]["Endpoint"]


def test_every_port_is_on_loopback_and_no_secret_is_on_a_command_line(given):
    secret = stack.ensure(given).s3_secret_key.get_secret_value()
    processes = [psutil.Process(pid) for pid in pids(given)]
    sockets = [each for process in processes for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    assert not any(secret in " ".join(process.cmdline()) for process in processes)


def test_no_port_of_the_store_serves_data_without_credentials(given):
    ports = Home(given.home).read_state().start("store").ports
    assert http_status(ports["s3"], f"/{buckets.BUCKET}") == 403
    assert http_status(ports["filer"], f"/buckets/{buckets.BUCKET}/") == 404
    assert http_status(ports["master"], "/dir/assign") == 404
    for method in ("GET", "DELETE"):
        assert http_status(ports["volume"], "/1,01637037d6", method) == 401
    for port in ports.values():
        with socket.create_connection(("127.0.0.1", port + GRPC_OFFSET), timeout=10) as grpc:
            grpc.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
            assert grpc.recv(100) == b""  # An open gRPC port answers with its settings.


def test_scrub_removes_a_deleted_key_from_the_disk_and_keeps_the_others(given):
    settings = stack.ensure(given)
    client, erased, kept = s3(settings), os.urandom(60), os.urandom(60)

    def on_disk(content):
        files = (path for path in given.home.rglob("*") if path.is_file())
        return any(content in path.read_bytes() for path in files)

    client.put_object(Bucket=settings.key_bucket, Key="erased", Body=erased)
    client.put_object(Bucket=settings.key_bucket, Key="kept", Body=kept)
    client.delete_object(Bucket=settings.key_bucket, Key="erased")
    assert on_disk(erased)
    stack.scrub(settings)
    assert not on_disk(erased)
    assert client.get_object(Bucket=settings.key_bucket, Key="kept")["Body"].read() == kept


@pytest.mark.parametrize(
    "victims",
    [
        pytest.param(["temporal", "worker"], id="all but the store"),
        pytest.param(["temporal", "worker", "store"], id="all", marks=pytest.mark.long),
    ],
)
async def test_data_survives_kill_9_and_a_move_to_other_ports(given, victims):
    before = stack.ensure(given)
    version = s3(before).put_object(
        Bucket=before.bucket, Key="entry", Body=b"sealed", ObjectLockLegalHoldStatus="ON"
    )["VersionId"]
    client = await Client.connect(before.temporal_address)
    case = await client.start_workflow("Waiting", id=version, task_queue="nobody")

    home = Home(given.home)
    for victim in map(home.process, victims):
        os.kill(victim.pid(), signal.SIGKILL)
        while victim.pid():
            time.sleep(0.02)
    starts = map(home.read_state().start, victims)
    with ExitStack() as rivals:
        for port in (port for start in starts for port in start.ports.values()):
            rivals.enter_context(socket.create_server(("127.0.0.1", port)))
        after = stack.ensure(given)

    assert after.temporal_address != before.temporal_address
    entry = {"Bucket": after.bucket, "Key": "entry", "VersionId": version}
    assert s3(after).get_object(**entry)["Body"].read() == b"sealed"
    with pytest.raises(ClientError, match="AccessDenied"):
        s3(after).delete_object(**entry)
    client = await Client.connect(after.temporal_address)
    assert (await client.get_workflow_handle(case.id).describe()).status.name == "RUNNING"


def test_a_catalog_deleted_under_the_stack_is_noticed_though_a_new_one_was_made(given):
    """It spoils the stack, so it comes last."""
    settings = stack.ensure(given)
    stack.await_web(settings)
    assert catalog.database(settings, fix=False, embedded=True).status == "ok"
    for file in given.home.glob("catalog.db*"):
        file.unlink()
    Catalog.open(settings).close()

    assert http_status(urlsplit(settings.web_url).port, "/readyz") == 503
    found = catalog.database(settings, fix=False, embedded=True)
    assert (found.status, "onrecord down" in found.fix) == ("failed", True)
