"""The tools that the deployment declares at this moment."""

import threading
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self, cast

from pydantic import AfterValidator, model_validator

from onrecord import extras
from onrecord.errors import SettingsError
from onrecord.outbound.calls import Terms
from onrecord.outbound.declarations import Headers, Value, check_url, parse
from onrecord.outbound.http_tool import HttpTable
from onrecord.outbound.python_tool import Loaded, Loader, PythonTable, PythonTool, source_of
from onrecord.settings import Settings


class McpTable(Terms):
    """Declared apart from `mcp_tool`, which loads the SDK."""

    kind: Literal["mcp"]
    tool: str | None = None
    command: tuple[str, ...] = ()
    env: dict[str, Value] = {}
    url: Annotated[str, AfterValidator(check_url)] | None = None
    headers: Headers = {}

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError('command, url: give one, command = ["PROGRAM", ...] or url = "URL"')
        if self.command and self.headers:
            raise ValueError("headers: these go with url; give a command its secrets in env")
        if self.url and self.env:
            raise ValueError("env: this goes with command; give a url its secrets in headers")
        return self


@dataclass(frozen=True)
class Function:
    table: PythonTable
    loaded: Loaded


Tool = HttpTable | McpTable | Function
_KINDS: dict[str, type[Terms]] = {"http": HttpTable, "mcp": McpTable, "python": PythonTable}


class Toolset:
    """Reads files and imports modules, so call it from a thread."""

    def __init__(self, settings: Settings, functions: Mapping[str, PythonTool]) -> None:
        self._file = settings.config_file
        self.folder: Path = self._file.parent
        self._loader = Loader(self.folder)
        self._lock = threading.Lock()
        self._functions = {name: _passed(name, tool) for name, tool in functions.items()}
        # Keys given as arguments or variables outrank the file, now as when it was first read.
        in_file = self._read()
        self._given = {
            name: given
            for name, table in settings.tools.items()
            if (given := _differences(table, in_file.get(name))) or name not in in_file
        }
        problems = []
        for name in settings.tools:
            try:
                self.get(name)
            except SettingsError as error:
                problems.append(str(error).removesuffix("\nSee docs/actions.md."))
        if problems:
            raise SettingsError("\n".join([*problems, "See docs/actions.md."]))

    def get(self, name: str) -> Tool | None:
        """`None` if the tool is undeclared or disabled; `SettingsError` if it is broken."""
        table = self._read().get(name)
        if isinstance(table, dict) and table.get("enabled") is False:
            return None  # Whatever else was given: this is the operator's off switch.
        if name in self._given:
            table = {**(table if isinstance(table, dict) else {}), **self._given[name]}
        if table is None:
            return self._functions.get(name)
        declared = parse("tools", name, table, _KINDS)
        if declared and name in self._functions:
            raise SettingsError(f"[tools.{name}] is also passed in as a function; rename one")
        if isinstance(declared, McpTable):
            extras.require("mcp")
        if isinstance(declared, PythonTable):
            with self._lock:
                return Function(declared, self._loader.load(name, declared.function))
        return cast(HttpTable | McpTable | None, declared)

    def _read(self) -> Mapping[str, object]:
        # Read every time: a modification time misses a quick edit, or a copy that preserves it.
        try:
            tables = tomllib.loads(self._file.read_text(encoding="utf-8-sig")).get("tools", {})
        except FileNotFoundError:
            return {}
        except (OSError, ValueError) as error:
            raise SettingsError(f"{self._file} cannot be read as UTF-8 TOML: {error}") from None
        if not isinstance(tables, dict):
            raise SettingsError(f"{self._file}: write each tool as a table, [tools.NAME]")
        return tables


def _differences(table: Mapping[str, object], in_file: object) -> dict[str, object]:
    written = in_file if isinstance(in_file, dict) else {}
    return {key: value for key, value in table.items() if written.get(key) != value}


def _passed(name: str, tool: PythonTool) -> Function:
    if not isinstance(tool, PythonTool) or not callable(tool.function):
        raise SettingsError(f'tool "{name}": pass PythonTool(function, irreversible=...)')
    keys = {**vars(tool), "kind": "python", "function": "code:function"}
    table = parse("tools", name, keys, {"python": PythonTable})
    assert table is not None
    return Function(table, Loaded(tool.function, source_of(tool.function)))
