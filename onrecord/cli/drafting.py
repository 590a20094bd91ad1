"""`onrecord rubric new`: from an interview, a description or complaints to a rubric's file."""

import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from onrecord.cli.running import AsJson, Model, print_json, say, warn
from onrecord.errors import InputError, RefusedError

if TYPE_CHECKING:
    from onrecord.judging.drafting import Brief, Draft
    from onrecord.rubrics.schema import Criterion

_DEFAULT_NAME = "my-rubric"


def new(
    name: Annotated[str | None, typer.Argument(help="By default, the file's name.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="By default, NAME.yaml.")
    ] = None,
    from_description: Annotated[
        str | None, typer.Option(metavar="TEXT|FILE", help="What good work does. Asks nothing.")
    ] = None,
    from_complaints: Annotated[
        Path | None, typer.Option(metavar="FILE", help="What went wrong, one a line. Asks nothing.")
    ] = None,
    resume: Annotated[str | None, typer.Option(metavar="CASE", help="Go on with it.")] = None,
    model: Model = None,
    as_json: AsJson = False,
) -> None:
    """Draft a rubric by interview, or from a description or complaints."""
    import asyncio

    from onrecord.judging import drafting
    from onrecord.judging.prompting import writer_for
    from onrecord.settings import Settings

    if name and output is None and Path(name).suffix in (".yaml", ".yml"):
        name, output = Path(name).stem, Path(name)
    name = drafting.check_name(name or (output.stem if output else _DEFAULT_NAME))
    path, settings = _unused(output or Path(f"{name}.yaml")), Settings.load(model=model)
    writer, case = writer_for(settings.model, settings), None
    if from_description is None and from_complaints is None:
        case, brief = _interview(name, path, resume, model, as_json)
    elif resume:
        raise InputError("--resume goes on with an interview; leave out the other sources")
    else:
        wishes = from_description or ""
        is_file = os.path.isfile(wishes)  # noqa: PTH113 (Path.is_file raises for a long text.)
        if not is_file and wishes.endswith((".txt", ".md")) and len(wishes.split()) == 1:
            raise InputError(f"{wishes}: there is no such file; check the path")
        brief = drafting.Brief(
            wishes=_read(Path(wishes)) if is_file else wishes,
            complaints=_read(from_complaints) if from_complaints else "",
        )
    draft = asyncio.run(drafting.draft(name, brief, writer))
    if asks := bool(case) and not as_json and sys.stdin.isatty():
        draft = drafting.confirmed(draft, _confirm(draft))
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(draft.yaml)
    except OSError as error:
        raise InputError(f"{path} was not written ({error.strerror}); name another") from None
    if as_json:
        print_json({"path": str(path), "case": case, **dict(draft)})
        return
    worded = f"worded by {settings.model}" if draft.by_model else "in your own words"
    say(f"Wrote {path}, {worded}:")
    for criterion in draft.rubric.criteria:
        _show(draft, criterion)
    for warning in draft.warnings:
        warn(warning)
    step = "Add levels and questions" if asks else "Check that each says what you meant"
    say(f"{step}, then try it: onrecord judge {path} WORK")


def _show(draft: "Draft", criterion: "Criterion") -> None:
    say(f"  {criterion.id} (weight {criterion.weight:g}): {criterion.text}")
    for point in draft.points_of(criterion.id):
        if point.words not in criterion.text:
            say(f"      From: {point.words}")
        if point.check:
            say(f"      {point.check}")


def _confirm(draft: "Draft") -> dict[str, str | None]:
    say("Confirm each criterion: Enter keeps it, other words replace it, and - drops it.")
    texts: dict[str, str | None] = {}
    for criterion in draft.rubric.criteria:
        _show(draft, criterion)
        if typed := typer.prompt("  Keep", default="", show_default=False).strip():
            if typed.lower() in ("-", "n", "no"):
                texts[criterion.id] = None
            elif typed.lower() not in ("y", "yes"):
                texts[criterion.id] = typed
    return texts


def _unused(path: Path) -> Path:
    """Checked before any question is asked."""
    if os.path.lexists(path):
        raise InputError(f"{path} exists, and is never overwritten; give another name, or -o FILE")
    if not os.access(path.absolute().parent, os.W_OK):
        raise InputError(f"{path} cannot be written; name a file in a folder that exists")
    return path


def _read(path: Path) -> str:
    from onrecord.intake.reading import read_wording

    return read_wording(path)


def _interview(
    name: str, path: Path, resume: str | None, model: str | None, as_json: bool
) -> "tuple[str, Brief]":
    from onrecord.cli.conversation import Conversation
    from onrecord.cli.running import with_client
    from onrecord.judging.drafting import brief_of, interview_rubric

    def resumed_by(id: str) -> str:
        options = ["--resume", id, "-o", str(path), *(["--model", model] if model else [])]
        return shlex.join(["onrecord", "rubric", "new", name, *options])

    with Conversation(to_stderr=as_json) as conversation:
        client = conversation.client
        case = conversation.hold(
            client.show(resume)
            if resume
            else client.start(interview_rubric(), model=model, wait=False),
            resumed_by=resumed_by,
        )
    if case.status != "closed":
        raise RefusedError(
            "the interview is not over, so nothing was written. To finish it and write the "
            f"rubric: {resumed_by(case.case)}"
        )
    return case.case, brief_of(with_client(lambda client: client.services.cases.read(case.case)))
