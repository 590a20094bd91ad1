"""A report in words and tables of plain text, for the terminal and the page alike."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from onrecord.cases.wording import count
from onrecord.evals.comparison import Arm, ArmName, Interviews
from onrecord.evals.figures import Figures
from onrecord.evals.metrics import Estimate, Share
from onrecord.evals.report import Report
from onrecord.evals.second_looks import SecondLooks
from onrecord.evals.spending import Spent
from onrecord.evals.trials import Trials
from onrecord.evals.values import ValueFigures

ARMS: dict[ArmName, str] = {
    "ours": "Ours",
    "gold": "Ours, gold verdicts",
    "fixed": "Questionnaire",
    "cut": "Cut questionnaire",
    "prompt": "Plain prompt",
}
_NONE = "n/a"


class Table(NamedTuple):
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]


def heading(report: Report) -> str:
    split = f" ({report.split})" if report.split else ""
    text = (
        f"{report.dataset}{split} with {report.model}: "
        f"{count(report.cases, 'case')}, {count(report.assessment.labels, 'label')}"
    )
    return f"PARTIAL: {text}" if report.partial else text


def tables(report: Report) -> Iterator[Table]:
    yield _agreement(report.assessment)
    confusion = report.assessment.confusion
    yield Table(
        ("Label \\ verdict", *next(iter(confusion.values()))),
        [(label, *map(str, row.values())) for label, row in confusion.items()],
    )
    if report.values:
        yield _values(report.values)
    if report.second_looks:
        yield _second_looks(report.second_looks)
    if report.trials:
        yield _trials(report.trials)
    if report.interviews:
        yield _interviews(report.interviews)


def notes(report: Report) -> Iterator[str]:
    found = report.assessment
    if partial := report.partial:
        yield (
            f"These results are partial: {partial.message.rstrip('.')}. {report.cases} of "
            f"{partial.cases_wanted} cases were assessed, and unfinished trials and interviews "
            "are left out. Unless the cache is off, the same command goes on from here."
        )
    yield "Brackets hold 95% bootstrap intervals over cases, or over groups where cases have them."
    if found.unassessed:
        causes = ", ".join(f"{cause} {count}" for cause, count in found.unassessed.items())
        yield f"Unassessed, and counted as wrong: {sum(found.unassessed.values())} ({causes})."
    if found.weak_as_not_observed:
        yield (
            "The set has no weak label, so weak counts as not_observed and never as sufficient: "
            f"{count(found.weak_as_not_observed, 'verdict')}."
        )
    if found.scores and found.scores.unscored:
        yield f"Left out of kappa and Spearman, for want of a score: {found.scores.unscored}."
    yield from _about_calibration(report)
    if interviews := report.interviews:
        yield from _about_interviews(interviews)
    yield about_spending(report.spent)


def about_spending(spent: Spent) -> str:
    cost = "" if not spent.cost else f", at a cost of {spent.cost:,.4f}"
    return (
        f"This run made {count(spent.usage.calls, 'call')} and used "
        f"{count(spent.usage.tokens, 'token')}{cost}. From the cache: {spent.cached_calls:,}."
    )


def shown(estimate: Estimate | None, form: str = ".3f") -> str:
    if estimate is None:
        return _NONE
    ends = (
        " [{:{form}}, {:{form}}]".format(*estimate.interval, form=form) if estimate.interval else ""
    )
    return f"{estimate.value:{form}}{ends}"


def counted(share: Share) -> str:
    return f"{share.count:,} of {share.of:,}, {shown(share.estimate, '.0%')}" if share.of else _NONE


def _about_calibration(report: Report) -> Iterator[str]:
    if not (fit := report.calibration):
        if report.model.startswith("local:"):
            yield "If this calibration was fitted on these cases, the figures flatter it."
        return
    if fit.cross_validated:
        yield (
            f"Cross-validated in {count(fit.folds, 'fold')}: {fit.cross_validated} of the cases "
            f"overlap {fit.on}, and each was scored by a fit that left it and its group out."
        )
    else:
        yield f"No case that was scored is among the examples from {fit.on}."
    yield (
        f"Calibrated on {count(fit.examples, 'example')}. {fit.learned} of {fit.criteria} "
        f"criteria had enough labels to learn from. To use it: --model {fit.model}"
    )


def _about_interviews(interviews: Interviews) -> Iterator[str]:
    yield (
        f"Interviews: {count(interviews.cases, 'case')} with {count(interviews.gaps, 'gap')}, "
        f"and at most {count(interviews.per_criterion, 'question')} about each criterion. Our "
        f"gaps missed less the cut questionnaire's: {shown(interviews.missed_less_cut, '+.1%')}. "
        "The respondent is simulated and no person took part, so there is no review time."
    )
    if interviews.apart:
        yield (
            f"Counted apart: {count(interviews.apart, 'case')} that the rubric ends before any "
            f"question. The model ended {interviews.apart_exited} of them at once, and "
            f"{interviews.arms['ours'].exits} of the others."
        )
    if not (prompt := interviews.arms.get("prompt")):
        yield "The plain prompt was not run: it needs an openai: or anthropic: model."
    elif prompt.failed:
        yield f"An unusable reply ended the plain prompt in {count(prompt.failed, 'case')}."
    if interviews.arms["ours"].seconds_per_call is None:
        yield "To time the local model, pass --no-cache, and no --calibrate-on."


def _agreement(found: Figures) -> Table:
    model, majority = found.model, found.majority
    rows = [
        ("Accuracy", model.accuracy, majority.accuracy),
        ("Accuracy above majority", found.gain, None),
        ("Macro-F1", model.macro_f1, majority.macro_f1),
        ("Precision of sufficient", model.sufficient_precision, majority.sufficient_precision),
        ("Recall of sufficient", model.sufficient_recall, majority.sufficient_recall),
    ]
    if quotes := found.quotes:
        rows.append(("Quotes touching a span", quotes.touching, None))
        rows.append(("Quoted text within spans", quotes.precision, None))
        rows.append(("Span text that is quoted", quotes.recall, None))
    if scores := found.scores:
        rows += [("Kappa", scores.kappa, None), ("Spearman", scores.spearman, None)]
    return Table(
        ("Assessment", "Model", "Majority"),
        [(name, shown(a), shown(b) if b else "") for name, a, b in rows if a or b],
    )


def _values(values: ValueFigures) -> Table:
    return Table(
        ("Values", "Exactly right", "Another value", "Absent, and invented"),
        [
            (name, counted(each.right), counted(each.wrong), counted(each.invented))
            for name, each in {"All": values, **values.by_type}.items()
        ],
    )


def _second_looks(looks: SecondLooks) -> Table:
    return Table(
        ("Negative verdicts", ""),
        [
            ("Labelled as silence", counted(looks.silence_before)),
            ("The same, after a second look", counted(looks.silence_after)),
            ("True ones that it upheld", counted(looks.true_upheld)),
            ("Second looks that failed", str(looks.failed)),
        ],
    )


def _trials(trials: Trials) -> Table:
    repeated, reordered = (
        ", ".join(f"{each:.3f}" for each in run) for run in (trials.repeated, trials.reordered)
    )
    changes = (trials.changed_on_repeat, trials.changed_on_reorder)
    return Table(
        ("Trials", "Same order", "Reordered"),
        [
            ("Accuracy", repeated, reordered),
            ("Verdicts changed", *(shown(each, ".1%") for each in changes)),
            ("More credit when earlier", "", shown(trials.position_bias, "+.1%")),
        ],
    )


def _interviews(interviews: Interviews) -> Table:
    measures: dict[str, Callable[[Arm], str]] = {
        "Questions": lambda arm: shown(arm.questions, ".2f"),
        "Fewer questions": lambda arm: shown(arm.fewer_questions, ".0%"),
        "Repeats": lambda arm: _number(arm.kinds["repeat"]),
        "Already given": lambda arm: _number(arm.kinds["already_given"]),
        "Said not to exist": lambda arm: _number(arm.kinds["said_not_to_exist"]),
        "Low-value": lambda arm: _number(arm.kinds["low_value"]),
        "Gaps missed": lambda arm: shown(arm.gaps_missed, ".1%"),
        "Stops with an important gap": lambda arm: shown(arm.important_gap_stops, ".1%"),
        "Final accuracy": lambda arm: shown(arm.final_accuracy, ".2f"),
        "Calls": lambda arm: _number(arm.calls),
        "Seconds a call": lambda arm: _number(arm.seconds_per_call),
        "Tokens": lambda arm: _number(arm.tokens, ",.0f"),
        "Cost": lambda arm: _number(arm.cost, ".4g"),
    }
    return Table(
        ("Interviews, per case", *(ARMS[name] for name in interviews.arms)),
        [(name, *map(cell, interviews.arms.values())) for name, cell in measures.items()],
    )


def _number(value: float | None, form: str = ".2f") -> str:
    return _NONE if value is None else f"{value:{form}}"
