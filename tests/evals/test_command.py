import json

import pytest
from selectolax.lexbor import LexborHTMLParser
from typer.testing import CliRunner

from onrecord.cli.evals import app
from onrecord.errors import InputError
from onrecord.evals import evaluation
from tests.support import providers
from tests.support.evals import CRITERIA, IDS, case, twelve, write_set

KEYWORDS = providers.keyword_model({id: f"{id}:" for id in IDS})


def model(call):
    """Assesses well. As the plain prompt, it asks about the order twice and has had enough."""
    if call.prompt.criteria:
        return KEYWORDS(call)
    given = json.loads(call.user)
    if "topics" in given:
        return {"topic": next((id for id in IDS if id in given["question"]), None)}
    return {"question": "Which order?" if len(given["conversation"]) < 2 else None}


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setattr(evaluation, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setenv("ONRECORD_PRICES", '{"openai:mock": [2, 10]}')
    with providers.ProviderServer(then=model) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


def run(folder, *arguments):
    given = [str(folder), "--model", "openai:mock", *map(str, arguments)]
    return CliRunner().invoke(app, given, catch_exceptions=False)


def test_json_has_the_figures_and_a_second_run_calls_nobody(server, tmp_path):
    folder = write_set(tmp_path / "set", twelve())
    first, second = (json.loads(run(folder, "--json", "--limit", 5).stdout) for _ in range(2))
    assert (first["accuracy"], first["macro_f1"], first["cases"]) == (1, 1, 5)
    assert first["spent"]["cost"] > second["spent"]["cost"] == 0
    assert len(server.calls) == 5
    run(folder, "--limit", 2, "--no-cache")
    assert len(server.calls) == 7


def test_the_plain_prompt_is_compared_on_the_same_cases(server, tmp_path):
    folder = write_set(tmp_path / "set", [case("a", "order"), case("b", "item")])
    arms = json.loads(run(folder, "--json", "--interviews").stdout)["interviews"]["arms"]
    prompt = arms["prompt"]
    assert (prompt["questions"]["value"], prompt["gaps_missed"]["value"]) == (2, 0.75)
    assert (prompt["kinds"]["repeat"], prompt["kinds"]["already_given"]) == (1, 0.5)
    assert prompt["calls"] == 4, "three turns and one reading; matching is the respondent's work"
    assert prompt["cost"] > 0 < prompt["seconds_per_call"]
    assert arms["ours"]["gaps_missed"]["value"] == 0


def test_rubbish_from_the_plain_prompt_ends_its_interview_and_is_reported(server, tmp_path):
    server.then = lambda call: KEYWORDS(call) if call.prompt.criteria else providers.rubbish()
    result = run(write_set(tmp_path / "set", [case("a")]), "--interviews")
    assert "An unusable reply ended the plain prompt in 1 case." in result.stdout


def test_a_small_token_cap_holds_against_a_provider_and_is_labelled(server, tmp_path):
    result = run(write_set(tmp_path / "set", twelve()), "--max-tokens", 12_000)
    assert (result.exit_code, result.stdout[:8]) == (0, "PARTIAL:")
    assert 0 < sum(len(each.system + each.user) // 4 for each in server.calls) < 12_000
    assert all(each.max_output < 12_000 for each in server.calls)


def test_a_provider_that_stops_serving_fails_the_command_with_partial_results(server, tmp_path):
    server.script += [model, providers.quota()]
    result = run(write_set(tmp_path / "set", twelve()), "--json", "--concurrency", 1)
    assert (result.exit_code, json.loads(result.stdout)["partial"]["cause"]) == (1, "model")


def test_the_page_has_plots_and_failures_and_keeps_text_as_text(server, tmp_path):
    hostile = "<script>alert(1)</script>"
    rows = [case(hostile, evidence=[{"text": f"order: {hostile}"}]), case("b", "item")]
    page = tmp_path / "report.html"
    run(write_set(tmp_path / "<img src=x>", rows, CRITERIA), "--html", page, "--interviews")
    tree = LexborHTMLParser(page.read_text(encoding="utf-8"))
    assert len(tree.css("svg")) == 2
    assert not tree.css("script, img, link, [src], [href]")
    assert f"order: {hostile}" in tree.css_first("details").text()


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["--interviews"], 'has "hidden" replies'),
        (["--calibrate-on", "support-tickets"], "only the model local can be calibrated"),
        (["--html", "no/such/folder.html"], "a folder that exists"),
    ],
)
def test_bad_usage_is_refused_before_any_call(server, tmp_path, arguments, problem):
    with pytest.raises(InputError, match=problem):
        run(write_set(tmp_path / "set", [case("a", hidden={})]), *arguments)
    assert not server.calls
