"""What the embedded stack keeps in a home, and where."""

import base64
import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field

from onrecord.errors import DamagedError, SettingsError
from onrecord.frozen import Frozen
from onrecord.workers.stack.files import write_private
from onrecord.workers.stack.processes import Process

STATE_VERSION = 1


class Start(Frozen):
    """A service's latest start."""

    ports: dict[str, int] = {}
    inputs: dict[str, str] = {}
    """Keyed digests of what it was started with, to notice a change without storing a secret."""
    time: float = 0
    ready: bool = False


class State(Frozen):
    """Nothing here is data: if the file is lost, the services restart with new values."""

    version: Literal[1] = 1
    access_key: str = Field(default_factory=lambda: secrets.token_hex(10))
    secret_key: str = Field(default_factory=lambda: secrets.token_hex(32), repr=False)
    model: str | None = None
    """What `up --model` named."""
    temporal: tuple[str, str] | None = None
    """The address and namespace of the user's own Temporal, if this home's cases run there."""
    starts: dict[str, Start] = {}

    def start(self, service: str) -> Start:
        return self.starts.get(service, Start())

    def changing(self, service: str, **changes: object) -> "State":
        start = self.start(service).model_copy(update=changes)
        return self.model_copy(update={"starts": {**self.starts, service: start}})


@dataclass(frozen=True)
class Home:
    path: Path

    @property
    def stack(self) -> Path:
        return self.path / "stack"

    @property
    def lock_file(self) -> Path:
        return self.stack / "lock"

    @property
    def state_file(self) -> Path:
        return self.stack / "state.json"

    @property
    def master_key_file(self) -> Path:
        return self.path / "master.key"

    def folder(self, service: str) -> Path:
        return self.stack / service

    def process(self, service: str) -> Process:
        return Process(self.stack / f"{service}.pid", self.path / "logs" / f"{service}.log")

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SettingsError(
                f"The embedded stack cannot use {error.filename or self.path}: {error.strerror}. "
                "Set ONRECORD_HOME to a folder that you can write to, on a local disk with room."
            ) from error

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A folder that holds other things is the user's, and so are its permissions.
        if {entry.name for entry in self.path.iterdir()} <= {"config.toml"}:
            with suppress(PermissionError):  # A mounted volume may belong to someone else.
                self.path.chmod(0o700)
        self.stack.mkdir(mode=0o700, exist_ok=True)

    def create_master_key(self) -> None:
        if self.master_key_file.exists():
            return
        if self.folder("store").exists():
            raise DamagedError(
                f"{self.master_key_file} is missing, and the cases in this home cannot be read "
                "without it. Restore it, set the master key that this home was used with, or "
                "set ONRECORD_HOME to a new folder."
            )
        write_private(self.master_key_file, base64.b64encode(secrets.token_bytes(32)) + b"\n")

    def read_state(self) -> State:
        try:
            fields = json.loads(self.state_file.read_bytes())
            if fields["version"] > STATE_VERSION:
                raise SettingsError(
                    f"{self.state_file} was written by a newer onrecord. Upgrade, or set "
                    "ONRECORD_HOME to another folder."
                )
            return State.model_validate(fields)
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return State()

    def write_state(self, state: State) -> None:
        write_private(self.state_file, state.model_dump_json(indent=2).encode())
