import ssl
from contextlib import asynccontextmanager

import hpack
import pytest
import trustme

from onrecord.client import Client
from onrecord.errors import SettingsError, UnavailableError
from onrecord.workers.stack.ports import choose_ports
from tests.support.cases import ScriptedAssessor, own_queue, rubric, running_worker
from tests.support.processes import front

NAME = "temporal.example"


@pytest.fixture
def settings(deployment):
    return own_queue(deployment, temporal_address=None, temporal_namespace=None)


@pytest.fixture
def behind_tls(temporal, tmp_path, monkeypatch):
    """Temporal behind TLS, and the variables that name it and the authority to trust."""
    authority, port = trustme.CA(), choose_ports(["tls"])["tls"]
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    own = authority.issue_cert("client.example")
    own.cert_chain_pems[0].write_to_path(tmp_path / "client.pem")
    own.private_key_pem.write_to_path(tmp_path / "client.key")
    monkeypatch.setenv("TEMPORAL_ADDRESS", f"127.0.0.1:{port}")
    monkeypatch.setenv("TEMPORAL_NAMESPACE", "default")
    monkeypatch.setenv("TEMPORAL_TLS_SERVER_NAME", NAME)
    monkeypatch.setenv("TEMPORAL_TLS_SERVER_CA_CERT_PATH", str(tmp_path / "ca.pem"))

    @asynccontextmanager
    async def serving(*, mutual=False, signer=authority):
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.set_alpn_protocols(["h2"])
        signer.issue_cert(NAME).configure_cert(context)
        if mutual:
            authority.configure_trust(context)
            context.verify_mode = ssl.CERT_REQUIRED
        async with front(port, int(temporal.rpartition(":")[2]), context) as sent:
            yield sent

    return serving


def requests_in(sent):
    """The headers of each request on one HTTP/2 connection."""
    decoder, at = hpack.Decoder(), len(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
    while (end := at + 9 + int.from_bytes(sent[at : at + 3])) <= len(sent):
        if sent[at + 3] == 1:
            yield dict(decoder.decode(bytes(sent[at + 9 : end])))
        at = end


async def reach(settings):
    async with await Client.connect(settings) as client:
        return (await client.services.connection.temporal()).namespace


async def test_a_case_runs_over_tls_with_the_api_key_on_every_request(
    settings, behind_tls, monkeypatch
):
    monkeypatch.setenv("TEMPORAL_API_KEY", "fictional-key")
    async with (
        behind_tls() as sent,
        running_worker(settings, ScriptedAssessor()),
        await Client.connect(settings) as client,
    ):
        case = await client.start(rubric("order"))
        assert (await client.answer(case.case, "order: A-17")).outcome == "complete"
    requests = [each for connection in sent for each in requests_in(connection)]
    assert {"StartWorkflowExecution", "PollWorkflowTaskQueue"} <= {
        each[":path"].rpartition("/")[2] for each in requests
    }
    assert {each.get("authorization") for each in requests} == {"Bearer fictional-key"}


async def test_a_client_certificate_is_presented(settings, behind_tls, monkeypatch, tmp_path):
    async with behind_tls(mutual=True):
        with pytest.raises(UnavailableError):
            await reach(settings)
        monkeypatch.setenv("TEMPORAL_TLS_CLIENT_CERT_PATH", str(tmp_path / "client.pem"))
        monkeypatch.setenv("TEMPORAL_TLS_CLIENT_KEY_PATH", str(tmp_path / "client.key"))
        assert await reach(settings) == "default"


async def test_a_server_of_another_authority_is_sent_nothing(settings, behind_tls, monkeypatch):
    monkeypatch.setenv("TEMPORAL_API_KEY", "fictional-key")
    async with behind_tls(signer=trustme.CA()) as sent:
        with pytest.raises(UnavailableError, match="cannot be reached"):
            await reach(settings)
    assert not any(sent)


async def test_a_missing_certificate_file_is_a_wrong_setting(settings, behind_tls, tmp_path):
    (tmp_path / "ca.pem").unlink()
    with pytest.raises(SettingsError, match=r"ca\.pem"):
        await reach(settings)
