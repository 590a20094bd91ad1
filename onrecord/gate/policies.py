"""Which policy version each side of a comparison runs a recorded case under."""

from collections.abc import Iterator

from onrecord.gate.changes import Harness
from onrecord.judging.changes import every
from onrecord.policy.versions import LATEST
from onrecord.rubrics.schema import Rubric

# Listed this way round, so that a field which is added later counts as one that policy 1 ignores.
_READ_BY_POLICY_1 = {
    "rubric": "name title description criteria variants opening_question default_variant budget "
    "decision assessment wording ask_optional reminders fallback selection approval handoff "
    "retention record",
    "criterion": "id text question weight required must_have scored levels bar accept check "
    "actions",
    "budget": "questions per_criterion model_calls tokens tool_calls time",
    "fallback": "assessment selection gaps",
}
_DECIDES_NOTHING = "label help why example from greeting closing documents show_criteria examples"
_DECIDES_NOTHING += " profile headline"


def versions(recorded: int, baseline: Harness, candidate: Harness) -> tuple[int, int]:
    """The case's own, whose recorded verdicts can be reused, unless that would hide something.

    Policy 1 ignores values, conditions and hours, so under it a change to them would look harmless.
    """
    if candidate.policy:
        return recorded, max(recorded, candidate.policy)
    if recorded == 1 and any(any(_ignored(each.rubric)) for each in (baseline, candidate)):
        return LATEST.version, LATEST.version
    return recorded, recorded


def _ignored(rubric: Rubric) -> Iterator[str]:
    parts = [("rubric", rubric), ("budget", rubric.budget), ("fallback", rubric.fallback)]
    for kind, part in [*parts, *(("criterion", each) for each in every(rubric))]:
        known = f"{_READ_BY_POLICY_1[kind]} {_DECIDES_NOTHING}".split()
        yield from part.model_dump(exclude_defaults=True).keys() - known
