"""Free loopback ports."""

import random
import socket
from collections.abc import Collection, Mapping, Sequence

from onrecord.errors import UnavailableError

LOOPBACK = "127.0.0.1"

Ports = Mapping[str, int]

# SeaweedFS also takes each port plus 10,000, for gRPC. Both ranges lie below the ports that the
# system gives to outgoing connections, so ours stay free while a server restarts.
_RANGE = range(10_000, 20_000)
GRPC_OFFSET = 10_000


def choose_ports(
    names: Sequence[str], previous: Ports | None = None, reserved: Collection[int] = ()
) -> dict[str, int]:
    """A free port for each name: the previous one if that is still free."""
    chosen = {name: port for name, port in (previous or {}).items() if _usable(port)}
    taken = {*reserved, *chosen.values()}
    shuffled = random.SystemRandom().sample(_RANGE, 200)
    candidates = (port for port in shuffled if port not in taken and _usable(port))
    try:
        return {name: chosen.get(name) or next(candidates) for name in names}
    except StopIteration:
        raise UnavailableError(
            f"No port from {_RANGE[0]} to {_RANGE[-1]} can be opened on {LOOPBACK}. "
            "Check that this user may listen on the loopback interface."
        ) from None


def listening(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((LOOPBACK, port)) == 0


def _usable(port: int) -> bool:
    return _free(port) and _free(port + GRPC_OFFSET)


def _free(port: int) -> bool:
    with socket.socket() as probe:
        # Servers set this too; without it, a connection that has just closed looks like a rival.
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((LOOPBACK, port))
        except OSError:
            return False
    return not listening(port)  # On macOS the bind succeeds beside a listener on every address.
