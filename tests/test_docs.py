"""The manual's links lead somewhere, and its rubrics, commands and calls are today's."""

import ast
import inspect
import re
import tomllib
from importlib import import_module
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from typer.main import get_command

from onrecord import Client, Settings
from onrecord.cli import app
from onrecord.rubrics.loading import parse_rubric

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), ROOT / "examples/README.md", *ROOT.glob("docs/**/*.md")])
PUBLIC = ("onrecord", "onrecord.errors", "onrecord.helpdesk", "onrecord.testing")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def anchors(page):
    """The anchors that GitHub gives a page's headings."""
    found = tokens(page)
    headings = (found[at + 1] for at, each in enumerate(found) if each.type == "heading_open")
    return {re.sub(r"[^\w -]", "", each.content.lower()).replace(" ", "-") for each in headings}


def links(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    targets = (each.attrs.get("href") or each.attrs.get("src") for each in inline)
    return [each for each in targets if each and not re.match(r"[a-z]+:", each)]


def leads_somewhere(target, start):
    path, _, anchor = target.partition("#")
    file = start.parent / path if path else start
    return file.exists() and (not anchor or anchor in anchors(file))


@each_page
def test_every_link_and_anchor_exists(page):
    assert [each for each in links(page) if not leads_somewhere(each, page)] == []


def test_the_readme_links_to_every_page():
    linked = {ROOT / each.partition("#")[0] for each in links(ROOT / "README.md")}
    assert set(PAGES) - linked == {ROOT / "README.md"}


def test_every_page_that_the_source_names_exists():
    folders = ("onrecord", "examples", "benchmarks", "scripts", "tests")
    kinds = (".py", ".html", ".js", ".md", ".toml", ".yaml")
    files = [each for name in folders for each in (ROOT / name).rglob("*") if each.suffix in kinds]
    files += [ROOT / name for name in ("Dockerfile", "Makefile", "docker-compose.yml")]
    named = {
        (target, str(file.relative_to(ROOT)))
        for file in files
        for target in re.findall(
            r"\bdocs/[\w/.-]+\.(?:md|json)(?:#[\w-]+)?", file.read_text("utf-8")
        )
    }
    assert named
    assert [each for each in named if not leads_somewhere(each[0], ROOT / "README.md")] == []


def check_calls(code):
    """It imports only what is public, and its calls of that fit their signatures."""
    names, nodes = {"client": Client}, list(ast.walk(ast.parse(code)))
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("onrecord"):
            assert node.module in PUBLIC, f"{node.module} is internal"
            module = import_module(node.module)
            names |= {each.name: getattr(module, each.name) for each in node.names}
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        name, _, method = ast.unparse(call.func).partition(".")
        if name in names:
            function = getattr(names[name], method) if method else names[name]
            arguments = [name, *call.args] if name == "client" else call.args
            inspect.signature(function).bind(*arguments, **{k.arg: k for k in call.keywords})


@each_page
def test_rubrics_load_and_calls_and_settings_exist(page):
    for block in (each for each in tokens(page) if each.type == "fence"):
        code = block.content
        if block.info == "yaml" and re.search(r"^criteria:", code, re.MULTILINE):
            parse_rubric(f"name: fragment\n{code}" if code.startswith("criteria:") else code)
        elif block.info == "python":
            check_calls(code)
        elif block.info == "toml":
            assert set(tomllib.loads(code)) <= set(Settings.model_fields)


@each_page
def test_commands_take_the_flags_that_they_are_shown_with(page):
    text, root = page.read_text("utf-8"), get_command(app)
    for line in re.findall(r"(?:^|`|\$ |\$\()onrecord ([a-z][^`#|\n]*)", text, re.MULTILINE):
        command, words = root, line.split()
        while words and hasattr(command, "commands") and words[0] in command.commands:
            command = command.commands[words.pop(0)]
        if command is root:  # It is a sentence that begins with our name.
            continue
        given = set(re.findall(r"(?<= )--?[a-z-]+", line))
        flags = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
        assert given <= flags | {"--help"}, line
        if words and words[0][0] != "-":  # Otherwise the command is only being named.
            options = (each for each in command.params if each.param_type_name == "option")
            assert all(given & set(each.opts) for each in options if each.required), line


def test_every_setting_is_documented():
    text = (ROOT / "docs/installing.md").read_text("utf-8")
    assert [name for name in Settings.model_fields if not re.search(rf"`\[?{name}\b", text)] == []
