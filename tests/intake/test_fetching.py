"""Requests go only to a server that these tests start. Other addresses are only classified."""

import gzip
import ssl
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from onrecord.errors import UnreadableError
from onrecord.intake import fetching, limits
from onrecord.intake.fetching import fetch, is_public, read_url

ROUTES = {
    "/note.txt": (200, {"Content-Type": "text/plain; charset=koi8-r"}, "Привет".encode("koi8-r")),
    "/moved": (302, {"Location": "/note.txt"}, b""),
    "/loop": (302, {"Location": "/loop"}, b""),
    "/other-scheme": (302, {"Location": "gopher://127.0.0.1/"}, b""),
    "/packed": (200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(2 * limits.MB))),
    "/huge": (200, {"Content-Length": str(10**12)}, b""),
    "/cut": (200, {"Content-Length": "100"}, b"half"),
    "/download": (200, {"Content-Disposition": 'attachment; filename="../cv.md"'}, b"Ada"),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.hosts.append(self.headers["Host"])
        if self.path == "/stalled":
            self.server.finished.wait()
            return
        status, headers, body = ROUTES.get(self.path, (404, {}, b""))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def certificate(tmp_path, monkeypatch):
    """A trusted certificate, with its key, for the name `localhost` and for no address."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, path = serialization.Encoding.PEM, tmp_path / "localhost.pem"
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(signed.public_bytes(pem) + secret)
    monkeypatch.setenv("SSL_CERT_FILE", str(path))
    return path


@pytest.fixture
def server(request):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if "certificate" in request.fixturenames:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(request.getfixturevalue("certificate"))
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.hosts, server.finished = [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.finished.set()
        server.shutdown()


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1"),
        *("100.64.0.1", "192.0.0.100", "198.18.0.1", "224.0.0.1", "255.255.255.255"),
        *("::1", "::", "fe80::1%eth0", "fc00::1", "fec0::1", "ff0e::1", "2001:db8::1"),
        *("::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "2001::1"),
    ],
)
def test_addresses_off_the_public_internet_are_recognised_in_any_wrapping(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["8.8.8.8", "2606:4700::1", "64:ff9b::808:808"])
def test_public_addresses_pass(address):
    assert is_public(address)


async def test_a_redirected_page_is_read_in_its_declared_encoding(server):
    (document,) = await read_url(f"{server.url}/moved", allow_private=True)
    assert (document.name, document.content.text) == ("note.txt", "Привет")


async def test_a_download_takes_its_declared_name_without_folders(server):
    assert (await fetch(f"{server.url}/download", allow_private=True)).name == "cv.md"


async def test_a_private_address_is_refused_before_any_request(server):
    with pytest.raises(UnreadableError, match="ONRECORD_ALLOW_PRIVATE_URLS"):
        await fetch(f"{server.url}/note.txt", allow_private=False)
    assert server.hosts == []


async def test_every_hop_is_checked(server, monkeypatch):
    answers = iter([True, False])
    monkeypatch.setattr(fetching, "is_public", lambda _: next(answers))
    with pytest.raises(UnreadableError, match="private or local"):
        await fetch(f"{server.url}/moved", allow_private=False)
    assert len(server.hosts) == 1


async def test_the_checked_address_is_used_and_the_name_is_verified(
    server, certificate, monkeypatch
):
    async def resolve(_):
        return ["127.0.0.1"]

    monkeypatch.setattr(fetching, "_resolve", resolve)
    await fetch(f"https://localhost:{server.server_port}/note.txt", allow_private=True)
    assert server.hosts == [f"localhost:{server.server_port}"]
    with pytest.raises(UnreadableError, match="certificate"):
        await fetch(f"https://127.0.0.1:{server.server_port}/note.txt", allow_private=True)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/loop", "redirects more than 5 times"),
        ("/other-scheme", "only http and https"),
        ("/packed", "larger than the limit"),
        ("/huge", "larger than the limit"),
        ("/cut", "download failed"),
        ("/missing", "status 404"),
    ],
)
async def test_a_failed_fetch_names_its_cause(server, monkeypatch, path, cause):
    monkeypatch.setattr(limits, "FILE_BYTES", limits.MB)
    with pytest.raises(UnreadableError, match=cause):
        await fetch(server.url + path, allow_private=True)


async def test_a_stalled_server_is_given_up_on(server, monkeypatch):
    monkeypatch.setattr(limits, "FETCH_SECONDS", 0.2)
    with pytest.raises(UnreadableError, match=r"more than 0\.2 seconds"):
        await fetch(f"{server.url}/stalled", allow_private=True)


async def test_a_message_repeats_no_credentials(server):
    url = server.url.replace("//", "//ada:sesame@") + "/missing?token=sesame"
    with pytest.raises(UnreadableError) as refusal:
        await fetch(url, allow_private=True)
    assert "sesame" not in str(refusal.value)
