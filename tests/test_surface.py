"""What a release has made public goes on working."""

import ast
import re
from importlib import import_module
from pathlib import Path

import pytest

import onrecord
from tests.surface import broken, client_methods, error_names, present, promised


def test_nothing_that_was_promised_is_lost_or_newly_required():
    assert broken(promised(), present()) == []


def test_the_promise_covers_values_commands_json_and_every_kind_of_notice():
    promise = dict(promised())
    assert "closed" in promise["has values of Case.status"]
    assert promise["has JSON of onrecord doctor"] == ["ok", "checks"]
    released = ("question", "reminder", "message", "approval", "handoff", "result", "raised")
    released += ("checkpoint",)
    assert all(f"has notice onrecord.{kind}" in promise for kind in released)


@pytest.mark.parametrize(
    ("now", "breaks"),
    [
        ({"takes f": ["a@0", "b?", "c?"], "takes g": ["d"]}, False),
        ({"takes f": ["a@0?", "b?"]}, False),
        ({"takes f": ["a@0"]}, True),
        ({"takes f": ["a@1", "b?"]}, True),
        ({"takes f": ["a@0", "b"]}, True),
        ({"takes f": ["a@0", "b?", "c"]}, True),
        ({}, True),
    ],
)
def test_only_what_a_caller_can_ignore_may_change(now, breaks):
    assert bool(broken([("takes f", ["a@0", "b?"])], list(now.items()))) == breaks


def test_two_models_of_one_name_cannot_keep_a_promise_between_them():
    then = [("has Side", ["model", "score"])]
    assert broken(then, [("has Side", ["digest"]), ("has Side", ["model", "score"])]) == []
    assert broken(then, [("has Side", ["model"]), ("has Side", ["score"])]) != []


def test_no_model_could_stand_in_for_its_namesake():
    now = present()
    keepers = ([each for each in now if not broken([line], [each])] for line in promised())
    assert [found for found in keepers if len(found) > 1] == []


def test_every_public_name_is_documented():
    page = (Path(__file__).parents[1] / "docs/integrating.md").read_text()
    names = {*onrecord.__all__, *error_names(), *client_methods()}
    assert names - set(re.findall(r"`(\w+)`", page)) == set()
    assert [name for name in client_methods() if not getattr(onrecord.Client, name).__doc__] == []


def test_a_type_checker_sees_exactly_the_names_that_import():
    tree = ast.parse(Path(onrecord.__file__).read_text())
    seen = next(each for each in tree.body if isinstance(each, ast.If)).body
    typed = {alias.name: line.module for line in seen for alias in line.names}
    assert sorted(typed) == sorted(onrecord.__all__)
    for name, module in typed.items():
        assert getattr(onrecord, name) is getattr(import_module(module), name)
    assert "__getattr__" not in {getattr(each, "name", None) for each in tree.body}
