"""`onrecord eval`: how well a model's verdicts and interviews agree with a labelled set."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from onrecord import extras
from onrecord.cli.running import AsJson, Model, harmless, print_json, say
from onrecord.errors import InputError, OnrecordError

if TYPE_CHECKING:
    from onrecord.evals.bench import Progress
    from onrecord.evals.conversations.evaluation import ConversationReport
    from onrecord.evals.evaluation import Options
    from onrecord.evals.report import Report
    from onrecord.evals.tables import Table as PlainTable
    from onrecord.settings import Settings

app = typer.Typer()

_SECONDS_BETWEEN_LINES = 10


def _number(help: str, least: int = 1, most: int | None = None) -> Any:
    return typer.Option(min=least, max=most, metavar="N", help=help)


@app.command("eval")
def eval_command(
    source: Annotated[
        str,
        typer.Argument(
            metavar="DIR",
            help="A labelled set's folder, or career-profiles, support-tickets or conversations.",
        ),
    ],
    model: Model = None,
    limit: Annotated[int | None, _number("Only the first N cases.")] = None,
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only the cases of this split.")
    ] = None,
    calibrate_on: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Fit the local model to this set, and save the result."),
    ] = None,
    folds: Annotated[int, _number("Folds, where the two sets overlap.", 2)] = 5,
    trials: Annotated[int, _number("Repeat, and also reorder, N - 1 times.", 1, 100)] = 1,
    second_look: Annotated[
        bool, typer.Option("--second-look", help="Also give each negative verdict a second look.")
    ] = False,
    interviews: Annotated[
        bool, typer.Option("--interviews", help="Also compare ways of interviewing.")
    ] = False,
    per_criterion: Annotated[int, _number("Questions about one criterion, at most.")] = 2,
    concurrency: Annotated[int | None, _number("Cases at once: 4, or 1 for local.", 1, 256)] = None,
    max_cost: Annotated[
        float | None, typer.Option(min=0, metavar="X", help='Needs the "prices" setting.')
    ] = None,
    max_tokens: Annotated[int | None, _number("Stop before using more tokens.", 0)] = None,
    max_calls: Annotated[int | None, _number("Stop before making more calls.", 0)] = None,
    no_cache: Annotated[
        bool, typer.Option("--no-cache", help="Neither reuse nor keep replies.")
    ] = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a report with plots.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure a model on a labelled set, beside the majority baseline."""
    extras.require("eval")

    import asyncio

    from onrecord.evals import tables
    from onrecord.evals.conversations.sets import conversation_files
    from onrecord.evals.datasets import load_dataset
    from onrecord.evals.evaluation import Options, evaluate
    from onrecord.evals.spending import Cap
    from onrecord.settings import Settings

    if html and (html.is_dir() or not html.parent.is_dir()):
        raise InputError(f"{html}: --html needs the name of a file in a folder that exists")
    options = Options(
        split=split,
        limit=limit,
        calibrate_on=None if calibrate_on is None else load_dataset(calibrate_on),
        folds=folds,
        trials=trials,
        second_look=second_look,
        interviews=interviews,
        per_criterion=per_criterion,
        concurrency=concurrency,
        cap=Cap(calls=max_calls, tokens=max_tokens, cost=max_cost),
        cache=not no_cache,
    )
    if conversation_files(source):
        unfit = {
            "--calibrate-on": calibrate_on,
            "--trials": trials > 1,
            "--second-look": second_look,
            "--per-criterion": per_criterion != Options().per_criterion,
            "--html": html,
        }
        if flag := next((flag for flag, given in unfit.items() if given), None):
            raise InputError(f"{flag} does not apply to a set of conversations; leave it out")
        _eval_conversations(source, Settings.load(model=model), options, as_json)
        return

    dataset = load_dataset(source)
    with _progress() as progress:
        report = asyncio.run(evaluate(dataset, Settings.load(model=model), options, progress))
    if not as_json:
        _show(tables.heading(report), tables.tables(report), tables.notes(report))
        if wrong := len(report.failures):
            say(f"Wrong verdicts: {wrong:,}. To read them, pass --html FILE or --json.")
    if html:
        _write(report, html)
    _finish(report, as_json)


def _eval_conversations(
    source: str, settings: "Settings", options: "Options", as_json: bool
) -> None:
    import asyncio

    from onrecord.evals.conversations import tables
    from onrecord.evals.conversations.evaluation import measure_conversations
    from onrecord.evals.conversations.sets import load_conversations
    from onrecord.evals.evaluation import open_bench

    found = load_conversations(source, options.split, options.limit)
    with _progress() as progress, open_bench(settings, options, progress) as bench:
        report = asyncio.run(
            measure_conversations(found, bench, split=options.split, interviews=options.interviews)
        )
    if not as_json:
        _show(tables.heading(report), tables.tables(report), tables.notes(report))
    _finish(report, as_json)


def _finish(report: "Report | ConversationReport", as_json: bool) -> None:
    if as_json:
        print_json(report)
    if report.partial:
        say(f"warning: the results are partial: {report.partial.message}", err=True)
        raise typer.Exit(0 if report.partial.cause == "cap" else 1)


def _show(heading: str, tables: "Iterable[PlainTable]", notes: Iterable[str]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    console = Console()
    console.print(Text(harmless(heading), "bold"))
    for header, rows in tables:
        columns = (Column(Text(each), overflow="fold") for each in header)
        table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for row in rows:
            # With many columns, an interval goes under its figure so as to fit 80 characters.
            cells = (each.replace(" [", "\n[") if len(row) > 3 else each for each in row)
            table.add_row(*map(Text, cells))
        console.print("", table)
    say()
    for note in notes:
        say(note)


def _write(report: "Report", path: Path) -> None:
    from onrecord.evals.page import render_page

    try:
        path.write_text(render_page(report), encoding="utf-8", errors="replace")
    except OSError as error:
        raise OnrecordError(f"{path}: {error.strerror}; give --html another file") from None


@contextmanager
def _progress() -> Iterator["Progress"]:
    """On standard error: bars in a terminal, and a line now and then in a log."""
    from rich import progress
    from rich.console import Console

    console, tasks, last = Console(stderr=True), dict[str, progress.TaskID](), time.monotonic()
    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    bars = progress.Progress(*columns, console=console, transient=True)

    def draw(stage: str, done: int, total: int) -> None:
        if stage not in tasks:
            tasks[stage] = bars.add_task(stage, total=total)
        bars.update(tasks[stage], completed=done)

    def log(stage: str, done: int, total: int) -> None:
        nonlocal last
        if done == total or time.monotonic() - last > _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            say(f"{stage}: {done} of {total}", err=True)

    if console.is_terminal:
        with bars:
            yield draw
    else:
        yield log
