"""Runs both sides on each recorded case, and works out what flipped and why."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from onrecord.cases.case_record import CaseRecord
from onrecord.errors import DamagedError, ErasedError, NotFoundError
from onrecord.gate import endings, harm, policies, scores
from onrecord.gate.changes import Edit, Harness, edits
from onrecord.gate.examples import run_examples
from onrecord.gate.models import Capped, Models, Unavailable
from onrecord.gate.replay import Replayed, replay
from onrecord.gate.report import (
    Ending,
    Flag,
    Flip,
    ModelFailure,
    Omission,
    Played,
    Report,
    Side,
    Undone,
)
from onrecord.gate.scenarios import Scenario, scenario_of

_AT_ONCE = 4
_MOST_EDITS = 30
"""Finding a flip's causes takes up to two replays for each change."""


@dataclass(frozen=True)
class Entrant:
    version: int
    harness: Harness


@dataclass(frozen=True)
class _Run:
    ending: Ending
    model: str
    policy: int
    agreements: int


@dataclass(frozen=True)
class _Pair:
    """All that is kept of a compared case, so that memory does not grow with the evidence."""

    before: _Run
    after: _Run
    flip: Flip | None
    as_recorded: bool
    known: int
    reused: int


async def compare(
    cases: Sequence[str],
    read: Callable[[str], Awaitable[CaseRecord]],
    baseline: Entrant | None,
    candidate: Entrant,
    models: Models,
    by: str,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    undone: Sequence[Undone] = (),
) -> Report:
    changes = edits(baseline.harness, candidate.harness, _MOST_EDITS) if baseline else []
    results: dict[str, _Pair | Omission | None] = {}
    waiting, failed = iter(cases), Counter[ModelFailure]()

    async def one(case: str, baseline: Entrant) -> _Pair | Omission | None:
        try:
            scenario = await asyncio.to_thread(scenario_of, await read(case))
        except (ErasedError, NotFoundError):
            return None
        except DamagedError:
            return "damaged"
        try:
            return await _pair(scenario, baseline.harness, candidate.harness, changes, models)
        except Unavailable as why:
            if why.model and why.cause:
                failed[ModelFailure(model=why.model, cause=why.cause, cases=0)] += 1
            return "model_failed" if why.model else "call_cap"

    async def work(baseline: Entrant) -> None:
        for case in waiting:
            results[case] = await one(case, baseline)
            on_progress(len(results), len(cases))

    workers = [asyncio.create_task(work(baseline)) for _ in range(_AT_ONCE)] if baseline else []
    try:
        await asyncio.gather(*workers)
    finally:
        for worker in workers:
            worker.cancel()

    pairs = [each for case in cases if isinstance(each := results.get(case), _Pair)]
    omitted = Counter[Omission](each for each in results.values() if isinstance(each, str))
    flips = sorted((each.flip for each in pairs if each.flip), key=lambda flip: not flip.flags)
    flags = Counter[Flag](flag for flip in flips for flag in flip.flags)
    moves = scores.moves(
        {
            case: (old.score, new.score)
            for case in cases
            if isinstance(pair := results.get(case), _Pair)
            and (old := pair.before.ending.closure)
            and (new := pair.after.ending.closure)
        }
    )
    flags.update(flag for each in moves for flag in each.flags)
    examples = await _examples(candidate.harness, models)
    flags["example_fails"] = sum(bool(each.problems) for each in examples)
    flags["suggestion_undone"] = len(undone)
    flags["not_compared"] = omitted.total() + sum(each.problems is None for each in examples)
    before, after = [each.before for each in pairs], [each.after for each in pairs]
    return Report(
        rubric=candidate.harness.rubric.name,
        by=by,
        baseline=_side(baseline, before, after) if baseline else None,
        candidate=_side(candidate, after, before),
        changes=tuple(each.change for each in changes),
        cases=len(pairs),
        omitted=omitted,
        as_recorded=sum(each.as_recorded for each in pairs),
        known=sum(each.known for each in pairs),
        flips=tuple(flips),
        flags=+flags,
        reused=sum(each.reused for each in pairs),
        spent=models.spent,
        scores=moves,
        failures=tuple(each.model_copy(update={"cases": n}) for each, n in failed.items()),
        examples=examples,
        undone=tuple(undone),
    )


