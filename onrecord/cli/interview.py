"""`onrecord interview`: the command's options. The conversation is in `conversation`."""

from typing import Annotated

import typer

from onrecord.cli import cases
from onrecord.cli.running import AsJson, Model, early, print_json, say
from onrecord.errors import InputError

app = typer.Typer()


@app.command()
def interview(
    rubric: Annotated[
        str | None, typer.Argument(metavar="RUBRIC", help="A rubric file, or a shipped name.")
    ] = None,
    resume: Annotated[
        str | None, typer.Option(metavar="CASE", help="Go on with a case that is waiting.")
    ] = None,
    evidence: cases.Evidence = None,
    key: cases.Key = None,
    variant: cases.Variant = None,
    model: Model = None,
    subject: cases.Subject = None,
    context: cases.Context = None,
    language: cases.Language = None,
    as_json: AsJson = False,
) -> None:
    """Hold an interview in the terminal."""
    from onrecord.cli.conversation import Conversation
    from onrecord.cli.scorecard import show_case

    if (rubric is None) == (resume is None):
        raise InputError(
            "give a rubric to start, such as `onrecord interview career-profile`, or --resume CASE "
            "to go on with a case. To start from a resume file, use --evidence FILE."
        )
    loaded = early(rubric) if rubric else None
    given, fields = cases.inputs(evidence, None), cases.parse_context(context)
    with Conversation(to_stderr=as_json) as conversation:
        client = conversation.client
        case = conversation.hold(
            client.start(
                loaded,
                evidence=given,
                key=key,
                variant=variant,
                model=model,
                subject=subject,
                context=fields,
                language=language,
                wait=False,
            )
            if loaded
            else client.add(resume or "", given, wait=False),
            resumed_by=lambda id: f"onrecord interview --resume {id}",
        )
        shows_criteria = conversation.shows_criteria(case)
    if as_json:
        print_json(case)
    elif case.status == "closed" and shows_criteria:
        show_case(case)
    elif case.status == "closed":
        say(f"For staff, the result: onrecord show {case.case}")
