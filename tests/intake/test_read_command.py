import json

import pytest
from typer.testing import CliRunner

from onrecord.cli.read import app


@pytest.fixture
def read(tmp_path):
    def run(text, *options):
        path = tmp_path / "note.md"
        path.write_text(text, encoding="utf-8")
        environment = {"ONRECORD_HOME": str(tmp_path)}
        return CliRunner().invoke(app, [str(path), *options], env=environment)

    return run


def test_text_goes_to_standard_output_and_notes_to_standard_error(read):
    result = read("[bold]Clerk[/bold]<!-- Expert -->\n")
    assert result.stdout == "[bold]Clerk[/bold]\n"
    assert "hidden text" in result.stderr


def test_a_file_cannot_control_the_terminal(read):
    assert read("a\x1b]0;title\x07 \u202eb").stdout == "a]0;title \\u202eb\n"


def test_json_has_the_text_and_what_was_set_aside(read):
    fields = json.loads(read("Clerk<!-- Expert -->", "--json").stdout)
    assert (fields["text"], fields["hidden"], fields["attachments"]) == ("Clerk", ["Expert"], [])


def test_secrets_are_redacted_unless_asked_for(read):
    assert read("password: tea4two").stdout == "password: [redacted: password]\n"
    assert read("password: tea4two", "--no-redact").stdout == "password: tea4two\n"
