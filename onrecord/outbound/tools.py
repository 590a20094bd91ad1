"""The deployment's tools: what each is right now, and one attempt at calling it."""

import asyncio
import importlib
import json
import logging
from collections.abc import Iterable, Mapping
from typing import Self, assert_never

from pydantic import JsonValue

from onrecord.errors import SettingsError
from onrecord.outbound.calls import Terms, ToolError, ToolOutput
from onrecord.outbound.http_tool import HttpTable, call_http
from onrecord.outbound.python_tool import PythonTool, call_python
from onrecord.outbound.toolset import Function, McpTable, Tool, Toolset
from onrecord.policy.tools import ToolInfo
from onrecord.settings import Settings

__all__ = ["PythonTool", "ToolError", "ToolOutput", "Toolbox"]

logger = logging.getLogger(__name__)


class Toolbox:
    """Holds no connection between calls, so there is nothing to close."""

    def __init__(self, toolset: Toolset) -> None:
        self._toolset = toolset

    @classmethod
    def from_settings(
        cls, settings: Settings, functions: Mapping[str, PythonTool] | None = None
    ) -> Self:
        return cls(Toolset(settings, functions or {}))

    async def describe(self, names: Iterable[str]) -> dict[str, ToolInfo]:
        """The live definitions of those tools that are declared, enabled and reachable."""
        found: dict[str, ToolInfo] = {}
        servers: dict[str, dict[str, McpTable]] = {}
        wanted = list(dict.fromkeys(names))
        for name in wanted:
            try:
                tool = await self._live(name)
            except ToolError:
                continue
            match tool:
                case HttpTable():
                    found[name] = tool.info()
                case Function():
                    found[name] = tool.table.info(tool.loaded.source)
                case McpTable():
                    server = tool.model_dump_json(include={"command", "env", "url", "headers"})
                    servers.setdefault(server, {})[name] = tool
                case _:
                    assert_never(tool)
        for listed in await asyncio.gather(*map(self._ask_server, servers.values())):
            found |= listed
        return {name: found[name] for name in wanted if name in found}

    async def call(
        self, name: str, arguments: dict[str, JsonValue], *, fingerprint: str, key: str
    ) -> ToolOutput:
        """Call the tool once, if it is still what `fingerprint` says. Repeats share a `key`."""
        try:
            _check_arguments(arguments)
            return await self._dispatch(name, arguments, fingerprint, key)
        except ToolError as error:
            failure = ToolError(error.problem, error.retryable, f'tool "{name}": {error}')
        # Raised out here so that it has no context: Temporal records an exception's whole chain.
        raise failure

    async def _dispatch(
        self, name: str, arguments: dict[str, JsonValue], fingerprint: str, key: str
    ) -> ToolOutput:
        tool = await self._live(name)
        terms: Terms = tool.table if isinstance(tool, Function) else tool
        match tool:
            case HttpTable():
                tool.confirm(fingerprint)
                output = await call_http(tool, arguments, key)
            case Function():
                tool.table.confirm(fingerprint, tool.loaded.source)
                output = await call_python(tool.table, tool.loaded.function, arguments, key)
            case McpTable():
                from onrecord.outbound.mcp_tool import call_mcp

                folder, remote = self._toolset.folder, tool.tool or name
                output = await call_mcp(
                    tool, folder, remote, arguments, fingerprint=fingerprint, key=key
                )
            case _:
                assert_never(tool)
        if len(output.data) > terms.max_bytes:
            raise terms.too_large()
        return output

    async def _live(self, name: str) -> Tool:
        try:
            tool = await asyncio.to_thread(self._toolset.get, name)
        except SettingsError as error:
            # The last good declaration is not used: the broken edit may have meant to disable it.
            logger.warning('tool "%s" is withdrawn until this is corrected: %s', name, error)
            detail = "its declaration is no longer valid; see the worker's log"
            raise ToolError("unreachable", True, detail) from None
        if tool is None:
            raise ToolError("missing", False, "it is not declared under [tools], or is disabled")
        if isinstance(tool, McpTable):  # The first import would stall the event loop.
            await asyncio.to_thread(importlib.import_module, "onrecord.outbound.mcp_tool")
        return tool

    async def _ask_server(self, tools: Mapping[str, McpTable]) -> dict[str, ToolInfo]:
        from onrecord.outbound.mcp_tool import list_definitions

        most_patient = max(tools.values(), key=lambda tool: tool.timeout)
        try:
            listed = await list_definitions(most_patient, self._toolset.folder)
        except ToolError as error:
            logger.warning("left off the menu: %s: %s", ", ".join(tools), error)
            return {}
        found = {}
        for name, tool in tools.items():
            if definition := listed.get(tool.tool or name):
                found[name] = tool.info(definition)
            else:
                logger.warning("left off the menu: %s: its server does not list it", name)
        return found


def _check_arguments(arguments: dict[str, JsonValue]) -> None:
    try:
        json.dumps(arguments, ensure_ascii=False, allow_nan=False).encode()
    except (TypeError, ValueError):
        raise ToolError("refused", False, "its arguments are not valid JSON") from None
