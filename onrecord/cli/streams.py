"""`onrecord stream`: a rubric pinned to a named agent scores each output sent to it."""

from typing import Annotated

import typer

from onrecord.cli import cases
from onrecord.cli.running import AsJson, Model, RubricSource, early, print_json, say, with_client
from onrecord.cli.work import MinScore, Prompt, Speaker, Work, asking_whom, given, report

app = typer.Typer(help="Score each output of a named agent or stream.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="STREAM", help="A name of your choice.")]


@app.command()
def pin(
    stream: Name,
    rubric: RubricSource,
    model: Model = None,
    by: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who is pinning. By default, your login.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Pin a rubric. A name follows its live version; a file is stored as it is now."""
    from onrecord.workers.links import login_name

    loaded, who = early(rubric), by or login_name()
    pinned = with_client(lambda client: client.pin_stream(stream, loaded, by=who, model=model))
    if as_json:
        print_json(pinned)
    else:
        say(f"{pinned.rubric} now scores what is sent to {pinned.stream}.")


@app.command()
def unpin(stream: Name, as_json: AsJson = False) -> None:
    """Stop scoring a stream. Its history stays."""
    with_client(lambda client: client.unpin_stream(stream))
    if as_json:
        print_json({"stream": stream, "pinned": None})
    else:
        say(f"No rubric is pinned to {stream} now.")


@app.command("list")
def list_streams(as_json: AsJson = False) -> None:
    """List the streams, and offer rubrics to those that have none."""
    found = with_client(lambda client: client.streams())
    if as_json:
        print_json(found)
        return
    width = max((len(each.name) for each in found), default=0)
    for each in found:
        if each.pinned:
            about = " judged by ".join(filter(None, (each.pinned.rubric, each.pinned.model)))
        else:
            about = f"none: pin {' or '.join(each.offered)}, or draft one with `rubric new`"
        say(f"{each.name:{width}}  {about}")
    if not found:
        say("There are none. `onrecord stream pin STREAM RUBRIC` makes one.")


@app.command()
def send(
    stream: Name,
    work: Work,
    prompt: Prompt = None,
    speaker: Speaker = None,
    min_score: MinScore = None,
    key: cases.Key = None,
    subject: cases.Subject = None,
    as_json: AsJson = False,
) -> None:
    """Score an output with its stream's rubric."""
    from onrecord.judging.judgements import parse_min_score

    least, inputs = parse_min_score(min_score), given(work)
    judgement = asking_whom(
        lambda named: with_client(
            lambda c: c.send_to_stream(
                stream,
                inputs,
                prompt=prompt,
                speaker=named,
                min_score=least,
                key=key,
                subject=subject,
            )
        ),
        speaker,
        as_json,
    )
    report(judgement, as_json)
