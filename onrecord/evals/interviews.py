"""Puts the same cases to each way of interviewing."""

from collections import defaultdict
from collections.abc import Sequence

from onrecord.assessors.base import Assessor
from onrecord.assessors.writing import Writer
from onrecord.cases.in_memory import submit
from onrecord.errors import InputError
from onrecord.evals import questionnaire
from onrecord.evals.assessment import Marker, assess, open_case
from onrecord.evals.bench import Bench
from onrecord.evals.calls import Caller
from onrecord.evals.comparison import ArmName, Conversation, Interviews, compare
from onrecord.evals.datasets import LabelledCase
from onrecord.evals.prompted import prompted_interview
from onrecord.evals.respondent import GoldAssessor, Respondent
from onrecord.rubrics.schema import Budget


def check_interviewable(name: str, cases: Sequence[LabelledCase]) -> None:
    if any(label.state is None for case in cases for label in case.labels.values()):
        raise InputError(f'{name} has labels with no "state", so its gaps are unknown')
    if not any(case.hidden for case in cases):
        raise InputError(
            f'no case in {name} has "hidden" replies, so nobody could answer a question; '
            "add some, or leave out --interviews"
        )


async def run_interviews(
    bench: Bench, marker: Marker, cases: Sequence[LabelledCase], per_criterion: int, timed: bool
) -> Interviews | None:
    """`None` if the run was stopped."""

    def budget(case: LabelledCase) -> Budget:
        # No cap on the total, so that what is saved is saved by reading and not by giving up.
        most = min(1000, per_criterion * len(case.criteria))
        return Budget(questions=most, per_criterion=per_criterion)

    async def ours(case: LabelledCase) -> Conversation:
        return await _interview(Respondent(case), bench.caller(case), budget(case))

    async def gold(case: LabelledCase) -> Conversation:
        respondent = Respondent(case)
        return await _interview(respondent, GoldAssessor(respondent), budget(case))

    async def fixed(case: LabelledCase) -> Conversation:
        return await _read(
            questionnaire.fill_in(case, questionnaire.form(case)), bench.caller(case)
        )

    async def cut(case: LabelledCase) -> Conversation:
        return await _read(questionnaire.fill_in(case, kept[case.id]), bench.caller(case))

    async def prompted(case: LabelledCase) -> Conversation:
        caller, most = bench.caller(case), 2 * len(questionnaire.form(case))
        respondent, broke = await prompted_interview(case, caller, bench.caller(case), most)
        return (await _read(respondent, caller))._replace(failed=broke)

    arms: dict[ArmName, dict[str, Conversation]] = {}
    arms["ours"] = await bench.each("interviews", cases, ours)
    arms["gold"] = await bench.each("gold verdicts", cases, gold)
    if bench.stopped:
        return None
    apart = [arms["ours"][case.id] for case in cases if arms["gold"][case.id].exits_at_once]
    cases = [case for case in cases if not arms["gold"][case.id].exits_at_once]

    order, kept = questionnaire.best_order(cases), defaultdict(list)
    for slot in order[: sum(len(arms["ours"][case.id].respondent.exchanges) for case in cases)]:
        kept[slot.case.id].append(slot.criterion)
    arms["fixed"] = await bench.each("questionnaire", cases, fixed)
    arms["cut"] = await bench.each("cut questionnaire", cases, cut)
    if cases and isinstance(bench.assessor_for(cases[0].id), Writer):
        arms["prompt"] = await bench.each("plain prompt", cases, prompted)
    if bench.stopped:
        return None
    return compare(
        {name: [arm[case.id] for case in cases] for name, arm in arms.items()},
        apart,
        questionnaire.missed_after_each(cases, order),
        marker,
        per_criterion=per_criterion,
        price=bench.calls.purse.price,
        timed=timed,
    )


async def _interview(respondent: Respondent, assessor: Assessor, budget: Budget) -> Conversation:
    case = open_case(respondent.case, assessor, budget)
    await case.run()
    while question := case.state.open_question:
        if question.criterion:
            reply = respondent.reply(case.state.criterion(question.criterion), question.text)
        else:  # The model thinks that they may want to stop. The last option is no.
            reply = respondent.reply(None, question.text, question.options[-1])
        await case.send(submit(reply))
    state = case.state
    exited = state.closure is not None and state.closure.reason == "rubric_action"
    return Conversation(
        respondent,
        {each.id: state.verdict(each.id) for each in state.criteria},
        assessor if isinstance(assessor, Caller) else None,
        exited=exited,
    )


async def _read(respondent: Respondent, caller: Caller) -> Conversation:
    """A baseline's answers are read once, at the end, by the same assessor."""
    answers = [each.submission() for each in respondent.exchanges]
    return Conversation(respondent, await assess(respondent.case, caller, answers), caller)
