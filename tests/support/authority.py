"""A real RFC 3161 authority on loopback: `openssl ts`, behind the smallest HTTP server."""

import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

_CONFIG = """
[tsa]
default_tsa = authority
[authority]
serial = serial
signer_cert = signer.pem
signer_key = signer.key
signer_digest = sha256
default_policy = 1.3.6.1.4.1.32473.1
digests = sha256, sha512
ess_cert_id_alg = sha256
"""
_NEW_KEY = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"


class Authority:
    """Set `down` to have it answer 503, or `answer` to a function that changes its replies."""

    def __init__(self, folder, days=2):
        folder.mkdir(exist_ok=True)
        self._folder, self.certificate = folder, folder / "root.pem"
        self.down, self.answer, self.asked = False, bytes, 0
        (folder / "tsa.cnf").write_text(_CONFIG)
        (folder / "serial").write_text("01\n")
        new_key = f"{_NEW_KEY} -days {days}"
        self._openssl(f"{new_key} -subj /CN=Fictional-root -keyout root.key -out root.pem")
        self._openssl(
            f"{new_key} -subj /CN=Fictional-authority -keyout signer.key -out signer.pem "
            "-CA root.pem -CAkey root.key -addext basicConstraints=critical,CA:false "
            "-addext extendedKeyUsage=critical,timeStamping"
        )

    def stamp(self, request):
        (self._folder / "request").write_bytes(request)
        return self._openssl("ts -reply -config tsa.cnf -queryfile request")

    def verifies(self, data, stamp):
        """By OpenSSL's own verifier, as someone without onrecord would check."""
        (self._folder / "data").write_bytes(data)
        (self._folder / "stamp").write_bytes(stamp)
        return b"OK" in self._openssl("ts -verify -data data -in stamp -CAfile root.pem")

    @contextmanager
    def serving(self):
        authority = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = self.rfile.read(int(self.headers["Content-Length"]))
                authority.asked += 1
                reply = b"" if authority.down else authority.answer(authority.stamp(request))
                self.send_response(200 if reply else 503)
                self.send_header("Content-Length", str(len(reply)))
                self.end_headers()
                self.wfile.write(reply)

            def log_message(self, *_):
                pass

        with HTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}/"
            finally:
                server.shutdown()

    def _openssl(self, arguments):
        command = ["openssl", *arguments.split()]
        return subprocess.run(command, cwd=self._folder, check=True, capture_output=True).stdout
