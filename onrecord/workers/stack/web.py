"""The web server, as the embedded stack sees it."""

import json

from onrecord.workers.stack.ports import LOOPBACK, Ports

PORTS = ("http",)


def arguments(ports: Ports) -> list[str]:
    return ["serve", "--host", LOOPBACK, "--port", str(ports["http"])]


def url(ports: Ports) -> str | None:
    """`None` for a stack that was started by a release without a web server."""
    return f"http://{LOOPBACK}:{ports['http']}" if ports else None


def ready(ports: Ports) -> bool:
    return _get(ports, "/healthz", 1)[0] == 200


def has_lost_its_catalog(ports: Ports) -> bool:
    status, body = _get(ports, "/readyz", 10)
    return status == 503 and json.loads(body).get("database") is False


def _get(ports: Ports, path: str, seconds: float) -> tuple[int | None, bytes]:
    from http.client import HTTPConnection, HTTPException

    connection = HTTPConnection(LOOPBACK, ports["http"], timeout=seconds)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read()
    except (OSError, HTTPException):
        return None, b""
    finally:
        connection.close()
