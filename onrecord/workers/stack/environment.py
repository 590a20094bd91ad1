"""What a background onrecord process is given, and what makes a running one out of date."""

import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from pydantic import SecretStr
from pydantic_core import to_json

from onrecord.settings import Settings
from onrecord.workers.stack.ports import LOOPBACK

PACKAGE = Path(__file__).parents[2]

_PROVIDERS = ("OPENAI_", "ANTHROPIC_", "AZURE_OPENAI_", "AWS_", "GOOGLE_", "CLOUD_ML_")
_ACCOUNT = ("_KEY", "_TOKEN", "_BASE_URL", "_ENDPOINT", "_PROFILE", "_BEDROCK", "_CREDENTIALS")


def inputs(settings: Settings, shell: Mapping[str, str]) -> dict[str, str]:
    """Secrets have an entry each, so that a shell which lacks one has nothing to differ in."""
    variables = _variables(settings)
    # Each case names its own model, so terminals that use different ones can share a worker.
    del variables["ONRECORD_MODEL"]
    return {
        "settings": to_json(variables).decode(),
        "code": _installation(),
        **{f"${name}": value for name, value in _secrets(settings, shell).items()},
    }


def environment(
    settings: Settings, shell: Mapping[str, str], previous: Mapping[str, str]
) -> dict[str, str]:
    """The shell's variables, the settings, and the secrets that only the previous process had."""
    ours = {f"ONRECORD_{name.upper()}" for name in Settings.model_fields}
    inherited = {
        name: value
        for name, value in shell.items()
        if name.upper() not in ours and not name.startswith("TEMPORAL_")
    }
    if search_path := shell.get("PYTHONPATH"):  # The process starts in another folder.
        folders = (str(Path(part).absolute()) for part in search_path.split(os.pathsep))
        inherited["PYTHONPATH"] = os.pathsep.join(folders)
    direct = ",".join(filter(None, [shell.get("no_proxy") or shell.get("NO_PROXY"), LOOPBACK]))
    return {
        **inherited,
        **_kept(_secrets(settings, previous), _secrets(settings, shell)),
        **_variables(settings),
        "TEMPORAL_CONFIG_FILE": os.devnull,
        "NO_PROXY": direct,
        "no_proxy": direct,
        "PYTHONUNBUFFERED": "1",
    }


def environment_of(pid: int | None) -> Mapping[str, str]:
    """Secrets pass from a process to its successor through memory, never through a file."""
    import psutil

    try:
        return psutil.Process(pid).environ() if pid else {}
    except psutil.Error:
        return {}


def _kept(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
    # A key and its address go together: mixing two shells could send a key to the wrong server.
    changed = [name for name in new if name.endswith(_ACCOUNT) and new[name] != old.get(name)]
    replaced = tuple(prefix for prefix in _PROVIDERS if any(n.startswith(prefix) for n in changed))
    return {name: old[name] for name in old.keys() - new.keys() if not name.startswith(replaced)}


def _secrets(settings: Settings, variables: Mapping[str, str]) -> dict[str, str]:
    named = {*_named_variables(settings.tools), *_named_variables(settings.channels)}
    return {
        name: value
        for name, value in variables.items()
        if value.strip() and (name.startswith(_PROVIDERS) or name in named)
    }


def _named_variables(table: object) -> Iterator[str]:
    """The NAME of every `{ env = "NAME" }` in a table of the configuration file."""
    if isinstance(table, dict):
        if isinstance(name := table.get("env"), str):
            yield name
        table = list(table.values())
    if isinstance(table, list):
        for item in table:
            yield from _named_variables(item)


def _variables(settings: Settings) -> dict[str, str]:
    return {
        f"ONRECORD_{name.upper()}": _text(value)
        for name in Settings.model_fields
        if (value := getattr(settings, name)) is not None
    }


def _text(value: object) -> str:
    match value:
        case SecretStr():
            return value.get_secret_value()
        case str() | Path():
            return str(value)
        case _:
            return to_json(value).decode()


def _installation() -> str:
    """Changes with an upgrade, another virtual environment, or a pull in an editable checkout."""
    times = []
    for folder, folders, files in os.walk(PACKAGE):
        folders[:] = [name for name in folders if name != "__pycache__"]
        times += [Path(folder, name).lstat().st_mtime_ns for name in files if name.endswith(".py")]
    return f"{sys.prefix} {PACKAGE} {sum(times)}"
