"""`onrecord gate`, and the commands that promote, roll back and list a rubric's versions."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from onrecord.cli.running import AsJson, By, Reason, print_json, say, with_client

if TYPE_CHECKING:
    from collections.abc import Sequence

    from onrecord.catalog.versions import Promotion, Version
    from onrecord.gate.lineage import Versions
    from onrecord.gate.report import Comparison, Side

app = typer.Typer()

_FLIPS_SHOWN = 20
_Name = Annotated[str, typer.Argument(metavar="RUBRIC", help="A rubric's name.")]


@app.command()
def gate(
    rubric: Annotated[
        str,
        typer.Argument(
            metavar="RUBRIC",
            help="The candidate: a file, NAME@3, or NAME for its newest version.",
        ),
    ],
    baseline: Annotated[
        str | None,
        typer.Option(metavar="RUBRIC", help="A file or NAME@3. By default, what is in force."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="M", help="The candidate's model, or local:CALIBRATION."),
    ] = None,
    prompt: Annotated[
        str | None, typer.Option(metavar="VERSION", help="The candidate's prompt version.")
    ] = None,
    policy: Annotated[
        int | None, typer.Option(metavar="VERSION", help="The candidate's policy version.")
    ] = None,
    withdraw: Annotated[
        list[str] | None, typer.Option(metavar="TOOL", help="Run the candidate without this tool.")
    ] = None,
    irreversible: Annotated[
        list[str] | None, typer.Option(metavar="TOOL", help="Make this tool wait for approval.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many of the latest closed cases.")] = 100,
    max_calls: Annotated[int, typer.Option(min=0, help="The most model calls to make.")] = 1000,
    by: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who is doing this. By default, your login.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Compare a candidate with the baseline on recorded cases. Exits with 1 if it is flagged."""
    from onrecord.workers.links import login_name

    compared = with_client(
        lambda client: client.gate(
            rubric,
            by=login_name() if by is None else by,
            baseline=baseline,
            model=model,
            prompt=prompt,
            policy=policy,
            withdraw=withdraw or (),
            irreversible=irreversible or (),
            limit=limit,
            max_calls=max_calls,
            on_progress=_progress,
        )
    )
    if as_json:
        print_json(compared)
    else:
        _show_comparison(compared)
    if compared.flagged:
        raise typer.Exit(1)


