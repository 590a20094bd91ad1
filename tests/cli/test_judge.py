import asyncio
import json
import shlex

import pytest
from typer.testing import CliRunner

from onrecord import Settings
from onrecord.cli import app
from onrecord.cli.conversation import Conversation
from onrecord.errors import InputError, RefusedError
from onrecord.evals.datasets import load_dataset
from onrecord.rubrics.loading import dump_rubric, load_rubric
from tests.support.judging import graded, indexed

DESIGN = """
    case status outcome reason decision question questions_asked evidence criteria gaps score
    coverage bounds
"""


@pytest.fixture
def run(client, monkeypatch, tmp_path):
    monkeypatch.setattr(Settings, "load", lambda *args, **flags: client.settings)
    monkeypatch.chdir(tmp_path)

    async def run(command, *more, input=None):
        arguments = [*shlex.split(command), *more]
        invoke = CliRunner().invoke
        return await asyncio.to_thread(invoke, app, arguments, input, catch_exceptions=False)

    return run


async def test_a_score_goes_from_a_failed_check_to_a_candidate(run, client, tmp_path):
    standard = graded()
    (tmp_path / "r.yaml").write_text(dump_rubric(standard))
    (tmp_path / "work.txt").write_text("sources@2: [bold]some[/bold]\nclarity@4: plain")

    failed = await run("judge r.yaml work.txt --min-score 70% --json")
    result = json.loads(failed.stdout)
    assert (failed.exit_code, result["passed"]) == (1, False)
    assert set(DESIGN.split()) <= result.keys()

    await run(f"feedback {result['case']} sources --unfair --reason too-harsh --score 3 --by Ann")
    await indexed(client, standard.name, 1)
    assert "1 (100%)" in (await run("history r.yaml")).stdout
    assert "only 1 run" in (await run(f"suggest {standard.name}")).stdout
    (listed,) = json.loads((await run("suggestion list r.yaml --json")).stdout)
    accepted = json.loads((await run(f"suggestion accept {listed['id']} --by Bo --json")).stdout)
    await run("corrections r.yaml -o set")
    assert load_dataset(tmp_path / "set").cases[0].labels["sources"].score == 3

    await run(f"stream pin {standard.name} {standard.name}@{accepted['version']}")
    piped = (tmp_path / "work.txt").read_text()
    passed = await run(f"stream send {standard.name} - --min-score 0.6", input=piped)
    assert passed.exit_code == 0
    for part in ("2/4 sufficient", "[bold]some[/bold]", "It says so.", "Passed"):
        assert part in passed.stdout


async def test_rubric_new_interviews_the_owner_and_can_be_resumed(run, tmp_path, monkeypatch):
    said = []
    monkeypatch.setattr(Conversation, "_say", lambda self, text, style="": said.append(text))
    with pytest.raises(RefusedError, match="--resume") as paused:
        await run("rubric new replies -o 'my draft.yaml'", input="Support replies.\n")
    assert list(tmp_path.iterdir()) == []

    command = str(paused.value).partition("onrecord ")[2]
    assert [each for each in said if "--resume" in each] == [f"To go on: onrecord {command}"]
    answers = "It should cite a source and be polite.\nNo greeting\nThe source.\n"
    await run(command, input=answers)

    rubric = load_rubric(tmp_path / "my draft.yaml")
    assert (rubric.name, rubric.description) == ("replies", "Support replies.")
    assert [(each.text, each.weight) for each in rubric.criteria] == [
        ("It should cite a source and be polite.", 2),
        ("The work gives no cause for this complaint: “No greeting”", 1),
    ]


async def test_rubric_new_never_overwrites_a_file(run, tmp_path):
    (tmp_path / "complaints.txt").write_text("It never cites a source.")
    await run("rubric new replies --from-complaints complaints.txt")
    with pytest.raises(InputError, match="never overwritten"):
        await run("rubric new replies --from-description", "It should be polite.")
    assert load_rubric(tmp_path / "replies.yaml").criteria[0].id == "never_cites_source"
