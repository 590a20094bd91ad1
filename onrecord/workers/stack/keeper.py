"""The small process beside each service: it bounds the log, and notes how the service ended.

Run as `python -I -S keeper.py PID_FILE LOCKED_DESCRIPTOR LOG COMMAND...`, so it imports only the
standard library. It closes its standard output once the service's pid is in the file.
"""

import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

LOG_BYTES = 5_000_000
STARTED = b"--- started"


def append(log: Path, output: bytes) -> None:
    with suppress(OSError):  # A full disk must not block the service on its pipe.
        with log.open("ab") as file:
            file.write(output)
            full = file.tell() > LOG_BYTES
        if full:
            log.replace(log.with_name(f"{log.name}.1"))
            log.touch()


def keep(pid_file: Path, locked: int, log: Path, command: list[str]) -> None:
    append(log, STARTED + time.strftime(" %Y-%m-%d %H:%M:%S UTC\n", time.gmtime()).encode())
    reader, writer = os.pipe()
    try:
        service = subprocess.Popen(
            command, stdout=writer, stderr=writer, pass_fds=[locked], process_group=0
        )
    except OSError as error:
        append(log, f"{error}\n".encode())
        return
    os.close(writer)
    os.write(locked, str(service.pid).encode())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    # Once the home is deleted, `down` can no longer find the service, so it is stopped here.
    while service.poll() is None and _is_in_place(pid_file, locked):
        if not _copy(reader, log, timeout=1):
            with suppress(subprocess.TimeoutExpired):
                service.wait(0.1)
    with suppress(OSError):
        os.killpg(service.pid, signal.SIGKILL)
    while _copy(reader, log, timeout=0):
        pass
    append(log, f"--- ended with status {service.wait()}\n".encode())


def _copy(reader: int, log: Path, timeout: float) -> bool:
    readable, _, _ = select.select([reader], [], [], timeout)
    if output := os.read(reader, 65536) if readable else b"":
        append(log, output)
    return bool(output)


def _is_in_place(pid_file: Path, locked: int) -> bool:
    try:
        return os.path.samestat(pid_file.stat(), os.fstat(locked))
    except OSError:
        return False


if __name__ == "__main__" and os.fork() == 0:  # The command that started us is no longer a parent.
    os.umask(0o077)
    keep(Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:])
