"""`say`, `note` and `transcript`."""

import sys
from textwrap import indent
from typing import Annotated

import typer

from onrecord.cli import running
from onrecord.cli.case_output import print_case
from onrecord.cli.running import AsJson, By, CaseId, MessageId, print_json, with_client

app = typer.Typer()

_Text = Annotated[str, typer.Argument(help="The words, or - for standard input.")]


@app.command()
def say(
    case: CaseId, text: _Text, by: By, message_id: MessageId = None, as_json: AsJson = False
) -> None:
    """Write to the respondent in your name, also after the close."""
    words = _read(text)
    print_case(lambda client: client.say(case, words, by=by, message_id=message_id), as_json)


@app.command()
def note(
    case: CaseId, text: _Text, by: By, message_id: MessageId = None, as_json: AsJson = False
) -> None:
    """Keep a note for staff. It is never assessed, and the respondent never sees it."""
    words = _read(text)
    shown = with_client(lambda client: client.note(case, words, by=by, message_id=message_id))
    print_json(shown) if as_json else running.say(f"The note is in the record of {case}.")


@app.command()
def transcript(case: CaseId, as_json: AsJson = False) -> None:
    """Print everything that was said, by whom and when."""
    found = with_client(lambda client: client.transcript(case))
    if as_json:
        print_json(found)
        return
    for line in found.lines:
        running.say(f"{line.at:%Y-%m-%d %H:%M} UTC  {line.heading}")
        if line.text:  # Indented, so that nobody's words can pass for someone else's line.
            running.say(indent(line.text, "    "))
    if not found.lines:
        running.say("Nothing has been said in this case.")


def _read(text: str) -> str:
    return sys.stdin.read() if text == "-" else text
