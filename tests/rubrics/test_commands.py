import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML
from typer.testing import CliRunner

from onrecord.cli.rubric import app
from onrecord.rubrics.json_schema import rubric_json_schema
from onrecord.rubrics.loading import load_rubric, parse_rubric, shipped_names
from onrecord.rubrics.schema import Criterion, Rubric

DOCS = Path(__file__).parents[2] / "docs"
EDITOR = Draft202012Validator(rubric_json_schema())


def run(*arguments):
    return CliRunner().invoke(app, [str(each) for each in arguments], catch_exceptions=False).stdout


def as_an_editor_sees(text):
    return json.loads(json.dumps(YAML(typ="safe").load(text)))


@pytest.fixture
def sheet(tmp_path):
    path = tmp_path / "Refund request.csv"
    path.write_text("id,text,weight,1,5\na,[red]Is\x1b[2J named[/x],3,No,Yes\nb,B,1,,\n")
    return path


def test_check_shows_shares_bars_and_warnings_as_plain_text(sheet):
    out = run("check", sheet)
    assert "weight 3 (75%)" in out and "sufficient from level 4" in out and "warning: " in out
    assert r"[red]Is\x1b[2J named[/x]" in out


def test_check_as_json_has_every_field_with_its_default(sheet):
    out = json.loads(run("check", sheet, "--json"))
    assert out.pop("warnings") and out.pop("digest") == load_rubric(sheet).sha256()
    assert (out["name"], out["budget"]["questions"]) == ("Refund-request", 10)
    assert Rubric.model_validate(out) == load_rubric(sheet)


def test_show_turns_a_sheet_into_yaml(sheet):
    assert parse_rubric(run("show", sheet)) == load_rubric(sheet)


def test_list_names_the_shipped_rubrics():
    assert [line.split()[0] for line in run("list").splitlines()] == shipped_names()


def test_the_published_schema_is_current():
    published = json.loads((DOCS / "rubric.schema.json").read_text())
    assert published == json.loads(run("schema")), (
        "onrecord rubric schema > docs/rubric.schema.json"
    )


@pytest.mark.parametrize("name", shipped_names())
def test_the_schema_accepts_every_shipped_rubric(name):
    EDITOR.validate(as_an_editor_sees(run("show", name)))


@pytest.mark.parametrize(
    ("field", "is_valid"),
    [
        ("weight: 30%", True),
        ("actions: {weak: ask}", True),
        ("wieght: 2", False),
        ("weight: -1", False),
        ("levels: {low: a}", False),
    ],
)
def test_the_schema_agrees_with_loading(field, is_valid):
    text = f"name: größe\ncriteria: [{{id: a, text: A, {field}}}]"
    assert EDITOR.is_valid(as_an_editor_sees(text)) == is_valid


def test_the_reference_names_every_field_and_its_examples_load():
    page = (DOCS / "rubrics.md").read_text(encoding="utf-8")
    fields = Rubric.model_fields | Criterion.model_fields
    assert [key for key, field in fields.items() if f"`{field.alias or key}" not in page] == []
    examples = re.findall(r"```(?:yaml|csv)\n(.*?)```", page, re.DOTALL)
    assert [parse_rubric(each).name for each in examples] == [
        "refund-request",
        "ward-nurse",
        "billing-question",
        "hiring",
    ]


def test_check_names_each_row_above_the_header_that_it_ignored(sheet):
    sheet.write_text(f"Our rubric\nPass mark,70%\nOwner,Ann\nquestions,4\n\n{sheet.read_text()}")
    warnings = json.loads(run("check", sheet, "--json"))["warnings"]
    assert [each for each in warnings if "ignored" in each] == [
        '"Pass mark: 70%" on row 2 is no setting, so it was ignored; did you mean "pass"?',
        '"Owner: Ann" on row 3 is no setting, so it was ignored',
    ]
