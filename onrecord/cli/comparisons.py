"""Then and now, in the terminal: replays, diffs and rejudgings."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from onrecord.cases import wording
from onrecord.cases.findings import outermost
from onrecord.cli.accounts import excerpt, labelled, quoted, state_of
from onrecord.cli.scorecard import plain
from onrecord.lookback.arithmetic import percent
from onrecord.lookback.comparison import Comparison, Side
from onrecord.lookback.diff import Diff
from onrecord.policy.views import CriterionResult

if TYPE_CHECKING:
    from onrecord.lookback.replay import Replay

_FATES = {
    "changed": "those words have changed",
    "vanished": "those words are no longer in the source",
    "context_changed": "those words remain, and the line around them has changed",
    "superseded": "that evidence has been superseded",
}
_STATUS_COLOURS = {"unchanged": "green", "changed": "yellow", "gone": "red", "unreadable": "red"}
_LINE_COLOURS = {"-": "red", "+": "green", " ": "dim"}


def show_replay(replay: "Replay", bundle: bool) -> None:
    console = Console(highlight=False)
    verdict = Text("replay matches", "bold green") if replay.ok else Text("MISMATCH", "bold red")
    console.print(Text.assemble(plain(replay.case, "bold"), "  ", verdict), soft_wrap=True)
    result = ", ".join(filter(None, (replay.outcome, replay.decision)))
    if replay.decision != replay.recorded_decision:
        result = f"{result or 'no close'}, where the record says {replay.recorded_decision}"
    sound = sum(not each.problem for each in replay.histories)
    digests = f"{replay.requests_matched} of those match a digest sealed at the time"
    if replay.ok and (unsealed := replay.requests - replay.requests_matched):
        # A digest that differs is a mismatch, so in a sound replay the rest had none.
        digests = f"{replay.requests_matched} matched; {unsealed} had none sealed to compare with"
    rows = {
        "decisions": f"{replay.decisions_matched} of {replay.decisions} reached again",
        "result": result or "not closed",
        "requests": f"{replay.requests} rebuilt from sealed snapshots, and none sent",
        "digests": digests,
        "quotes": f"{replay.quotes} checked against the sealed text",
        "checks": f"{replay.checks} run again",
        "histories": f"{sound} of {len(replay.histories)} passed Temporal's Replayer",
    }
    console.print(labelled((label, plain(text)) for label, text in rows.items()))
    problems = [f"Entry {each.entry} ({each.event}): {each.problem}." for each in replay.mismatches]
    problems += [f"Run {each.run}: {each.problem}." for each in replay.histories if each.problem]
    for problem in problems:
        console.print(plain(problem, "red"), soft_wrap=True)
    for note in replay.notes:
        console.print(plain(note, "yellow"), soft_wrap=True)
    if bundle:
        note = "Replay does not say who sealed a bundle. `onrecord verify` with a pinned key does."
        console.print(Text(note, "dim"), soft_wrap=True)


def show_diff(diff: Diff) -> None:
    console = Console(highlight=False)
    for line in _diff_lines(diff):
        console.print(line, soft_wrap=True)


def _diff_lines(diff: Diff) -> Iterator[Text]:
    yield plain(f"{diff.case}  snapshot {diff.snapshot}, {diff.at:%Y-%m-%d %H:%M} UTC", "bold")
    for each in diff.sources:
        status = each.status.replace("_", " "), _STATUS_COLOURS.get(each.status, "dim")
        yield Text.assemble("\n", plain(f"{each.evidence}  {each.name}  ", "bold"), status)
        if each.note:
            yield plain(f"  {each.note}")
        for hunk in each.hunks:
            yield Text(f"  {hunk.header}", "cyan")
            yield from (plain(f"  {line}", _LINE_COLOURS[line[0]]) for line in hunk.lines)
    if diff.added or diff.followed_by:
        yield Text("\nIn the case since then", "bold underline")
    for item in diff.added:
        replaces = f", and supersedes {item.supersedes}" if item.supersedes else ""
        yield plain(f"{item.id}  {item.name} was added{replaces}.")
    if diff.followed_by:
        yield plain(f"Later evidence started {diff.followed_by}.")
    if diff.affected:
        yield Text("\nVerdicts that rested on text that changed", "bold underline")
    for found in diff.affected:
        name = plain(found.criterion, "bold")
        yield Text.assemble(name, "  ", state_of(found.state), f": {_FATES[found.fate]}")
        yield Text.assemble(("  then  ", "dim"), quoted(found.quote))
        if found.now:
            yield Text.assemble(("  now   ", "dim"), plain(excerpt(found.now)))
    compared = sum(each.status in ("unchanged", "changed", "gone") for each in diff.sources)
    touched = len({each.criterion for each in diff.affected})
    yield Text(
        f"\nItems compared with a source: {compared} of {len(diff.sources)}. "
        f"Verdicts affected: {touched}. The record is as it was."
    )


def show_comparison(comparison: Comparison) -> None:
    console = Console(highlight=False)
    console.print(plain(f"{comparison.case}  snapshot {comparison.snapshot}, rejudged", "bold"))
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for title in ("", "Then", "Now", ""):
        table.add_column(title, overflow="fold")
    then, now = _totals(comparison.then), _totals(comparison.now)
    for label in ("model", "rubric"):
        table.add_row(Text(label, "dim"), plain(then.pop(label)), plain(now.pop(label)))
    table.add_section()
    for id, pair in comparison.criteria.items():
        mark = Text("changed" if pair.changed else "", "bold")
        table.add_row(plain(id), _verdict(pair.then), _verdict(pair.now), mark)
    table.add_section()
    for label in then:
        table.add_row(Text(label, "dim"), plain(then[label]), plain(now[label]))
    console.print(table)
    for id, pair in comparison.criteria.items():
        rows = [*_grounds("then", pair.then), *_grounds("now", pair.now)]
        if pair.changed and rows:
            console.print(plain(id, "bold"), labelled(rows))
    kept = f"The original is as it was. The new assessment is {comparison.rehearsal}."
    for line in (*comparison.notes, kept):
        console.print(plain(line), soft_wrap=True)


def _totals(side: Side) -> dict[str, str]:
    return {
        "model": side.model,
        "rubric": f"{side.rubric} {side.rubric_digest[:8]}",
        "score": "none" if side.score is None else percent(side.score),
        "coverage": percent(side.coverage),
        "bounds": " to ".join(map(percent, side.bounds)),
        "gaps": ", ".join(side.gaps) or "none",
        "decision": side.decision or "none",
    }


def _verdict(result: CriterionResult | None) -> Text:
    if result is None:
        return Text("not in the rubric", "dim")
    scale, score = result.scale, result.score
    return state_of(result.state) + (
        f" {score:g}/{scale[1]}" if scale and score is not None else ""
    )


def _grounds(when: str, result: CriterionResult | None) -> Iterator[tuple[str, Text]]:
    if result:
        yield from ((when, quoted(quote)) for quote in outermost(result.quotes))
        if result.cause:
            yield when, Text(wording.CAUSES[result.cause], "magenta")
