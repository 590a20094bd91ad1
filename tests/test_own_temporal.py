"""The plugin and the webhook receiver of the engineer's tutorial, on a fresh dev server."""

import asyncio
import os
import sys
from dataclasses import replace

import pytest
import uvicorn
from temporalio.client import Client as Temporal
from temporalio.worker import Worker

from onrecord import Plugin, Settings, load_rubric
from onrecord.web.serving import listen
from onrecord.workers import search_attributes, stack
from onrecord.workers.stack import temporal
from onrecord.workers.stack.ports import choose_ports, listening
from tests.support.cases import eventually
from tests.support.docs import block
from tests.support.providers import ProviderServer
from tests.support.receivers import new_secret
from tests.support.servers import Server

pytestmark = [pytest.mark.long, pytest.mark.timeout(600)]


@pytest.fixture
async def fresh(tmp_path):
    """The address of a dev server that knows nothing of onrecord."""
    ports = choose_ports(temporal.PORTS)
    launch = temporal.launch(tmp_path / "temporal", ports)
    bare = [each for each in launch.command if not each.startswith("--search-attribute")]
    with Server(replace(launch, command=bare), lambda: listening(ports["ui"])):
        yield temporal.address(ports)


async def test_the_examples_run_on_your_temporal_with_the_embedded_store(
    fresh, tmp_path, monkeypatch
):
    home, script = tmp_path / "home", tmp_path / "onboarding.py"
    script.write_text(block("tutorials/engineer.md", "python", "class Onboarding"))
    monkeypatch.setenv("RESULTS_SECRET", new_secret())
    exec(block("tutorials/engineer.md", "python", "FastAPI()"), receiver := {})
    answer = " ".join(each.id for each in load_rubric("career-profile").criteria)
    with listen("127.0.0.1", 0) as socket, ProviderServer() as provider:
        home.mkdir()
        channel = block("tutorials/engineer.md", "toml", "[channels.results]")
        (home / "config.toml").write_text(channel.replace("9000", str(socket.getsockname()[1])))
        variables = {"ONRECORD_HOME": str(home), "ONRECORD_TEMPORAL_ADDRESS": fresh}
        variables |= {"ONRECORD_MODEL": "openai:mock", **provider.environment}
        web = uvicorn.Server(uvicorn.Config(receiver["app"], log_config=None))
        serving = asyncio.create_task(web.serve([socket]))
        pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
        example = await asyncio.create_subprocess_exec(
            sys.executable, script, env=os.environ | variables, **pipes
        )
        try:
            printed, _ = await asyncio.wait_for(
                example.communicate(f"{answer}\n".encode() * 30), 400
            )

            async def received():
                return list(receiver["results"].values())

            assert example.returncode == 0
            (result,) = await eventually(received, seconds=20)
            assert f"ended as {result['result']['outcome']}" in printed.decode()
            assert "temporal" not in stack.status(Settings(home=home)).services
        finally:
            if example.returncode is None:
                example.kill()
            await asyncio.to_thread(stack.down, Settings(home=home))
            web.should_exit = True
            await serving


async def test_the_plugin_prepares_a_namespace_and_warns_of_a_second_temporal(
    fresh, deployment, caplog
):
    client = await Temporal.connect(fresh, plugins=[await Plugin.load(deployment)])
    assert await search_attributes.unusable(client) == search_attributes.NAMES

    async def prepared():
        return not await search_attributes.unusable(client)

    async with Worker(client, task_queue="theirs"):
        await eventually(prepared)
    assert f"Set ONRECORD_TEMPORAL_ADDRESS={fresh}" in caplog.text
