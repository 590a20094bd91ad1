"""The main job, outside the checkout, from what is committed and with no development library."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from tests.support.cases import own_queue, variables_of
from tests.support.providers import ProviderServer

pytestmark = [pytest.mark.long, pytest.mark.timeout(1800)]

ROOT = Path(__file__).parents[1]
UV = shutil.which("uv", path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
RESUME = "Senior Engineer, Acme (a fictional company): worked on checkout reliability.\n"
ANSWER = "I led the checkout rewrite myself, and failed payments fell from 4% to 1%."

_IMPORT_ALL = """
import importlib, pathlib, onrecord
root = pathlib.Path(onrecord.__file__).parent
for path in sorted(root.rglob("*.py")):
    if path.stem != "__main__" and "migrations" not in path.parts:
        parts = path.relative_to(root.parent).with_suffix("").parts
        importlib.import_module(".".join(parts).removesuffix(".__init__"))
print(root)
"""
_PROGRAM = """
import asyncio, json, sys
from temporalio.client import Client as Temporal
from temporalio.worker import Worker
from onrecord import Client, File, Plugin

async def main():
    plugin = await Plugin.load()
    given = plugin.settings
    temporal = await Temporal.connect(
        given.temporal_address, namespace=given.temporal_namespace or "default", plugins=[plugin]
    )
    async with Worker(temporal, task_queue=given.task_queue), await Client.connect() as client:
        case = await client.start("career-profile", variant="graduate", evidence=File("resume.md"))
        case = await client.answer(case.case, sys.argv[1])
        states = [each.state for each in case.criteria.values()]
        print(json.dumps({"states": states, "ok": (await client.verify(case.case)).ok}))

