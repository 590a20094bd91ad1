"""`onrecord feedback` and `onrecord corrections`."""

from pathlib import Path
from typing import Annotated

import typer

from onrecord.cli.history import RubricName, Stream, name_of
from onrecord.cli.running import AsJson, By, CaseId, print_json, say, with_client
from onrecord.errors import InputError


def feedback(
    case: CaseId,
    criterion: Annotated[str, typer.Argument(help="A criterion's id.", show_default=False)],
    by: By,
    fair: Annotated[bool, typer.Option("--fair", help="The verdict is right.")] = False,
    unfair: Annotated[bool, typer.Option("--unfair", help="It is wrong. Give --reason.")] = False,
    reason: Annotated[
        str | None,
        typer.Option(
            help="too_harsh, too_lenient, missed_evidence, misread_evidence, wrong_criterion "
            "or other."
        ),
    ] = None,
    state: Annotated[str | None, typer.Option(help="The right state.")] = None,
    score: Annotated[float | None, typer.Option(help="The right level.")] = None,
    note: Annotated[str | None, typer.Option(help="Anything else. It is recorded.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say whether a verdict of any case was fair."""
    if fair == unfair:
        raise InputError("give either --fair or --unfair")
    rating = with_client(
        lambda client: client.rate(
            case, criterion, fair=fair, by=by, reason=reason, state=state, score=score, note=note
        )
    )
    if as_json:
        print_json({"case": case, **rating.model_dump(mode="json", exclude={"type"})})
    else:
        view = "fair" if fair else f"unfair ({rating.reason})"
        say(f"Recorded that {rating.by} finds {criterion} {view}. The verdict itself stands.")


def corrections(
    rubric: RubricName,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="A new folder.")],
    stream: Stream = None,
    include_fair: Annotated[
        bool, typer.Option("--include-fair", help="Make labels of verdicts marked fair too.")
    ] = False,
    by: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who is exporting. By default, your login.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Export people's corrections as a labelled set for `eval`."""
    from onrecord.judging.corrections import check_folder
    from onrecord.workers.links import login_name

    name, folder, who = name_of(rubric), check_folder(output), by or login_name()
    found = with_client(
        lambda client: client.corrections(name, by=who, stream=stream, include_fair=include_fair)
    )
    found.write(folder)
    if as_json:
        print_json({"folder": str(folder), "labels": found.labels, "cases": found.cases})
    else:
        say(f"Wrote {folder}. Labels: {found.labels}. Cases: {len(found.cases)}.")
        say("It holds their evidence in the clear, beyond the reach of erasure.")
        say(f"To measure a judge against it: onrecord eval {folder}")
