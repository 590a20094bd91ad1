"""Where calibrations are. Finding one imports nothing that is slow."""

import os
import re
from pathlib import Path

from onrecord.settings import Settings


def folder(settings: Settings) -> Path:
    return settings.home / "calibrations"


def named(name: str, settings: Settings) -> Path | None:
    """The saved calibration of that name. It wins over a file that has the name as its path."""
    path = folder(settings) / f"{name}.json"
    return path if re.fullmatch(r"[\w.-]{1,100}", name) and path.is_file() else None


def as_path(name: str) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111 (Path's raises for an unknown user.)


def anchored(model: str, settings: Settings) -> str:
    """`local:PATH` with its path made absolute, as a worker runs in another folder."""
    provider, _, name = model.partition(":")
    if provider != "local" or not name or named(name, settings):
        return model
    path = as_path(name)
    # Path.is_file raises for a name that is too long.
    return f"local:{path.absolute()}" if os.path.isfile(path) else model  # noqa: PTH113
