"""`onrecord judge`, and the commands that learn from its scores."""

from pathlib import Path
from typing import Annotated

import typer

from onrecord.cli import cases, feedback, history, streams
from onrecord.cli.running import AsJson, Model, RubricSource, early, with_client
from onrecord.cli.work import MinScore, Prompt, Speaker, Work, asking_whom, given, report

app = typer.Typer()


@app.command()
def judge(
    rubric: RubricSource,
    work: Work,
    prompt: Prompt = None,
    speaker: Speaker = None,
    model: Model = None,
    panel: Annotated[
        list[str] | None, typer.Option(metavar="M", help="One judge of a panel. Repeat it.")
    ] = None,
    trials: Annotated[int, typer.Option(metavar="N", min=1, help="Runs of each judge.")] = 1,
    min_score: MinScore = None,
    target: Annotated[
        str | None,
        typer.Option(
            metavar="M|URL|NAME", help="Give it the same prompt, and judge its reply as well."
        ),
    ] = None,
    instructions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="More instructions for the target.")
    ] = None,
    stream: Annotated[
        str | None, typer.Option(metavar="NAME", help="The agent or stream to file it under.")
    ] = None,
    key: cases.Key = None,
    subject: cases.Subject = None,
    variant: cases.Variant = None,
    as_json: AsJson = False,
) -> None:
    """Score a document, a transcript or a case."""
    from onrecord.intake.reading import read_wording
    from onrecord.judging.judgements import parse_min_score

    loaded, least, inputs = early(rubric), parse_min_score(min_score), given(work)
    added = read_wording(instructions) if instructions else None
    judgement = asking_whom(
        lambda named: with_client(
            lambda client: client.judge(
                loaded,
                inputs,
                prompt=prompt,
                speaker=named,
                model=model,
                panel=panel or (),
                trials=trials,
                min_score=least,
                target=target,
                instructions=added,
                stream=stream,
                subject=subject,
                variant=variant,
                key=key,
            )
        ),
        speaker,
        as_json,
    )
    report(judgement, as_json)


for _command in (feedback.feedback, feedback.corrections, history.history, history.suggest):
    app.command()(_command)
app.add_typer(history.suggestion, name="suggestion")
app.add_typer(streams.app, name="stream")
