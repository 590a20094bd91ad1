"""A case in the terminal."""

from collections.abc import Iterator

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from onrecord.cases import wording
from onrecord.cases.findings import outermost
from onrecord.cli.running import harmless
from onrecord.policy.views import Case, CriterionResult
from onrecord.rubrics.schema import State

COLOURS = {
    State.SUFFICIENT: "green",
    State.WEAK: "yellow",
    State.NEGATIVE: "red",
    State.UNASSESSED: "magenta",
    State.UNAVAILABLE: "cyan",
    State.DECLINED: "cyan",
    State.NOT_OBSERVED: "dim",
}
_QUOTE_LENGTH = 200


def plain(text: str, style: str = "") -> Text:
    return Text(harmless(text), style)


def show_case(case: Case) -> None:
    console = Console(highlight=False)
    rubric = f"{case.rubric} ({case.variant})" if case.variant else case.rubric
    status = case.status.replace("_", " ")
    console.print(plain(f"{case.case}  {rubric}  {status}", "bold"), soft_wrap=True)
    if case.criteria:
        console.print(_table(case))
    for line in (*wording.result(case), *_notes(case)):
        console.print(plain(line), soft_wrap=True)
    if case.say or case.question:
        console.print()
    if case.say:
        console.print(plain(case.say), soft_wrap=True)
    if case.question:
        console.print(plain(f"{case.question.id}: {case.question.text}", "bold"), soft_wrap=True)
        if case.question.options:
            console.print(plain(f"Options: {' / '.join(case.question.options)}"), soft_wrap=True)
        console.print(plain(f'Reply with: onrecord answer {case.case} "…"', "dim"), soft_wrap=True)


def _table(case: Case) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    table.add_column("Criterion", overflow="fold")
    table.add_column("State", no_wrap=True)
    table.add_column("Level", no_wrap=True)
    table.add_column("Evidence", overflow="fold")
    for id, result in case.criteria.items():
        name = plain(id, "bold" if id in case.gaps else "")
        name.append("" if result.required else " (optional)", "dim")
        scale = result.scale
        level = f"{result.score:g}/{scale[1]}" if scale and result.score is not None else ""
        state = Text(wording.STATES[result.state], COLOURS[result.state])
        table.add_row(name, state, level, Text("\n").join(_evidence(result)))
    return table


def _evidence(result: CriterionResult) -> Iterator[Text]:
    if result.value:
        read_by = " (a model's reading)" if result.value.by == "model" else ""
        yield plain(wording.value(result.value.value), "bold").append(read_by, "dim")
    if result.correction:
        yield plain(f"{wording.correction(result)} Reason: {result.correction.reason}", "cyan")
    for quote in outermost((result.original or result).quotes):
        words = " ".join(quote.text.split())
        words = words if len(words) <= _QUOTE_LENGTH else words[:_QUOTE_LENGTH] + "…"
        yield plain(f"“{words}”").append(f" {quote.evidence}", "dim")
    if result.conflict:
        yield Text("The evidence conflicts.", "yellow")
    if result.cause:
        yield Text(wording.CAUSES[result.cause], "magenta")


def _notes(case: Case) -> Iterator[str]:
    if case.status == "closed":
        yield wording.ending_of(case)
    if case.previous:
        yield f"It follows {case.previous}."
    for item in case.evidence:
        if "hidden_text" in item.flags:
            yield f"{item.name} ({item.id}) held hidden text, which was set aside."
        if "redacted" in item.flags:
            yield f"A credential or card number was redacted from {item.name} ({item.id})."
    for each in case.raised:
        yield f"Raised to staff. {wording.raised(each)}"
    if case.taken_over_by:
        yield f"{case.taken_over_by} has taken over, so no questions are being asked."
    if case.held:
        yield "The record is under a legal hold."
    if case.needs_confirmation:
        yield f"To confirm: onrecord approve {case.case} --by NAME"
    if request := case.approval:
        yield f"Awaiting approval until {request.expires_at:%Y-%m-%d %H:%M} UTC:"
        yield f"  {wording.action(request)}"
        yield f"To allow it: onrecord approve {case.case} --approval {request.id} --by NAME"
