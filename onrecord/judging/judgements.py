"""The result of judging: worked out by code from sealed cases, so it can be read again later."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Literal

from onrecord.errors import InputError
from onrecord.judging import panels
from onrecord.judging.casting import Cast
from onrecord.judging.panels import Panel
from onrecord.policy.verdicts import SCORED
from onrecord.policy.views import Case
from onrecord.rubrics.naming import name_of
from onrecord.rubrics.schema import State


class Judgement(Case):
    """The first judge's case. With a panel, `score`, `coverage` and `bounds` are its means."""

    assessment: str
    """A few closing sentences, from a template."""
    abstention: Literal["assessment_failed", "disagreement"] | None = None
    """Why `outcome` is `abstained`."""
    stream: str | None = None
    speakers: Cast = {}
    """In a conversation, whose words were `judged` and whose were `context`."""
    panel: Panel | None = None
    target: str | None = None
    """The model or agent that wrote this work, if it is a rerun."""
    rerun: "Judgement | None" = None
    """What a target made of the same prompt."""
    change: float | None = None
    """The rerun's score less this one's."""
    min_score: float | None = None
    passed: bool | None = None
    """Whether the lower bound reaches `min_score`: the rerun's, if there is one."""


def conclude(
    judges: Sequence[Case],
    size: int = 1,
    *,
    stream: str | None = None,
    target: str | None = None,
    speakers: Cast | None = None,
) -> Judgement:
    first = judges[0]
    fields = dict(first) | {"assessment": "", "stream": stream, "target": target}
    fields["speakers"] = speakers or {}
    if size > 1:
        fields |= _consensus(panels.convene(judges, size))
    elif first.outcome == "abstained":
        fields["abstention"] = "assessment_failed"
    judgement = Judgement.model_validate(fields)
    return judgement.model_copy(update={"assessment": " ".join(_assessment(judgement))})


def beside(original: Judgement, rerun: Judgement) -> Judgement:
    changes: dict[str, object] = {"rerun": rerun}
    if rerun.status != "closed":
        changes["status"] = "working"
    elif original.score is not None and rerun.score is not None:
        comparable = not (original.abstention or rerun.abstention)
        changes["change"] = round(rerun.score - original.score, 9) if comparable else None
    return original.model_copy(update=changes)


def checked(judgement: Judgement, min_score: float | None) -> Judgement:
    """On the lower bound, so that neither a gap nor a failing judge lets a check through."""
    if min_score is None:
        return judgement
    work, passed = judgement.rerun or judgement, None
    if judgement.status == "closed":
        passed = bool(panels.finished([work])) and work.bounds[0] >= min_score
    return judgement.model_copy(update={"min_score": min_score, "passed": passed})


def check_in_words(judgement: Judgement) -> str | None:
    if judgement.passed is None or judgement.min_score is None:
        return None
    work, least = judgement.rerun or judgement, f"{judgement.min_score * 100:.4g}%"
    whose = "the rerun's" if judgement.rerun else "the"
    if not panels.finished([work]):
        return f"Failed: {whose} judging ended with no score to hold against {least}."
    lower = f"{whose} lower bound, {work.bounds[0] * 100:.4g}%,"
    if judgement.passed:
        return f"Passed: {lower} reaches {least}."
    return f"Failed: {lower} is under {least}."


def parse_min_score(given: str | float | None) -> float | None:
    if given is None:
        return None
    text = str(given).strip()
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise InputError("the minimum score is a share from 0 to 1, such as 0.7 or 70%")
    return round(share, 9)


