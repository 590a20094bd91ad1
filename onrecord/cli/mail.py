"""`receive`, `mail` and `preview`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from onrecord.cli.running import AsJson, RubricSource, early, print_json, say, warn, with_client
from onrecord.errors import InputError, UnavailableError

app = typer.Typer()

_TRY_AGAIN = 75
"""EX_TEMPFAIL. On any other failure a mail server bounces the mail."""
_Channel = Annotated[str, typer.Argument(metavar="CHANNEL", help="An email channel's name.")]


@app.command()
def receive(
    channel: _Channel,
    file: Annotated[
        str, typer.Argument(metavar="FILE.eml", help="One raw mail, or - for standard input.")
    ] = "-",
    wait: Annotated[bool, typer.Option(help="Wait for the next question or the end.")] = True,
    as_json: AsJson = False,
) -> None:
    """Take one inbound mail, as a mail server's pipe would, and show its case."""
    from onrecord.cli.scorecard import show_case

    data = _read(file)
    try:
        case = with_client(lambda client: client.receive(channel, data, wait=wait))
    except UnavailableError as error:
        say(f"error: {error} Giving the same mail again counts once.", err=True)
        raise typer.Exit(_TRY_AGAIN) from None
    if as_json:
        print_json(case or {"case": None})
    elif case:
        show_case(case)


@app.command()
def mail(
    channel: _Channel,
    text: Annotated[str, typer.Argument(help="The words, or - for standard input.")],
    reply: Annotated[
        str | None, typer.Option(metavar="CASE", help="Reply to this case's latest mail.")
    ] = None,
    subject: Annotated[str, typer.Option(help="The subject of a first mail.")] = "",
    sender: Annotated[str, typer.Option("--from", metavar="ADDRESS", help="Who writes.")] = "",
    attach: Annotated[list[Path] | None, typer.Option(help="A file. Repeatable.")] = None,
) -> None:
    """Play the respondent of a channel that has an outbox, and print the mail that comes back."""
    from email import message_from_bytes, policy

    words = sys.stdin.read() if text == "-" else text
    case, files = with_client(
        lambda client: client.services.mail_trials.write(
            channel, words, case=reply, sender=sender, subject=subject, files=attach or ()
        )
    )
    for path in files:
        sent = message_from_bytes(path.read_bytes(), policy=policy.default)
        body = sent.get_body(("plain",))
        say(f"File: {path}\nTo: {sent['To']}\nSubject: {sent['Subject']}\n")
        say(body.get_content().replace("\r\n", "\n") if body else "")
    if case:
        if not files:
            say("No mail came back.")
        lead = "The case has closed. To write to the team" if case.outcome else "Reply with"
        say(f'{lead}: onrecord mail {channel} "TEXT" --reply {case.case}')


@app.command()
def preview(
    rubric: RubricSource,
    name: Annotated[str | None, typer.Option(help="The name of the person invited.")] = None,
    language: Annotated[str | None, typer.Option(metavar="CODE", help="Such as de.")] = None,
    html: Annotated[bool, typer.Option("--html", help="Print the HTML version.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print the mail that an invited person would get first. Nothing is started or sent."""
    source = early(rubric)
    found = with_client(lambda c: c.preview_invitation(source, name=name, language=language))
    if found.channel is None:
        warn("no email channel takes this rubric's questions, so no invitation would be mailed")
    if not found.is_translated:
        warn(f"the rubric has no translations for {language}, so its own words stay as written")
    if as_json:
        print_json(found)
    else:
        say(
            found.html
            if html
            else f"From: {found.sender}\nSubject: {found.subject}\n\n{found.text}"
        )


def _read(file: str) -> bytes:
    from onrecord.intake.limits import FILE_BYTES

    if file == "-":
        return sys.stdin.buffer.read(FILE_BYTES + 1)
    try:
        with Path(file).open("rb") as opened:
            return opened.read(FILE_BYTES + 1)  # Enough to be refused as too large.
    except OSError as error:
        raise InputError(f"{file}: it cannot be opened ({error.strerror})") from None
