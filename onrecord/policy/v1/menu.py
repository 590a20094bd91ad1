"""Builds the menu: the actions that the rubric permits and the budget covers, best first.

Only the rubric, the criteria's states and the deployment's live tools go in. No evidence and no
model output can add an option.
"""

import hashlib
from collections.abc import Iterator
from typing import Literal

from onrecord.policy.receipts import Option, ask_digest
from onrecord.policy.state import CaseState
from onrecord.policy.v1 import planning
from onrecord.rubrics.schema import Action, CallTool, Criterion, SendMessage, State

_OPEN = (State.NOT_OBSERVED, State.WEAK)


def build(state: CaseState) -> tuple[Option, ...]:
    """Required criteria first, then the heaviest, then the rubric's own order."""
    options = [
        _option(state, criterion, action)
        for criterion in by_priority(state)
        for action in _available(state, criterion)
    ]
    # An exit must not fall off the end of a full menu, and nor must an operator's pin.
    first = last_resort(options) or next((o for o in options if o.criterion == state.pinned), None)
    options.sort(key=lambda option: option is not first)
    return tuple(options[: state.rubric.selection.menu_size])


def urgent(state: CaseState) -> Option | None:
    """An exit that the rubric puts first for a criterion's state. It waits for nothing."""
    exits = [
        _option(state, criterion, actions[0])
        for criterion in by_priority(state)
        if (actions := permitted(state, criterion)) and actions[0] in ("escalate", "stop")
    ]
    return last_resort(exits)


def last_resort(options: list[Option] | tuple[Option, ...]) -> Option | None:
    """An exit that is the best action left for its criterion. Escalating beats stopping."""
    best = {option.criterion: option for option in reversed(options)}
    exits = [o for o in options if o is best[o.criterion] and o.action in ("escalate", "stop")]
    return min(exits, key=lambda option: option.action == "stop", default=None)


def opening(state: CaseState) -> Option | None:
    """The question that tells the variants apart, while it may be asked."""
    unanswerable = any(state.verdict(c.id).state is State.DECLINED for c in state.rubric.conditions)
    if unanswerable or not _may_ask(state, None):
        return None
    return Option(id=_id(state, None, "ask"), action="ask", criterion=None)


def permitted(state: CaseState, criterion: Criterion) -> tuple[Action, ...]:
    """What the rubric permits for the criterion's present state, whatever the budget."""
    if not state.terms.acts:
        return ()
    current = state.verdict(criterion.id).state
    trigger = criterion.actions.get(State.SUFFICIENT, ())[:1] == ("escalate",)
    if trigger and state.verdict(criterion.id).conflict:
        return ("escalate",)  # Some of the evidence says that it is so.
    if current in criterion.actions:
        return criterion.actions[current]
    if current is State.UNASSESSED and State.NOT_OBSERVED in criterion.actions:
        return ("ask",) if "ask" in criterion.actions[State.NOT_OBSERVED] else ()
    is_open = current in (*_OPEN, State.UNASSESSED)
    return ("ask",) if is_open and (criterion.required or state.rubric.ask_optional) else ()


def worth_asking(state: CaseState, criterion: Criterion) -> bool:
    """Whether a question could help, if the budget for questions allowed one."""
    verdict = state.verdict(criterion.id)
    asked = state.questions_about(criterion.id)
    if len(asked) >= state.rubric.budget.per_criterion:
        return False
    if verdict.state is State.UNASSESSED:
        return not asked  # The answer may well be there. The failure to read it is ours.
    if verdict.state is State.WEAK:
        return verdict.conflict or all(question.state is not State.WEAK for question in asked)
    return verdict.state is State.NOT_OBSERVED


def action_of(state: CaseState, option: Option) -> CallTool | SendMessage:
    """The rubric's own tool call or message behind an option."""
    assert option.criterion is not None
    return next(
        action
        for actions in state.criterion(option.criterion).actions.values()
        for action in actions
        if not isinstance(action, str) and action.sha256() == option.digest
    )


def by_priority(state: CaseState) -> list[Criterion]:
    return sorted(state.criteria, key=lambda each: (not each.required, -each.weight))


def _available(state: CaseState, criterion: Criterion) -> Iterator[Action]:
    for action in permitted(state, criterion):
        match action:
            case "ask":
                available = worth_asking(state, criterion) and _may_ask(state, criterion.id)
            case CallTool():
                available = (
                    action.tool in (state.tools or {})
                    and action.sha256() not in state.spent
                    and state.tool_calls < state.rubric.budget.tool_calls
                    and not planning.spent_budget(state)
                )
            case SendMessage():
                available = state.terms.mode == "interview" and action.sha256() not in state.spent
            case _:
                available = True
        if available:
            yield action


def _may_ask(state: CaseState, criterion: str | None) -> bool:
    # A question whose answer we could not afford to assess would only waste someone's time.
    return (
        state.terms.mode == "interview"
        and len(state.questions) < state.rubric.budget.questions
        and len(state.questions_about(criterion)) < state.rubric.budget.per_criterion
        and ask_digest(criterion) not in state.spent
        and not planning.spent_budget(state)
    )


def _option(state: CaseState, criterion: Criterion, action: Action) -> Option:
    if isinstance(action, str):
        return Option(id=_id(state, criterion.id, action), action=action, criterion=criterion.id)
    tool = action.tool if isinstance(action, CallTool) else None
    kind: Literal["tool", "message"] = "tool" if tool else "message"
    return Option(
        id=_id(state, criterion.id, action.sha256()),
        action=kind,
        criterion=criterion.id,
        tool=tool,
        definition=state.tools[tool].fingerprint if tool and state.tools else None,
        digest=action.sha256(),
    )


def _id(state: CaseState, criterion: str | None, action: str) -> str:
    """Opaque, and good for one decision only."""
    seed = f"{state.terms.case}|{state.decisions}|{criterion}|{action}"
    return "o" + hashlib.sha256(seed.encode()).hexdigest()[:10]
