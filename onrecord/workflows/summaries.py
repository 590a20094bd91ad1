"""The one line that Temporal's UI shows for each entry. Only enums and criterion ids go in."""

from collections import Counter

from onrecord.policy import events, steps
from onrecord.policy.state import CaseState


def of(step: steps.Assess | steps.Select | events.Event | None, state: CaseState) -> str:
    match step:
        case steps.Assess():
            return f"seal snapshot {step.plan.number}"
        case steps.Select():
            return f"seal ballot of {len(step.choices)}"
        case events.Decided(receipt=receipt):
            states = Counter(state.verdict(each.id).state.value for each in state.criteria)
            tally = ", ".join(f"{count} {name}" for name, count in sorted(states.items()))
            if receipt.closure:
                return f"close {receipt.closure.outcome}: {receipt.closure.reason} ({tally})"
            assert receipt.option is not None
            verb = "propose " * receipt.needs_approval + receipt.option.action
            return f"{verb} {receipt.option.criterion or 'opening'} ({tally})"
        case None:
            return "seal messages"
        case _:
            return f"seal {step.type}"
