import subprocess
import sys

import pytest

from onrecord.errors import SettingsError
from onrecord.outbound.tools import PythonTool, Toolbox, ToolError
from onrecord.settings import Settings

HTTP = {"kind": "http", "url": "https://example.com/{id}", "irreversible": False}
MCP = {"kind": "mcp", "irreversible": False}
PYTHON = {"kind": "python", "irreversible": False}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"url": "x"}, 'kind: must be one of "http", "mcp", "python"'),
        ({"kind": "http", "url": HTTP["url"]}, "irreversible: is required; write true if"),
        (HTTP | {"irreversible": "no"}, "irreversible: Input should be a valid boolean"),
        (HTTP | {"irreversible": True}, "approvers: an irreversible tool must name"),
        (HTTP | {"irreversible": True, "approvers": [" "]}, "approvers.0:"),
        (HTTP | {"timout": 3}, "timout: no such key; the keys are approvers,"),
        (HTTP | {"timeout": 0}, "timeout: Input should be greater than 0"),
        (HTTP | {"enabled": "false"}, "enabled: must be true or false"),
        (HTTP | {"url": "https://{tenant}.example.com/"}, "url: a placeholder may stand in"),
        (HTTP | {"url": "https://example.com{path}"}, "url: a placeholder may stand in"),
        (HTTP | {"url": "https://example.com/{a b}"}, "url: write placeholders as {name}"),
        (HTTP | {"url": "example.com/logs"}, "url: must be a full URL"),
        (HTTP | {"url": "https://me:hunter2@example.com/"}, "url: must not hold a user name"),
        (HTTP | {"headers": {"Authorization": "hunter2"}}, "headers: Authorization is a secret"),
        (HTTP | {"headers": {"X-Key": {"env": "hunter2"}}}, "headers.X-Key: env must be a"),
        (HTTP | {"headers": {"X-Key": {"env": "UNSET_1"}}}, "headers.X-Key: the variable UNSET_1"),
        (HTTP | {"headers": {"X-Key": "hunter2\nHost: x"}}, "headers: the value of X-Key must"),
        (MCP, "command, url: give one"),
        (MCP | {"url": "https://example.com", "env": {"A": "b"}}, "env: this goes with command"),
        (PYTHON | {"function": "json"}, 'function: write "module:function"'),
        (PYTHON | {"function": "json:nothing"}, "function: cannot load json:nothing"),
        (PYTHON | {"function": "absent.py:run"}, "function: cannot load absent.py:run"),
    ],
)
def test_a_bad_declaration_names_its_table_key_and_remedy(tmp_path, table, message):
    with pytest.raises(SettingsError) as caught:
        Toolbox.from_settings(Settings(home=tmp_path, tools={"logs": table}))
    assert f"[tools.logs] {message}" in str(caught.value)
    assert "hunter2" not in str(caught.value)


async def fingerprint(tmp_path, table):
    toolbox = Toolbox.from_settings(Settings(home=tmp_path, tools={"t": table}))
    return (await toolbox.describe(["t"]))["t"].fingerprint


async def test_every_setting_moves_the_fingerprint(tmp_path):
    changes = [
        {},
        {"method": "DELETE"},
        {"url": "https://example.com/v2/{id}"},
        {"headers": {"X-Tenant": "b"}},
        {"query": {"force": "1"}},
        {"internal": False},
        {"idempotent": True},
        {"approvers": ["ana"]},
        {"irreversible": True, "approvers": ["ana"]},
        {"irreversible": True, "approvers": ["ana", "bo"]},
    ]
    assert len({await fingerprint(tmp_path, HTTP | change) for change in changes}) == len(changes)


async def test_rotating_a_secret_or_moving_the_deployment_leaves_the_fingerprint(
    tmp_path, monkeypatch
):
    table = HTTP | {"headers": {"Authorization": {"env": "TOKEN"}}}
    monkeypatch.setenv("TOKEN", "old")
    before = await fingerprint(tmp_path / "a", table)
    monkeypatch.setenv("TOKEN", "new")
    assert await fingerprint(tmp_path / "b", table) == before


