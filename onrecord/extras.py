"""Names the extra that a feature needs, where the slim distribution was installed without it."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from onrecord.errors import SettingsError

FULL, SLIM = "onrecord", "onrecord-slim"


def require(extra: str) -> None:
    """Call it before importing the extra's libraries."""
    if lacking := [each for each in libraries(extra) if _installed(each) is None]:
        raise SettingsError(
            f'{_table()[extra]["for"]} needs the extra "{extra}", since this installation lacks '
            f'{", ".join(lacking)}. Install again from the same source, as "{SLIM}[{extra}]". '
            "See docs/installing.md."
        )


def libraries(extra: str) -> list[str]:
    table = _table()[extra]
    inherited = (name for each in table.get("with", ()) for name in libraries(each))
    return list(dict.fromkeys([*table["needs"], *inherited]))


def release() -> str:
    """The version, under whichever name it was installed."""
    return _installed(FULL) or _installed(SLIM) or "unknown"


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@cache
def _installed(distribution: str) -> str | None:
    from importlib import metadata  # It would slow the start of every command.

    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None
