"""What every response says to browsers, and what browsers say about a request's origin."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers

from onrecord.errors import SettingsError

LOOPBACK = ("127.0.0.1", "::1", "localhost")

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def protective(*, secure: bool) -> dict[str, str]:
    return {
        "Content-Security-Policy": _POLICY,
        # A link's secret is in its path. `no-referrer` would also blank the Origin of our forms.
        "Referrer-Policy": "same-origin",
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
        "X-Frame-Options": "DENY",
        "X-Robots-Tag": "noindex, nofollow",
        "Cross-Origin-Opener-Policy": "same-origin",
        "Cross-Origin-Resource-Policy": "same-origin",
    } | ({"Strict-Transport-Security": "max-age=31536000"} if secure else {})


def shared_with(origin: str | None, asked: Headers) -> dict[str, str]:
    """Lets one other origin read a response, be it an error, with the user's cookie."""
    if origin is None or asked.get("origin") != origin:
        return {"Vary": "Origin"}
    return {
        "Access-Control-Allow-Origin": origin,
        "Access-Control-Allow-Credentials": "true",
        "Vary": "Origin",
    }


def origin_of(url: str, setting: str) -> str:
    """As a browser writes it: in lower case, with no default port and no path."""
    try:
        parts = urlsplit(url)
        usual = {"http": 80, "https": 443}[parts.scheme]
        host = (parts.hostname or "").encode("idna").decode()
        port = "" if parts.port in (None, usual) else f":{parts.port}"
    except (KeyError, ValueError):
        host = ""
    if not host:
        raise SettingsError(f'setting "{setting}" must look like https://interviews.example.com')
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{port}"


def is_our_host(headers: Headers, origin: str | None) -> bool:
    try:
        host = urlsplit(f"//{headers.get('host', '')}").hostname
    except ValueError:
        return False
    return host in LOOPBACK or (origin is not None and host == urlsplit(origin).hostname)


def is_from_elsewhere(headers: Headers, origin: str | None) -> bool:
    """Whether a browser sent this on another origin's behalf, be it only another port's."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    sender = headers.get("origin")
    return sender not in (None, origin) and sender.partition("://")[2] != headers.get("host")
