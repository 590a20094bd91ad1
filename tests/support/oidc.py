"""An OpenID Connect provider on loopback, which signs in whoever its `claims` describe.

`user_info` is what /userinfo adds, or a status to fail with. With `access_claims`, the access token
is a JWT. `scoped` names the scope that a claim needs.
"""

import base64
import hashlib
import json
import secrets
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import ECKey, KeySet

CLIENT, SECRET = "onrecord", "a-fictional-secret"


def new_key():
    return ECKey.generate_key("P-256", {"kid": "one"})


def _within_scope(provider, asked, claims):
    scopes = asked["scope"].split()
    return {name: v for name, v in claims.items() if provider.scoped.get(name, "openid") in scopes}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, url = self.server, urlsplit(self.path)
        if url.path == "/authorize":
            asked, code = dict(parse_qsl(url.query)), secrets.token_hex(8)
            provider.codes[code] = asked
            back = f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"
            self._send(302, {}, Location=back)
        elif url.path == "/keys":
            self._send(200, KeySet([provider.published]).as_dict(private=False))
        elif url.path == "/userinfo":
            asked = provider.granted.get(self.headers["Authorization"])
            if asked is None or isinstance(provider.user_info, int):
                self._send(provider.user_info if asked else 401, {})
            else:
                self._send(
                    200, _within_scope(provider, asked, {"sub": "u-17", **provider.user_info})
                )
        else:
            places = {
                "userinfo_endpoint": "userinfo",
                "authorization_endpoint": "authorize",
                "token_endpoint": "token",
                "jwks_uri": "keys",
            }
            metadata = {name: f"{provider.url}/{path}" for name, path in places.items()}
            algorithms = {"id_token_signing_alg_values_supported": ["ES256"]}
            self._send(200, {"issuer": provider.url, **metadata, **algorithms})

    def do_POST(self):
        provider = self.server
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked = provider.codes.pop(form["code"], {})
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        basic = base64.b64encode(f"{CLIENT}:{SECRET}".encode()).decode()
        if (asked.get("code_challenge"), self.headers["Authorization"]) != (
            proof.decode().rstrip("="),
            f"Basic {basic}",
        ):
            self._send(400, {"error": "invalid_grant"})
            return
        now = int(time.time())
        usual = {"iss": provider.url, "aud": CLIENT, "iat": now, "exp": now + 60, "sub": "u-17"}
        claims = _within_scope(
            provider, asked, {**usual, "nonce": asked["nonce"], **provider.claims}
        )
        header, access = {"alg": "ES256", "kid": "one"}, secrets.token_hex(8)
        if provider.access_claims is not None:
            issued = {**usual, "aud": "account", "azp": CLIENT, **provider.access_claims}
            access = jwt.encode(header, issued, provider.access_key or provider.signing)
        provider.granted[f"Bearer {access}"] = asked
        token = jwt.encode(header, claims, provider.signing)
        self._send(200, {"access_token": access, "token_type": "Bearer", "id_token": token})

    def _send(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def oidc_provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as provider:
        provider.url = f"http://127.0.0.1:{provider.server_port}"
        provider.signing = provider.published = new_key()
        provider.codes, provider.granted, provider.scoped = {}, {}, {}
        provider.claims, provider.user_info = {}, {}
        provider.access_claims = provider.access_key = None
        threading.Thread(target=provider.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield provider
        finally:
            provider.shutdown()