def _consensus(panel: Panel) -> dict[str, object]:
    unknown = {"panel": panel, "score": None, "coverage": 0.0, "bounds": (0.0, 1.0), "reason": None}
    if any(each.status != "closed" for each in panel.judges):
        return unknown | {"status": "working", "outcome": None}
    if panel.disagreement is None or panel.counted * 2 <= panel.size:
        failed = "assessment_failed"
        return unknown | {"outcome": "abstained", "reason": failed, "abstention": failed}
    if panel.disagreement > panels.WIDE:
        return unknown | {"outcome": "abstained", "abstention": "disagreement"}
    counted = panels.finished(panel.judges)
    scores = [each.score for each in counted if each.score is not None]
    gaps = tuple(dict.fromkeys(gap for each in counted for gap in each.gaps))
    return {
        "panel": panel,
        "outcome": "incomplete" if gaps else "complete",
        "reason": "gaps_in_evidence" if gaps else "criteria_settled",
        "gaps": gaps,
        "score": _mean(scores) if scores else None,
        "coverage": _mean([each.coverage for each in counted]),
        "bounds": tuple(_mean([each.bounds[end] for each in counted]) for end in (0, 1)),
    }


def _mean(values: Sequence[float]) -> float:
    return round(fmean(values), 9)


def _assessment(judgement: Judgement) -> Iterator[str]:
    panel = judgement.panel
    if judgement.status != "closed":
        yield "The judging has not finished."
    elif panel is None:
        yield from _about_the_work(judgement)
    elif judgement.abstention == "assessment_failed":
        yield f"Only {panel.counted} of {panel.size} judges finished, so the panel gives no score."
    else:
        widest = max(panel.by_criterion, key=panel.by_criterion.__getitem__)
        widest = _names(judgement).get(widest, widest)
        gap = f"differ by {panel.disagreement:.0%} of the scale, most on {widest}"
        if judgement.abstention:
            yield f"The {panel.counted} judges {gap}, so the panel gives no score."
            yield "Read their reasoning: the criterion may need sharper levels."
            return
        yield f"The {panel.counted} judges {gap if panel.disagreement else 'agree throughout'}."
        for sentence in _about_the_work(panels.finished(panel.judges)[0]):
            yield sentence.replace("The work", "For the first, the work", 1)


def _about_the_work(case: Case) -> Iterator[str]:
    heaviest = dict(sorted(case.criteria.items(), key=lambda each: -each[1].weight))
    graded = {id: each for id, each in heaviest.items() if each.scored} or heaviest
    names = _names(case)

    def named(ids: Sequence[str]) -> str:
        return listed([names[id] for id in ids])

    met = [id for id, each in graded.items() if each.state is State.SUFFICIENT]
    short = [id for id, each in graded.items() if each.state in (State.WEAK, State.NEGATIVE)]
    failed = [id for id, each in graded.items() if each.state is State.UNASSESSED]
    silent = [id for id, each in graded.items() if each.state not in SCORED and id not in failed]
    if len(met) == len(graded):
        yield "The work meets the bar on every criterion."
    elif met or short:
        parts = [f"meets the bar on {named(met)}"] if met else []
        parts += [f"falls short on {named(short)}"] if short else []
        yield f"The work {', but '.join(parts)}."
    if silent:
        yield f"Nothing in the work could be scored for {named(silent)}."
    abstained = [id for id in failed if graded[id].cause == "abstained"]
    if abstained:
        yield f"The judge abstained on {named(abstained)}, and says why."
    if broken := [id for id in failed if id not in abstained]:
        yield f"The judge failed on {named(broken)}, which says nothing about the work."
    if wanting := next((id for id in short if graded[id].missing), None):
        missing = (graded[wanting].missing or "").rstrip(".")
        yield f"For {names[wanting]}, the judge found this missing: {missing}."


def _names(case: Case) -> dict[str, str]:
    names = {id: name_of(id, each.label, each.text) for id, each in case.criteria.items()}
    return {id: id if name == id else f"“{name}”" for id, name in names.items()}


def listed(names: Sequence[str], most: int = 5) -> str:
    *first, last = [*names[:most], f"{len(names) - most} more"] if len(names) > most else names
    return f"{', '.join(first)} and {last}" if first else last
