"""`say`, `note` and `transcript`."""

import secrets
import sys
from textwrap import indent
from typing import TYPE_CHECKING, Annotated

import typer

from onrecord.cli import running
from onrecord.cli.running import AsJson, By, CaseId, MessageId, print_json, with_client
from onrecord.errors import OnrecordError

if TYPE_CHECKING:
    from onrecord.client import Client
    from onrecord.policy.views import Case

app = typer.Typer()

_Text = Annotated[str, typer.Argument(help="The words, or - for standard input.")]


@app.command()
def say(
    case: CaseId, text: _Text, by: By, message_id: MessageId = None, as_json: AsJson = False
) -> None:
    """Write to the respondent in your name, also after the close."""
    words, id = _read(text), message_id or secrets.token_hex(16)

    async def write(client: "Client") -> "tuple[Case, list[str]]":
        shown = await client.say(case, words, by=by, message_id=id)
        return shown, [] if as_json else await _how_it_went(client, case, id)

    shown, report = with_client(write)
    if as_json:
        print_json(shown)
        return
    from onrecord.cli.scorecard import show_case

    show_case(shown)
    running.say("\n".join(["", *report]))


async def _how_it_went(client: "Client", case: str, message_id: str) -> list[str]:
    services, later = client.services, f"`onrecord show {case}` lists a send that fails."
    try:
        sends = await services.notices.await_letter(
            case, services.messenger.id_of(case, message_id)
        )
    except OnrecordError as error:  # It is written, so this must not look like a reason to repeat.
        return [f"Your message is in the record. Whether it was sent is not known: {error}", later]
    report = []
    for channel, send in sends.items():
        if send is None:
            report.append(f'Not sent yet by "{channel}". It will keep trying, and {later}')
        elif send.status == "sent":
            report.append(f'Sent by "{channel}".')
        elif send.status == "failed":
            report.append(f"Not sent: {send.problem}")
    return report or [
        "No channel here sends it to this respondent. They see it when they next open their link."
    ]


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
