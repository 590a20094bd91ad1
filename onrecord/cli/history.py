"""`onrecord history`, `onrecord suggest` and `onrecord suggestion`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from onrecord.cli.running import AsJson, By, early, print_json, say, with_client

if TYPE_CHECKING:
    from onrecord.catalog.suggestions import Suggestion
    from onrecord.catalog.versions import Version
    from onrecord.client import Client
    from onrecord.judging.history import VersionHistory

suggestion = typer.Typer(help="List, accept and dismiss suggestions.", no_args_is_help=True)

RubricName = Annotated[str, typer.Argument(metavar="RUBRIC", help="A rubric's name, or its file.")]
Stream = Annotated[str | None, typer.Option(metavar="NAME", help="Only this agent or stream.")]
Id = Annotated[str, typer.Argument(metavar="SUGGESTION", help="A suggestion's id.")]

_BARS = "▁▂▃▄▅▆▇█"
_PLOTTED = 20
_CITED = 5


def name_of(rubric: str) -> str:
    found = early(rubric)
    return found if isinstance(found, str) else found.name


def history(
    rubric: RubricName,
    stream: Stream = None,
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="The latest cases to read.")] = 500,
    as_json: AsJson = False,
) -> None:
    """Show a rubric's scores over time, by version and criterion."""
    name = name_of(rubric)
    found = with_client(lambda client: client.score_history(name, stream=stream, limit=limit))
    if as_json:
        print_json(found)
        return
    for version in found.versions:
        _show_version(name, version)
    if not found.versions:
        say(f"{name} has scored nothing{' there' if stream else ''} yet.")


def suggest(
    rubric: RubricName,
    stream: Stream = None,
    model: Annotated[
        str | None, typer.Option(metavar="M", help="A model to word them, in place of templates.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Say whether the work or the rubric is at fault, and what to change."""
    name = name_of(rubric)
    review = with_client(lambda client: client.suggest(name, stream=stream, model=model))
    if as_json:
        print_json(review)
    else:
        say(review.summary)
        _show_suggestions(review.suggestions)


@suggestion.command("list")
def list_suggestions(
    rubric: Annotated[str | None, typer.Argument(help="Only this rubric's.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Decided ones too.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the suggestions that await a person."""
    name = name_of(rubric) if rubric else None
    found = with_client(lambda c: c.suggestions(name, status=None if everything else "open"))
    if as_json:
        print_json(found)
    elif found:
        _show_suggestions(found)
    else:
        say("There are none. `onrecord suggest RUBRIC` looks for them.")


@suggestion.command()
def accept(id: Id, by: By, as_json: AsJson = False) -> None:
    """Make a candidate version with the change. Nothing live changes."""

    async def accepting(client: "Client") -> "tuple[Suggestion, Version]":
        accepted = await client.accept_suggestion(id, by=by)
        return accepted, await client.version(accepted.rubric, accepted.version)

    accepted, version = with_client(accepting)
    if as_json:
        print_json({**dict(accepted), "candidate": version})
        return
    say(f"Stored the candidate {accepted.rubric}@{accepted.version}. Nothing live has changed.")
    if accepted.kind == "low":
        say(f"Its instructions for the agent are:\n\n{version.instructions}\n")
        say("To try them: onrecord judge RUBRIC WORK --target AGENT --instructions FILE")
    else:
        say(f"To try it: onrecord judge {accepted.rubric}@{accepted.version} WORK")


@suggestion.command()
def dismiss(id: Id, by: By, as_json: AsJson = False) -> None:
    """Decline a suggestion. It comes back only when most of its runs are new."""
    dismissed = with_client(lambda client: client.dismiss_suggestion(id, by=by))
    if as_json:
        print_json(dismissed)
    else:
        say(f"Dismissed {dismissed.id}.")


def _show_version(name: str, version: "VersionHistory") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    from onrecord.cli.judgement_card import percent
    from onrecord.cli.scorecard import plain

    runs = version.runs
    called = f"{name}@{version.version}" if version.version else name
    called += f", before version {version.before}" if version.before else ""
    say(
        f"{called} ({version.digest[:12]}): {len(runs)} run{'s' * (len(runs) != 1)}, "
        f"{runs[0].at:%Y-%m-%d} to {runs[-1].at:%Y-%m-%d}"
    )
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    table.add_column("Criterion", overflow="fold")
    table.add_column("Latest scores", no_wrap=True)
    for heading in ("Scored", "Mean", "Spread", "Overruled"):
        table.add_column(heading, justify="right", no_wrap=True)
    for id, each in version.criteria.items():
        table.add_row(
            plain(id),
            _plot([run.shares.get(id) for run in runs]),
            f"{each.scored}/{each.runs + each.unassessed}",
            percent(each.mean),
            percent(each.spread),
            f"{each.overruled} ({percent(each.overrule_rate)})",
        )
    table.add_row("Total", _plot([run.score for run in runs]), style="bold")
    Console(highlight=False).print(table)


def _plot(shares: Sequence[float | None]) -> str:
    bars = ("·" if s is None else _BARS[round(s * (len(_BARS) - 1))] for s in shares[-_PLOTTED:])
    return "".join(bars)


def _show_suggestions(found: "Sequence[Suggestion]") -> None:
    for each in found:
        standing = each.status + (f" by {each.by}" if each.by else "")
        say(f"\n{each.id}  {each.rubric}  {standing}")
        for line in each.wording.splitlines():
            say(f"  {line}")
        more = f" and {len(each.cases) - _CITED} earlier" if len(each.cases) > _CITED else ""
        say(f"  Runs: {', '.join(each.cases[-_CITED:])}{more}")
    if any(each.status == "open" for each in found):
        say("\nTo decide: onrecord suggestion accept|dismiss SUGGESTION --by NAME")
