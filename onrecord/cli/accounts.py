"""An account in the terminal."""

import re
from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from onrecord.cases import wording
from onrecord.cases.findings import outermost
from onrecord.cli import scorecard
from onrecord.cli.scorecard import COLOURS
from onrecord.lookback.account import CLAIM, Account
from onrecord.lookback.acts import Act
from onrecord.lookback.arithmetic import number, percent
from onrecord.lookback.turns import Turn
from onrecord.policy.verdicts import Quote
from onrecord.rubrics.schema import State

_EXCERPT = 300
_LINE_BREAKS = re.compile(r"[\n\r\u2028\u2029]+")


def show_account(account: Account) -> None:
    console, case = Console(highlight=False), account.result
    heading = "  ".join(filter(None, (account.case, case.rubric, case.variant, case.subject)))
    console.print(plain(heading, "bold"), soft_wrap=True)
    for line in (*account.summary, *_cautions(account)):
        console.print(plain(line), soft_wrap=True)
    sections: dict[str, Iterable[RenderableType]] = {
        "What was checked": map(plain, account.checked),
        "How the result was reached": _arithmetic(account),
        "What each verdict rests on": _verdicts(account),
        "Decisions": (part for turn in account.decisions for part in _turn(account, turn)),
        "Evidence": _evidence(account),
        "What people did": _acts(account.by_people),
        "What the model did": _acts(account.by_model),
        "What code did": _acts(account.by_code),
    }
    for title, parts in sections.items():
        console.print(Text(f"\n{title}", "bold underline"))
        for part in list(parts) or [Text("Nothing.", "dim")]:
            console.print(part, soft_wrap=isinstance(part, Text))
    console.print(Text(f"\n{CLAIM}", "dim"))


def plain(text: str, style: str = "") -> Text:
    """On one line, so that a name or a reason cannot pass for a line of the account."""
    return scorecard.plain(_LINE_BREAKS.sub(" ↵ ", text), style)


def state_of(state: State) -> Text:
    return Text(wording.STATES[state], COLOURS[state])


def excerpt(text: str) -> str:
    words = " ".join(text.split())
    return f"“{words}”" if len(words) <= _EXCERPT else f"“{words[:_EXCERPT]}…”"


def quoted(quote: Quote) -> Text:
    where = ", ".join(filter(None, (quote.evidence, quote.place)))
    return plain(excerpt(quote.text)).append_text(plain(f" {where}", "dim"))


def labelled(rows: Iterable[tuple[str, Text]]) -> Padding:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True, min_width=9)
    grid.add_column(overflow="fold")
    for label, text in rows:
        grid.add_row(plain(label), text)
    return Padding(grid, (0, 0, 0, 2), expand=False)


def _cautions(account: Account) -> Iterator[str]:
    if account.verification and not account.verification.ok:
        yield account.checked[0]
    if account.result.rehearsal:
        yield f"This is a rehearsal of {account.result.previous}. Its decision is not in force."
    elif account.result.previous:
        yield f"It follows {account.result.previous}."
    if account.withheld:
        yield "Internal evidence and the assessor's reasoning are left out."


def _arithmetic(account: Account) -> Iterator[RenderableType]:
    sums, table = account.arithmetic, Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    table.add_column("Criterion", overflow="fold")
    table.add_column("State", no_wrap=True)
    for title in ("Level", "Value", "Weight", "Points"):
        table.add_column(title, justify="right", no_wrap=True)
    for row in sums.contributions:
        table.add_row(
            plain(row.criterion).append(" must-have" if row.must_have else "", "dim"),
            state_of(row.state),
            f"{row.level:g}/{row.scale[1]}" if row.scale and row.level is not None else "",
            "" if row.share is None else percent(row.share),
            number(row.weight) if row.weight else "",
            "" if row.points is None else number(row.points),
        )
    yield table
    yield Text()
    yield from map(plain, sums.working)
    yield from (plain(line, "bold") for line in sums.grounds)


def _verdicts(account: Account) -> Iterator[RenderableType]:
    for id, found in account.result.criteria.items():
        rows = [("criterion", plain(found.text))]
        rows += [("quote", quoted(each)) for each in outermost(found.quotes)]
        if found.value:
            rows.append(("value", plain(wording.value(found.value.value))))
        if found.correction and found.original:
            rows.append(("corrected", plain(wording.correction(found))))
            rows.append(("reason", plain(found.correction.reason)))
            rows += [("was quoted", quoted(each)) for each in outermost(found.original.quotes)]
        if found.cause:
            rows.append(("cause", Text(wording.CAUSES[found.cause])))
        if found.reasoning and account.is_by_check(id):
            rows.append(("check", plain(found.reasoning)))
        elif found.reasoning:
            rows.append(("claim", plain(f"The assessor says: {found.reasoning}", "italic")))
        yield Text.assemble(plain(id, "bold"), "  ", state_of(found.state))
        yield labelled(rows)


def _turn(account: Account, turn: Turn) -> Iterator[RenderableType]:
    rows = []
    if chain := turn.chain:
        claim = " (the assessor's claim)" if chain.claimed else ""
        drafted = " (worded by the model)" if chain.question.drafted else ""
        rows += [
            ("criterion", Text.assemble(plain(chain.text), " ", state_of(chain.state))),
            ("evidence", Text("\n").join(map(quoted, outermost(chain.quotes))) or Text("None.")),
            ("missing", plain(chain.missing).append(claim, "dim")),
            ("question", plain(chain.question.text, "cyan").append(drafted, "dim")),
        ]
    rows.append(("why", plain(turn.basis)))
    if given := account.snapshot_of(turn):
        by = f"{given.model}, prompt {given.prompt}" if given.calls else "checks only"
        part = " (in excerpts)" if any(call.excerpts is not None for call in given.calls) else ""
        rows.append(("snapshot", plain(f"{given.number}: {given.held}{part}; {by}")))
    if review := turn.approval:
        verb = "Approved" if review.approved else "Denied"
        rows.append(("approval", plain(f"{verb} by {review.by}.")))
    if not turn.receipt.closure:
        answers = f" ({', '.join(chain.answers)})" if chain and chain.answers else ""
        rows.append(("result", plain(turn.observed or "Nothing yet.").append(answers, "dim")))
    yield plain(f"{turn.receipt.id}  {turn.action}", "bold")
    yield labelled(rows)


def _evidence(account: Account) -> Iterator[RenderableType]:
    for item in account.evidence:
        about = f"  {item.kind.replace('_', ' ')}, {item.at:%Y-%m-%d %H:%M} UTC"
        yield Text.assemble(plain(f"{item.id}  {item.name}"), (about, "dim"))
        yield from (plain(f"    {note}", "yellow") for note in item.notes)


def _acts(acts: Iterable[Act]) -> Iterator[RenderableType]:
    rows = []
    for act in acts:
        reason = f" {excerpt(act.reason)}" if act.reason else ""
        by = plain(f"{act.who}: " if act.by else "", "bold")
        rows.append((f"{act.at:%Y-%m-%d %H:%M}", Text.assemble(by, plain(act.what + reason))))
    if rows:
        yield labelled(rows)
