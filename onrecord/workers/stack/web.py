"""The web server, as the embedded stack sees it."""

from onrecord.workers.stack.ports import LOOPBACK, Ports

PORTS = ("http",)


def arguments(ports: Ports) -> list[str]:
    return ["serve", "--host", LOOPBACK, "--port", str(ports["http"])]


def url(ports: Ports) -> str | None:
    """`None` for a stack that was started by a release without a web server."""
    return f"http://{LOOPBACK}:{ports['http']}" if ports else None


def ready(ports: Ports) -> bool:
    from http.client import HTTPConnection, HTTPException

    connection = HTTPConnection(LOOPBACK, ports["http"], timeout=1)
    try:
        connection.request("GET", "/healthz")
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()