@app.command()
def promote(
    rubric: _Name,
    version: Annotated[
        int, typer.Argument(metavar="VERSION", help="The number that gate gave it.")
    ],
    by: By,
    acknowledge: Annotated[
        str | None, typer.Option(metavar="REASON", help="Why, although the gate flagged it.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a version the one that new cases get. Running cases keep theirs."""
    from onrecord.client import Client

    async def work(client: Client) -> "tuple[Promotion, int]":
        entry = await client.promote(rubric, version, by=by, acknowledge=acknowledge)
        basis = await client.comparison(rubric, entry.comparison) if entry.comparison else None
        return entry, basis.cases if basis else 0

    entry, cases = with_client(work)
    if as_json:
        print_json({**dict(entry), "cases_compared": cases})
        return
    say(f"Version {entry.version} of {entry.name} is live. Running cases keep their own.")
    say(f"Comparison {entry.comparison} is its basis." if cases else "Nothing was compared.")
    if entry.previous:
        say(f"To go back to version {entry.previous}: onrecord rollback {entry.name} --by NAME")


@app.command()
def rollback(rubric: _Name, by: By, reason: Reason = None, as_json: AsJson = False) -> None:
    """Undo the latest promotion."""
    entry = with_client(lambda client: client.rollback(rubric, by=by, reason=reason))
    if as_json:
        print_json(entry)
    else:
        say(f"Version {entry.version} of {entry.name} is live again, in place of {entry.previous}.")


@app.command()
def versions(
    rubric: _Name,
    show: Annotated[
        int | None, typer.Option(metavar="VERSION", help="Print that version's YAML.")
    ] = None,
    comparison: Annotated[
        int | None, typer.Option(metavar="ID", help="Print that comparison.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List a rubric's versions, and who promoted or rolled back which."""
    if show is not None:
        version = with_client(lambda client: client.version(rubric, show))
        print_json(version) if as_json else say(version.source.replace("\r\n", "\n").rstrip("\n"))
    elif comparison is not None:
        compared = with_client(lambda client: client.comparison(rubric, comparison))
        print_json(compared) if as_json else _show_comparison(compared)
    else:
        stored = with_client(lambda client: client.versions(rubric))
        print_json(stored) if as_json else _show_versions(stored)


def _progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        line = f"Compared {done} of {total}"
        typer.echo(f"\r{' ' * len(line)}\r" if done == total else f"\r{line}", err=True, nl=False)


def _show_comparison(compared: "Comparison") -> None:
    from onrecord.gate import wording

    name, number = compared.rubric, compared.candidate.version
    against = f" against {_side(compared.baseline)}" if compared.baseline else ""
    say(f"Comparison {compared.id} of {name}: {_side(compared.candidate)}{against}")
    if compared.baseline:
        say("\nChanges")
        _columns([(each.what, each.how) for each in compared.changes] or [("none",)])
    if figures := list(wording.figures(compared)):
        say()
        _columns([("", "Baseline", "Candidate"), *figures])
    if moved := [each for each in compared.scores if each.before != each.after or each.flags]:
        say()
        rows = [(m.case, *wording.score_move(m), ", ".join(m.flags)) for m in moved[:_FLIPS_SHOWN]]
        _columns([("", "Score", "Rank", ""), *rows])
        if len(moved) > len(rows):
            say(f"  And {len(moved) - len(rows)} more, which --json lists.")
    for flip in compared.flips[:_FLIPS_SHOWN]:
        flags = f"  [{', '.join(flip.flags)}]" if flip.flags else ""
        say(f"\n{flip.case}  {wording.result(flip.before)} → {wording.result(flip.after)}{flags}")
        for line in (*(f"Cause: {c.what} {c.how}" for c in flip.causes), *wording.details(flip)):
            say(f"  {line}")
    if (more := len(compared.flips) - _FLIPS_SHOWN) > 0:
        say(f"\nAnd {more} more: onrecord versions {name} --comparison {compared.id} --json")
    if compared.cases:
        say(f"\n{wording.method(compared)}")
    say(f"\n{wording.headline(compared)}")
    for line in wording.findings(compared):
        say(f"  {line}")
    if not compared.baseline or compared.baseline.version != number:
        reason = " --acknowledge REASON" if compared.flagged else ""
        say(f"To make it live: onrecord promote {name} {number} --by NAME{reason}")


def _side(side: "Side") -> str:
    return f"version {side.version}" + (f" ({', '.join(side.models)})" if side.models else "")


def _show_versions(stored: "Versions") -> None:
    if not stored.versions:
        say(f"{stored.name} has no stored version, so new cases get the shipped rubric.")
        return
    header = ("Version", "Created", "Author", "Origin", "Model", "Last comparison", "Note")
    _columns([header, *(_version(stored, each) for each in stored.versions)])
    say("\nLog" if stored.log else "\nNo version has been promoted.")
    _columns([_entry(each) for each in stored.log])


def _version(stored: "Versions", version: "Version") -> tuple[str, ...]:
    last = next((c for c in stored.comparisons if c.candidate.version == version.number), None)
    return (
        f"{version.number} (live)" if version.number == stored.live else str(version.number),
        f"{version.created_at:%Y-%m-%d %H:%M}",
        version.author,
        version.origin,
        version.model or "default",
        f"{last.id}: {'flagged' if last.flagged else 'not flagged'}" if last else "none",
        version.note or "",
    )


def _entry(entry: "Promotion") -> tuple[str, ...]:
    did = "promoted" if entry.action == "promote" else f"rolled {entry.previous} back to"
    basis = f"comparison {entry.comparison}" if entry.comparison else ""
    when = f"{entry.at:%Y-%m-%d %H:%M}"
    return when, f"{entry.by} {did} {entry.version}", basis, entry.reason or ""


def _columns(rows: "Sequence[tuple[str, ...]]") -> None:
    cells = [[" ".join(cell.split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        say(("  " + "  ".join(map(str.ljust, row, widths))).rstrip())