asyncio.run(main())
"""


def run(*command, cwd, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(
        command, cwd=cwd, env=inherited | variables, capture_output=True, text=True
    )
    assert result.returncode == 0, f"{command}\n{result.stdout}\n{result.stderr}"
    return result.stdout


@pytest.fixture(scope="module")
def committed(tmp_path_factory):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    clone = tmp_path_factory.mktemp("committed")
    run("git", "clone", "--quiet", ROOT, clone, cwd=clone)
    return clone


def install(source, constraints, folder):
    if UV:
        run(UV, "venv", "--python", sys.executable, "venv", cwd=folder)
        pip = [UV, "pip", "install", "--system-certs", "--python", "venv/bin/python"]
    else:
        # Like uv, this leaves out pip and bytecode, which take most of an installation's time.
        run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=folder)
        pip = [sys.executable, "-m", "pip", "--python", "venv/bin/python", "install"]
        pip.append("--no-compile")
    run(*pip, "-c", constraints, source, cwd=folder)
    return folder / "venv/bin"


def install_plainly(source, constraints, folder):
    """As `pip install` leaves it, with bytecode. Only pip itself is kept out of the environment."""
    run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=folder)
    pip = [sys.executable, "-m", "pip", "--python", "venv/bin/python"]
    run(*pip, "install", "--compile", "-c", constraints, source, cwd=folder)
    return folder / "venv/bin"


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_main_job_runs_from_an_installed_copy(origin, committed, tmp_path):
    source = f"git+{committed.as_uri()}"
    if origin == "wheel":  # Built from the source distribution, so that is tested too.
        run(sys.executable, "-m", "build", "--outdir", "dist", committed, cwd=tmp_path)
        (source,) = (tmp_path / "dist").glob("*.whl")
    programs = install(source, committed / "constraints.txt", tmp_path)

    package = Path(run(programs / "python", "-c", _IMPORT_ALL, cwd=tmp_path).strip())
    assert package.is_relative_to(tmp_path.resolve())
    tracked = run("git", "ls-files", cwd=committed / "onrecord").splitlines()
    assert [name for name in tracked if not (package / name).is_file()] == []

    def onrecord(*arguments):
        home = str(tmp_path / "home")
        output = run(programs / "onrecord", *arguments, "--json", cwd=tmp_path, ONRECORD_HOME=home)
        return json.loads(output)

    (tmp_path / "resume.md").write_text(RESUME)
    try:
        case = onrecord("start", "career-profile", "--evidence", "resume.md", "--model", "local")
        assert case["status"] == "waiting"
        case = onrecord("answer", case["case"], ANSWER)
        states = {each["state"] for each in case["criteria"].values()}
        assert ("sufficient" in states, "unassessed" in states) == (True, False)
        assert onrecord("verify", case["case"])["ok"]
        assert "failed payments" in json.dumps(onrecord("explain", case["case"]))
        assert {each["status"] for each in onrecord("doctor")["checks"].values()} == {"ok"}

        stack = onrecord("up")
        with httpx2.Client(base_url=stack["web_url"], trust_env=False, timeout=120) as browser:
            assert browser.post(stack["sign_in_url"]).status_code == 303
            page = browser.get(f"/cases/{case['case']}").raise_for_status().text
            assert "failed payments" in page
            assets = re.findall(r'"(/static/[^"]+)"', page)
            assert {browser.get(each).status_code for each in assets} == {200}
    finally:
        stopped = onrecord("down")
    assert not any(service["pid"] for service in stopped["services"].values())


@pytest.mark.parametrize(("origin", "provider"), [("wheel", "openai"), ("git", "anthropic")])
def test_the_slim_distribution_runs_a_case_with_one_provider(
    origin, provider, committed, deployment, tmp_path
):
    # After a name and an @, older releases of pip refuse a URL that has no host.
    address = f"git+file://localhost{committed}#subdirectory=slim"
    if origin == "wheel":
        run(sys.executable, "-m", "build", "--outdir", "dist", committed / "slim", cwd=tmp_path)
        (wheel,) = (tmp_path / "dist").glob("*.whl")
        address = wheel.as_uri()
    constraints = committed / "constraints.txt"
    programs = install_plainly(f"onrecord-slim[{provider}] @ {address}", constraints, tmp_path)
    (packages,) = programs.parent.glob("lib/*/site-packages")
    tracked = run("git", "ls-files", cwd=committed / "onrecord").splitlines()
    assert [name for name in tracked if not (packages / "onrecord" / name).is_file()] == []
    megabytes = sum(each.lstat().st_size for each in programs.parent.rglob("*")) / 1e6
    print(f"{provider}: {megabytes:.1f} MB in {len([*packages.glob('*.dist-info')])} packages")
    assert any((packages / provider).rglob("*.pyc"))
    assert megabytes < 250

    (tmp_path / "resume.md").write_text(RESUME)
    (tmp_path / "page.html").write_text(f"<html><body><p>{RESUME}</p></body></html>")
    with ProviderServer() as server:
        settings = own_queue(deployment, model=f"{provider}:mock")
        given = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        options = {"cwd": tmp_path, "env": given | variables_of(settings) | server.environment}

        def onrecord(*arguments):
            command = [programs / "onrecord", *arguments]
            return json.loads(run(*command, "--json", cwd=tmp_path, **options["env"]))

        def refusal(*arguments):
            command = [programs / "onrecord", *arguments]
            return subprocess.run(command, capture_output=True, text=True, **options).stderr

        program = [programs / "python", "-c", _PROGRAM, f"My project: {ANSWER}"]
        # On a busy machine, Temporal's SDK prints warnings before it.
        found = json.loads(run(*program, cwd=tmp_path, **options["env"]).splitlines()[-1])
        assert ("sufficient" in found["states"], "unassessed" in found["states"]) == (True, False)
        assert found["ok"]
        assert "onrecord-slim[cli]" in refusal("worker")

        install_plainly(f"onrecord-slim[{provider},cli] @ {address}", constraints, tmp_path)
        worker = subprocess.Popen([programs / "onrecord", "worker"], **options)
        try:
            start = ("start", "career-profile", "--variant", "graduate")
            case = onrecord(*start, "--evidence", "resume.md")
            case = onrecord("answer", case["case"], f"My project: {ANSWER}")
            states = {each["state"] for each in case["criteria"].values()}
            assert ("sufficient" in states, "unassessed" in states) == (True, False)
            assert onrecord("verify", case["case"])["ok"]
            assert "onrecord-slim[documents]" in refusal("read", "page.html")
            assert "onrecord-slim[web]" in refusal("serve")
        finally:
            worker.kill()
            worker.wait()
