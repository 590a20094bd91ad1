"""A service's process, detached from the command that started it.

A pid proves nothing by itself, since the system reuses them. So the process inherits a lock on
its pid file: the file counts only while it is locked, and any kind of death unlocks it.
"""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from onrecord.errors import UnavailableError
from onrecord.workers.stack import keeper
from onrecord.workers.stack.launch import Launch

_KILL_SECONDS = 10


@dataclass(frozen=True)
class Process:
    pid_file: Path
    log: Path

    def pid(self) -> int | None:
        """The id of the process if it is running."""
        if not self._locked():
            return None
        try:
            pid = int(self.pid_file.read_bytes())
            os.kill(pid, 0)
        except (ValueError, FileNotFoundError, ProcessLookupError):
            return None
        return pid

    def start(self, launch: Launch) -> None:
        """`launch.environment` is all the environment that the process gets."""
        import fcntl

        for folder in (launch.folder, self.log.parent):
            folder.mkdir(mode=0o700, exist_ok=True)
        self.pid_file.unlink(missing_ok=True)
        with self.pid_file.open("xb") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            arguments = [str(self.pid_file), str(file.fileno()), str(self.log), *launch.command]
            subprocess.run(
                [sys.executable, "-I", "-S", keeper.__file__, *arguments],
                cwd=launch.folder,
                env=launch.environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                pass_fds=[file.fileno()],
                start_new_session=True,
                check=False,
            )

    def stop(self, grace: float) -> None:
        """Give the process `grace` seconds to end by itself, then kill it."""
        steps = [(signal.SIGTERM, grace)] if grace else []
        for how, seconds in [*steps, (signal.SIGKILL, _KILL_SECONDS)]:
            if pid := self.pid():
                with suppress(ProcessLookupError):
                    os.kill(pid, how)
            deadline = time.monotonic() + seconds
            while self._locked() and time.monotonic() < deadline:
                time.sleep(0.02)
        if pid := self.pid():
            raise UnavailableError(f"Process {pid} ({self.pid_file.stem}) survived being killed.")

    def output(self) -> str:
        """What the latest run has logged."""
        try:
            return self.log.read_bytes().rpartition(keeper.STARTED)[2].decode(errors="replace")
        except OSError:
            return ""

    def last_words(self) -> str:
        """The end of that, safe to print on a terminal."""
        lines = self.output().splitlines()[1:][-15:]
        return "\n".join("  " + "".join(filter(str.isprintable, line[:300])) for line in lines)

    def _locked(self) -> bool:
        if not self.pid_file.exists():
            return False
        import fcntl  # Windows has none, and still imports this module to use a deployment.

        try:
            with self.pid_file.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False