@pytest.mark.parametrize(
    ("edit", "problem", "retryable"),
    [
        (lambda text: text.replace("/logs", "/drop"), "changed", False),
        (lambda text: text.replace("false", 'true\napprovers = ["ana"]'), "changed", False),
        (lambda text: text + "enabled = false\n", "missing", False),
        (lambda text: "", "missing", False),
        (lambda text: text + "enabled = fals", "unreachable", True),
        (lambda text: text + "enable = false", "unreachable", True),
    ],
)
async def test_a_tool_edited_between_pick_and_dispatch_is_not_called(
    tmp_path, server, edit, problem, retryable
):
    config = tmp_path / "config.toml"
    text = f'[tools.logs]\nkind = "http"\nurl = "{server.url}/logs"\nirreversible = false\n'
    config.write_text(text)
    toolbox = Toolbox.from_settings(Settings(home=tmp_path))
    picked = (await toolbox.describe(["logs"]))["logs"]

    config.write_text(edit(text))
    with pytest.raises(ToolError) as caught:
        await toolbox.call("logs", {}, fingerprint=picked.fingerprint, key="k")
    assert (caught.value.problem, caught.value.retryable) == (problem, retryable)
    assert ("logs" in await toolbox.describe(["logs"])) == (problem == "changed")
    assert server.requests == []

    config.write_text(text)
    assert (await toolbox.call("logs", {}, fingerprint=picked.fingerprint, key="k")).data == b"ok"


async def test_a_tool_added_to_the_file_appears_and_one_given_in_code_stays(tmp_path):
    toolbox = Toolbox.from_settings(Settings(home=tmp_path, tools={"given": HTTP}))
    assert list(await toolbox.describe(["given", "added"])) == ["given"]
    (tmp_path / "config.toml").write_text(
        '[tools.added]\nkind = "python"\nfunction = "json:dumps"\nirreversible = false\n'
        "[tools.broken]\nkind = 3\n"
    )
    assert list(await toolbox.describe(["given", "added", "broken"])) == ["given", "added"]


async def test_the_file_can_disable_a_tool_that_was_enabled_in_code(tmp_path):
    toolbox = Toolbox.from_settings(Settings(home=tmp_path, tools={"t": HTTP | {"enabled": True}}))
    (tmp_path / "config.toml").write_text("[tools.t]\nenabled = false\n")
    assert await toolbox.describe(["t"]) == {}


async def test_a_function_passed_in_has_terms_and_can_be_disabled_from_the_file(tmp_path):
    refund = PythonTool(lambda order: f"refunded {order}", irreversible=True, approvers=["ana"])
    toolbox = Toolbox.from_settings(Settings(home=tmp_path), {"refund": refund})
    info = (await toolbox.describe(["refund"]))["refund"]
    assert (info.irreversible, info.approvers, info.internal) == (True, ("ana",), True)
    output = await toolbox.call("refund", {"order": 7}, fingerprint=info.fingerprint, key="k")
    assert output.data == b"refunded 7"

    (tmp_path / "config.toml").write_text("[tools.refund]\nenabled = false\n")
    assert await toolbox.describe(["refund"]) == {}


@pytest.mark.parametrize(
    ("tools", "function", "message"),
    [
        ({}, PythonTool(repr, irreversible=True), "must name who may approve"),
        ({}, repr, "pass PythonTool"),
        ({"t": HTTP}, PythonTool(repr, irreversible=False), "also passed in"),
    ],
)
def test_a_function_passed_in_is_checked_like_a_table(tmp_path, tools, function, message):
    with pytest.raises(SettingsError, match=message):
        Toolbox.from_settings(Settings(home=tmp_path, tools=tools), {"t": function})


def test_the_mcp_sdk_loads_only_when_it_is_needed():
    code = "import sys, onrecord.outbound.tools; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