async def _examples(harness: Harness, models: Models) -> tuple[Played, ...]:
    """One at a time, so that reaching the cap loses only those that were still to come."""
    model, played = harness.model or models.default, []
    for example in harness.rubric.examples:
        alone = harness.rubric.model_copy(update={"examples": (example,)})
        try:
            (result,) = await run_examples(alone, model, Capped(models, model))
            played.append(Played(name=example.name, problems=result.problems))
        except Unavailable:
            played.append(Played(name=example.name, problems=None))
    return tuple(played)


async def _pair(
    scenario: Scenario, baseline: Harness, candidate: Harness, changes: list[Edit], models: Models
) -> _Pair:
    was, now = policies.versions(scenario.record.state.terms.policy, baseline, candidate)
    old = await replay(scenario, _under(baseline, was), models)
    new = await replay(scenario, _under(candidate, now), models)
    before, after, flip = _run(scenario, old), _run(scenario, new), None
    if endings.flipped(old, new):
        states = old.record.state, new.record.state
        verdicts = tuple(endings.moved(*states))
        values = tuple(endings.other_values(*states))
        moved = {*(each.criterion for each in verdicts), *values}
        moved |= set(before.ending.inapplicable) ^ set(after.ending.inapplicable)
        causes = [
            each.change
            for each in changes
            if len(changes) == 1 or await _matters(each, scenario, (old, new), moved, models)
        ]
        flip = Flip(
            case=scenario.record.case,
            before=before.ending,
            after=after.ending,
            verdicts=verdicts,
            causes=tuple(causes),
            flags=tuple(harm.flags(scenario, before.ending, after.ending, states)),
            values=values,
        )
    recorded = scenario.record.state
    return _Pair(
        before=before,
        after=after,
        flip=flip,
        as_recorded=old.record.state.closure == recorded.closure,
        known=len(harm.distances(scenario, recorded)),
        reused=old.reused + new.reused,
    )


def _under(harness: Harness, policy: int) -> Harness:
    return harness.model_copy(update={"policy": policy})


async def _matters(
    edit: Edit,
    scenario: Scenario,
    sides: tuple[Replayed, Replayed],
    moved: set[str],
    models: Models,
) -> bool:
    """Makes the change alone, and undoes it alone, on the verdicts that are already known."""
    tried, least = False, sides[0].record.state.terms.policy
    for harness, side in zip((edit.alone, edit.undone), sides, strict=True):
        if harness:
            try:
                other = await replay(
                    scenario, _under(harness, max(least, harness.policy or 0)), models, calls=False
                )
            except Unavailable:
                continue
            if endings.flipped(side, other):
                return True
            tried = True
    # What cannot be tried apart is a suspect, unless it is about a verdict that stood still.
    return not tried and (edit.criterion is None or not moved or edit.criterion in moved)


def _run(scenario: Scenario, replayed: Replayed) -> _Run:
    distances = harm.distances(scenario, replayed.record.state)
    policy = replayed.record.state.terms.policy
    return _Run(endings.ending(replayed), replayed.model, policy, distances.count(0))


def _side(entrant: Entrant, runs: list[_Run], others: list[_Run]) -> Side:
    harness = entrant.harness
    return Side(
        version=entrant.version,
        digest=harness.rubric.sha256(),
        models=tuple(sorted({each.model for each in runs} | {harness.model or ""} - {""})),
        policies=tuple(sorted({each.policy for each in runs})),
        totals=endings.totals(
            [each.ending for each in runs],
            [each.ending for each in others],
            sum(each.agreements for each in runs),
        ),
    )
