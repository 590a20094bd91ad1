"""A judgement in the terminal."""

from collections.abc import Iterator, Mapping

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from onrecord.cases import wording
from onrecord.cases.findings import outermost
from onrecord.cli.scorecard import COLOURS, plain
from onrecord.judging import casting
from onrecord.judging.judgements import Judgement, check_in_words
from onrecord.judging.levels import level
from onrecord.judging.panels import Panel
from onrecord.policy.views import Case, CriterionResult

_QUOTE_LENGTH = 200


def show_judgement(judgement: Judgement) -> None:
    console = Console(highlight=False)
    _show(console, judgement, judgement.rubric)
    if rerun := judgement.rerun:
        console.print()
        _show(console, rerun, f"rerun by {rerun.target}")
        console.print()
        columns = {"Original": judgement, "Rerun": rerun}
        if not judgement.panel:
            console.print(_side_by_side(columns, None))
        if judgement.change is not None:
            console.print(f"Change in score: {judgement.change * 100:+.0f} points.")
    if check := check_in_words(judgement):
        colour = "bold green" if judgement.passed else "bold red"
        console.print(plain(check, colour), soft_wrap=True)
    hint = f"To rate a verdict: onrecord feedback {judgement.case} CRITERION --fair --by NAME"
    console.print(plain(hint, "dim"), soft_wrap=True)


def _show(console: Console, judgement: Judgement, title: str) -> None:
    panel = judgement.panel
    judges = f"a panel of {panel.size}" if panel else judgement.model
    console.print(plain(f"{judgement.case}  {title}  judged by {judges}", "bold"), soft_wrap=True)
    if speakers := casting.in_words(judgement.speakers):
        console.print(plain(speakers), soft_wrap=True)
    if panel:
        console.print(_side_by_side({f"#{n}": j for n, j in enumerate(panel.judges, 1)}, panel))
        for number, judge in enumerate(panel.judges, 1):
            console.print(plain(f"#{number} {judge.model}: {judge.case}", "dim"), soft_wrap=True)
    else:
        console.print(_verdicts(judgement))
    console.print(plain(wording.result(judgement)[0], "bold"), soft_wrap=True)
    console.print(plain(judgement.assessment))
    if judgement.gaps:
        console.print(plain(wording.result(judgement)[-1]))


def _verdicts(case: Case) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    table.add_column("Criterion", overflow="fold")
    table.add_column("Weight", justify="right", no_wrap=True)
    table.add_column("Score", no_wrap=True)
    table.add_column("Quotes and the judge's reasoning", overflow="fold")
    for id, result in case.criteria.items():
        weight = f"{result.weight:g}" if result.scored else "none"
        table.add_row(plain(id), weight, _score(result), Text("\n").join(_grounds(result)))
    return table


def _side_by_side(cases: Mapping[str, Case], panel: Panel | None) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in ("Criterion", "Weight", *cases, *(["Apart"] if panel else [])):
        table.add_column(heading, overflow="fold")
    criteria = {id: result for case in cases.values() for id, result in case.criteria.items()}
    for id, result in criteria.items():
        found = (case.criteria.get(id) for case in cases.values())
        cells = [_score(each, brief=True) if each else Text("") for each in found]
        apart = [percent(panel.by_criterion.get(id))] if panel else []
        table.add_row(plain(id), f"{result.weight:g}", *cells, *apart)
    totals = [percent(case.score) for case in cases.values()]
    overall = [percent(panel.disagreement)] if panel else []
    table.add_row("Total", "", *totals, *overall, style="bold")
    return table


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"


def _score(result: CriterionResult, brief: bool = False) -> Text:
    words = wording.STATES[result.state]
    if result.scale and result.score is not None:
        rest = f"\n{level(result.levels, result.score)}" if brief else f" {words}"
        words = f"{result.score:g}/{result.scale[1]}{rest}"
    return plain(words, COLOURS[result.state])


def _grounds(result: CriterionResult) -> Iterator[Text]:
    if anchor := level(result.levels, result.score):
        yield plain(anchor, "bold")
    for quote in outermost(result.quotes):
        words = " ".join(quote.text.split())
        yield plain(f"“{words if len(words) <= _QUOTE_LENGTH else words[:_QUOTE_LENGTH] + '…'}”")
    if result.reasoning:
        yield plain(" ".join(result.reasoning.split()), "dim")
    if result.cause:
        yield Text(wording.CAUSES[result.cause], "magenta")
