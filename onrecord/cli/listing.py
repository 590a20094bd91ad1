"""`list`, `results`, `stats` and `reindex`."""

import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from onrecord.cli.running import AsJson, RubricSource, print_json, say, with_client
from onrecord.errors import InputError

if TYPE_CHECKING:
    from onrecord.catalog.rows import CaseRow, FailedSend, Results
    from onrecord.catalog.stats import Stats
    from onrecord.client import Client

app = typer.Typer()

_SHOWN = 50
_SENDS_SHOWN = 20
_PAGE = 1000
_Rubric = Annotated[str | None, typer.Option(metavar="NAME", help="Only this rubric's cases.")]


@app.command("list")
def list_cases(
    status: Literal["working", "waiting", "awaiting_approval", "closed"] | None = None,
    outcome: Literal["complete", "incomplete", "escalated", "abstained", "cancelled"] | None = None,
    decision: Literal["pass", "hold", "reject"] | None = None,
    mode: Literal["interview", "screen", "judge"] | None = None,
    rubric: _Rubric = None,
    stream: Annotated[str | None, typer.Option(help="Only this stream's cases.")] = None,
    subject: Annotated[str | None, typer.Option(help="Only this subject's cases.")] = None,
    search: Annotated[
        str | None,
        typer.Option(help="Part of a name, email, key or rubric, or the start of a case id."),
    ] = None,
    stalled: Annotated[bool, typer.Option("--stalled", help="Only stalled cases.")] = False,
    needs_confirmation: Annotated[
        bool, typer.Option("--needs-confirmation", help="Only rejections that wait for a person.")
    ] = False,
    inbox: Annotated[
        bool, typer.Option("--inbox", help="Only approvals and rejections that wait for a person.")
    ] = False,
    action_failed: Annotated[
        bool, typer.Option("--action-failed", help="Only cases where an approved action failed.")
    ] = False,
    raised: Annotated[
        bool, typer.Option("--raised", help="Only what was raised, with no reply or note since.")
    ] = False,
    limit: Annotated[
        int | None, typer.Option(min=1, help=f"By default {_SHOWN}, or all with --json.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List cases, newest first."""
    wanted = limit or (None if as_json else _SHOWN)

    async def fetch(client: "Client") -> "tuple[list[CaseRow], bool]":
        rows: list[CaseRow] = []
        cursor = None
        while True:
            page = await client.cases(
                status=status,
                outcome=outcome,
                decision=decision,
                mode=mode,
                rubric=rubric,
                stream=stream,
                subject=subject,
                search=search,
                stalled=stalled or None,
                needs_confirmation=needs_confirmation or None,
                in_inbox=inbox,
                action_failed=action_failed,
                raised=raised,
                limit=min(wanted - len(rows), _PAGE) if wanted else _PAGE,
                cursor=cursor,
            )
            rows += page.items
            if not (cursor := page.cursor) or len(rows) == wanted:
                return rows, cursor is not None

    rows, more = with_client(fetch)
    if as_json:
        print_json(rows)
        return
    from onrecord.cli.overview import show_cases

    show_cases(rows)
    if more:
        say(f"These are the newest {len(rows)}; raise --limit for more.", err=True)


@app.command()
def results(
    rubric: RubricSource,
    sort: Annotated[
        str | None,
        typer.Option(
            metavar="FIELD",
            help="A criterion, or such as name, coverage or opened_at. Add :asc or :desc to "
            "choose the direction. By default, the score's lower bound.",
        ),
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="FILTER", help="Such as 'years>=2y' or decision=pass. Repeatable."),
    ] = None,
    search: Annotated[str | None, typer.Option(help="Part of a name, email or key.")] = None,
    all_cases: Annotated[
        bool, typer.Option("--all-cases", help="A subject's earlier cases too.")
    ] = False,
    limit: Annotated[
        int | None, typer.Option(min=1, help=f"By default {_SHOWN} in the table, and else all.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write a .csv, .xlsx or .jsonl file."),
    ] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    as_jsonl: Annotated[bool, typer.Option("--jsonl", help="Print one JSON row a line.")] = False,
    as_json: AsJson = False,
) -> None:
    """Compare a rubric's subjects: one row each, with every criterion's state and value."""
    from onrecord.cases.wording import count
    from onrecord.client import result_files

    if sum((as_csv, as_jsonl, as_json)) > 1:
        raise InputError("give only one of --csv, --jsonl and --json")
    asked: dict[str, Any] = {"sort": sort, "where": where or (), "search": search}
    asked |= {"all_cases": all_cases, "limit": limit}
    if output:
        format = result_files.format_of(output)
        if (as_csv and format != "csv") or (as_jsonl and format != "jsonl"):
            raise InputError(f"{output} would be written as {format}; its name sets the format")
        written = with_client(lambda client: client.export_results(rubric, output, **asked))
        if as_json:
            print_json({"path": str(output), "rows": written})
        else:
            say(f"Wrote {count(written, 'row')} to {output}.")
        return
    is_table = not (as_csv or as_jsonl or as_json)
    asked["limit"] = limit or (_SHOWN if is_table else None)
    found = with_client(lambda client: client.results(rubric, **asked))
    if as_json:
        print_json(found.items)
    elif is_table:
        _show_results(found, is_filtered=bool(where or search))
    elif as_csv and sys.stdout.isatty():
        say(result_files.as_csv(found).replace("\r\n", "\n").rstrip("\n"))
    elif as_csv:
        typer.echo(result_files.as_csv(found).encode(errors="replace"), nl=False)
    else:
        typer.echo(result_files.encode(found, "jsonl"), nl=False)


def _show_results(found: "Results", *, is_filtered: bool) -> None:
    from onrecord.cli.overview import show_results

    if not found.items:
        say("No subject matches." if is_filtered else f"{found.rubric} has no cases yet.")
        return
    show_results(found)
    if found.cursor:
        say(f"These are the first {len(found.items)}; raise --limit for more.", err=True)
    if found.mixes_versions:
        say("These cases ran under different versions of the rubric.", err=True)


@app.command()
def stats(
    rubric: _Rubric = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="AGE", help="Such as 7d, or a date. Whole days, in UTC."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Report selections, fallbacks, cost and approvals, and warn of rubber-stamping."""
    start = None if since is None else _start(since)

    async def fetch(client: "Client") -> "tuple[Stats, tuple[FailedSend, ...]]":
        figures = await client.stats(rubric=rubric, since=start)
        return figures, await client.failed_sends(rubric=rubric, limit=_SENDS_SHOWN)

    figures, failed = with_client(fetch)
    if as_json:
        print_json(figures.model_dump() | {"latest_failed_sends": failed})
        return
    from onrecord.cli.overview import show_stats

    show_stats(figures, failed)


@app.command()
def reindex(as_json: AsJson = False) -> None:
    """Rebuild the list of cases, the statistics and the score history from the records."""
    damaged: dict[str, str] = {}
    count = with_client(
        lambda client: client.reindex(
            on_damaged=lambda case, error: damaged.update({case: str(error)})
        )
    )
    if as_json:
        print_json({"indexed": count, "damaged": damaged})
    else:
        say(f"Indexed {count:,} case{'' if count == 1 else 's'}.")
        for case, problem in damaged.items():
            say(f"Skipped {case}: {problem.removeprefix(f'{case}: ')}", err=True)
    if damaged:
        raise typer.Exit(1)


def _start(since: str) -> datetime:
    from onrecord.rubrics.schema import parse_duration

    try:
        if "-" not in since:
            return datetime.now(UTC) - parse_duration(since)
        start = datetime.fromisoformat(since)
    except ValueError:
        raise InputError(
            f"--since {since[:60]!r} is not an age, such as 7d, or a date, such as 2026-01-31"
        ) from None
    return start if start.tzinfo else start.replace(tzinfo=UTC)
