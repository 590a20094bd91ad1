"""What `judge` and `stream send` share: the work that goes in, and the result that comes out."""

import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from onrecord.cli.running import print_json

if TYPE_CHECKING:
    from onrecord.client.inputs import Input
    from onrecord.judging.judgements import Judgement

Work = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE|CASE",
        help="A document, a transcript, a case, or - for standard input; then any references.",
        show_default=False,
    ),
]
Prompt = Annotated[str | None, typer.Option(metavar="TEXT", help="What the document answers.")]
Speaker = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME|all", help="Whose words in a conversation are judged. Repeat it."),
]
MinScore = Annotated[
    str | None,
    typer.Option(metavar="0.7|70%", help="Exit with 1 unless the lower bound reaches this."),
]


def given(work: list[str]) -> "str | list[Input]":
    from onrecord.client.inputs import Upload
    from onrecord.intake.limits import FILE_BYTES

    if len(work) == 1 and work != ["-"]:
        return work[0]
    piped = sys.stdin.buffer.read(FILE_BYTES + 1) if "-" in work else b""
    return [Upload(piped, "standard input") if each == "-" else each for each in work]


def asking_whom(
    judge: "Callable[[Sequence[str]], Judgement]", speaker: list[str] | None, as_json: bool
) -> "Judgement":
    """At a terminal, asks whose words to judge where the labels do not tell."""
    from onrecord.judging.casting import EVERYONE, UnsureOfSpeaker

    try:
        return judge(speaker or ())
    except UnsureOfSpeaker as unsure:
        if as_json or not sys.stdin.isatty():
            raise
        choices = ", ".join([*unsure.speakers, EVERYONE])
        return judge([typer.prompt(f"{unsure.problem} Whose words are judged ({choices})")])


def report(judgement: "Judgement", as_json: bool) -> None:
    if as_json:
        print_json(judgement)
    else:
        from onrecord.cli.judgement_card import show_judgement

        show_judgement(judgement)
    if judgement.min_score is not None and not judgement.passed:
        raise typer.Exit(1)
