"""Starting a case, and speaking to it one command at a time."""

import re
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from onrecord.cli.case_output import print_case
from onrecord.cli.running import (
    AsJson,
    ByOrUser,
    CaseId,
    MessageId,
    Model,
    RubricSource,
    early,
    say,
)
from onrecord.errors import InputError

if TYPE_CHECKING:
    from onrecord.client import Client
    from onrecord.client.inputs import Input
    from onrecord.policy.amendments import Delivered
    from onrecord.policy.views import Case

app = typer.Typer()

Evidence = Annotated[
    list[str] | None,
    typer.Option("--evidence", "-e", metavar="FILE", help="A file or URL. Repeat it for more."),
]
Internal = Annotated[
    list[str] | None,
    typer.Option(metavar="FILE", help="Evidence that the respondent must never see."),
]
Key = Annotated[
    str | None, typer.Option(help="Your id for the case, such as a ticket's. Reuse it to attach.")
]
Variant = Annotated[str | None, typer.Option(help="By default it is picked from the evidence.")]
Subject = Annotated[str | None, typer.Option(help="Whom the case is about. By default, the key.")]
Context = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=VALUE", help="A field for the rubric's tools, and for notices."),
]
Language = Annotated[
    str | None,
    typer.Option(metavar="CODE", help="The language to begin in. By default, the rubric's."),
]
_Question = Annotated[
    str | None, typer.Option(metavar="ID", help="The question meant. By default, the latest.")
]
_Wait = Annotated[bool, typer.Option(help="Wait for the next question or the end.")]


@app.command()
def start(
    rubric: RubricSource,
    evidence: Evidence = None,
    internal: Internal = None,
    key: Key = None,
    variant: Variant = None,
    model: Model = None,
    selector: Annotated[
        str | None, typer.Option(metavar="M", help="The model that picks, if the rubric uses one.")
    ] = None,
    subject: Subject = None,
    email: Annotated[str | None, typer.Option(help="Where questions are mailed.")] = None,
    context: Context = None,
    language: Language = None,
    wait: _Wait = True,
    as_json: AsJson = False,
) -> None:
    """Start a case, or attach to the one with that key."""
    loaded, given, fields = early(rubric), inputs(evidence, internal), parse_context(context)
    print_case(
        lambda client: client.start(
            loaded,
            evidence=given,
            key=key,
            variant=variant,
            model=model,
            selector=selector,
            subject=subject,
            email=email,
            context=fields,
            language=language,
            wait=wait,
        ),
        as_json,
    )


# An answer such as "-5% churn" is not an option.
@app.command(context_settings={"ignore_unknown_options": True})
def answer(
    case: CaseId,
    text: Annotated[str | None, typer.Argument(help="The answer, or - for standard input.")] = None,
    file: Annotated[
        str | None, typer.Option("--file", metavar="FILE", help="An email or file as the answer.")
    ] = None,
    question: _Question = None,
    corrects: Annotated[
        str | None, typer.Option(metavar="ID", help="The earlier answer that this replaces.")
    ] = None,
    message_id: MessageId = None,
    wait: _Wait = True,
    as_json: AsJson = False,
) -> None:
    """Answer a question."""
    from onrecord.client.inputs import File

    if (text is None) == (file is None):
        raise InputError("give the answer either as TEXT or with --file")
    if text and re.fullmatch(r"--[a-z-]+", text):
        raise InputError(f"`answer` has no option {text}; see `onrecord answer --help`")
    reply = File(file) if file else sys.stdin.read() if text == "-" else text or ""
    print_case(
        lambda client: client.answer(
            case, reply, question=question, corrects=corrects, message_id=message_id, wait=wait
        ),
        as_json,
    )


@app.command()
def skip(
    case: CaseId,
    text: Annotated[str | None, typer.Argument(help="Any words to keep with the skip.")] = None,
    question: _Question = None,
    message_id: MessageId = None,
    wait: _Wait = True,
    as_json: AsJson = False,
) -> None:
    """Decline a question. It is not scored, and not asked again."""
    print_case(
        lambda c: c.skip(case, text=text, question=question, message_id=message_id, wait=wait),
        as_json,
    )


@app.command()
def unskip(
    case: CaseId,
    question: Annotated[
        str | None, typer.Option(metavar="ID", help="By default, the one that was skipped last.")
    ] = None,
    message_id: MessageId = None,
    wait: _Wait = True,
    as_json: AsJson = False,
) -> None:
    """Take back a skip, and get that question again."""
    print_case(
        lambda c: c.unskip(case, question=question, message_id=message_id, wait=wait), as_json
    )


@app.command()
def add(
    case: CaseId,
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Files or URLs.")],
    internal: Annotated[
        bool, typer.Option("--internal", help="The respondent must never see this.")
    ] = False,
    replaces: Annotated[
        str | None, typer.Option(metavar="ID", help="The evidence that this is a new revision of.")
    ] = None,
    wait: _Wait = True,
    as_json: AsJson = False,
) -> None:
    """Add evidence. If the case has closed, this starts a linked one."""
    given = inputs(None, files) if internal else inputs(files, None)
    print_case(lambda client: client.add(case, given, replaces=replaces, wait=wait), as_json)


@app.command()
def escalate(case: CaseId, by: ByOrUser, as_json: AsJson = False) -> None:
    """Hand the case to a person now, with its gaps."""
    print_case(lambda client: client.request_person(case, by=by), as_json)


@app.command()
def show(case: CaseId, as_json: AsJson = False) -> None:
    """Show a case's states, quotes, score and gaps."""
    failed: list[Delivered] = []

    async def look(client: "Client") -> "Case":
        shown = await client.show(case)
        if shown.head and not as_json:
            failed.extend((await client.services.cases.read(case)).failed_sends)
        return shown

    print_case(look, as_json)
    for each in failed:
        say(f"A notice ({each.kind}) did not get through: {each.problem}.")
    if failed:
        say(f"To try again now: onrecord resend {case}")


def inputs(visible: list[str] | None, internal: list[str] | None) -> "list[Input]":
    from onrecord.client.inputs import located

    return [
        *(located(each) for each in visible or ()),
        *(located(each, internal=True) for each in internal or ()),
    ]


def parse_context(fields: list[str] | None) -> dict[str, str]:
    parts = [field.partition("=") for field in fields or ()]
    if not all(name and equals for name, equals, _ in parts):
        raise InputError("--context takes NAME=VALUE")
    return {name: value for name, _, value in parts}
