import asyncio
import json
import sys
import threading
from datetime import date

import pytest

from onrecord.outbound.tools import PythonTool, Toolbox, ToolError, ToolOutput
from onrecord.settings import Settings


@pytest.fixture
def run(tmp_path):
    async def run(function, arguments=None, **terms):
        tool = PythonTool(function, **{"irreversible": False, **terms})
        toolbox = Toolbox.from_settings(Settings(home=tmp_path), {"t": tool})
        info = (await toolbox.describe(["t"]))["t"]
        return await toolbox.call("t", arguments or {}, fingerprint=info.fingerprint, key="key-1")

    return run


async def test_an_edited_file_is_caught_and_then_runs_as_edited(declare, tmp_path):
    file = tmp_path / "checks" / "disk.py"
    file.parent.mkdir()
    file.write_text("LIMIT = 1\ndef check(): return LIMIT\n")
    call = declare(kind="python", function="checks/disk.py:check")
    picked = (await call.toolbox.describe(["t"]))["t"]
    assert (await call()).data == b"1"

    file.write_text("LIMIT = 2\ndef check(): return LIMIT\n")
    with pytest.raises(ToolError) as caught:
        await call.toolbox.call("t", {}, fingerprint=picked.fingerprint, key="k")
    assert caught.value.problem == "changed"
    assert (await call()).data == b"2"


async def test_a_modules_fingerprint_follows_the_code_that_is_loaded(
    declare, tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(tmp_path)
    file = tmp_path / "fictional_checks.py"
    file.write_text("def check(): return 1\n")
    call = declare(kind="python", function="fictional_checks:check")
    before = await call.toolbox.describe(["t"])
    file.write_text("def check(): return 22\n")
    assert await call.toolbox.describe(["t"]) == before

    del sys.modules["fictional_checks"]
    restarted = declare(kind="python", function="fictional_checks:check")
    assert await restarted.toolbox.describe(["t"]) != before


async def test_the_key_goes_to_functions_that_take_it_and_no_argument_replaces_it(run):
    async def keyed(idempotency_key):
        return idempotency_key

    assert (await run(keyed, {"idempotency_key": "other"})).data == b"key-1"
    assert (await run(lambda name: name, {"name": "plain"})).data == b"plain"


async def test_results_keep_their_type(run):
    page = ToolOutput(data=b"<p>", media_type="text/html")
    assert await run(lambda: page) == page
    assert await run(lambda: "é") == ToolOutput(data="é".encode(), media_type="text/plain")
    assert (await run(lambda: b"%PDF")).data == b"%PDF"
    output = await run(lambda: {"day": date(2030, 1, 2)})
    assert (json.loads(output.data), output.media_type) == (
        {"day": "2030-01-02"},
        "application/json",
    )


async def test_sync_functions_block_neither_the_loop_nor_each_other(run):
    everyone = threading.Barrier(40)
    outputs = await asyncio.gather(*(run(lambda: everyone.wait(20)) for _ in range(40)))
    assert {int(output.data) for output in outputs} == set(range(40))


@pytest.mark.parametrize(
    ("terms", "retryable"),
    [
        ({}, True),
        ({"irreversible": True, "approvers": ["ana"]}, False),
        ({"irreversible": True, "approvers": ["ana"], "idempotent": True}, True),
    ],
)
async def test_an_irreversible_timeout_is_retryable_only_if_idempotent(run, terms, retryable):
    release = threading.Event()
    for function in (lambda: release.wait(), asyncio.Event().wait):
        with pytest.raises(ToolError) as caught:
            await run(function, timeout=0.02, **terms)
        assert (caught.value.problem, caught.value.retryable) == ("timeout", retryable)
    release.set()


def reset(who):
    raise ConnectionResetError(who)


@pytest.mark.parametrize(
    ("function", "problem", "retryable"),
    [
        (lambda who: {}[who], "failed", False),
        (lambda who: sys.exit(who), "failed", False),
        (lambda who: next(iter(())), "failed", False),
        (reset, "failed", True),
        (lambda who: object(), "failed", False),
        (lambda who: who * 100, "too_large", False),
        (lambda other: "", "refused", False),
    ],
)
async def test_failures_are_classified_and_quote_nothing(
    run, everything_in, function, problem, retryable
):
    with pytest.raises(ToolError) as caught:
        await run(function, {"who": "private"}, max_bytes=100)
    assert (caught.value.problem, caught.value.retryable) == (problem, retryable)
    assert "private" not in everything_in(caught.value)
