"""Policy 1, put together."""

from onrecord.policy.rules import Policy
from onrecord.policy.v1 import (
    admission,
    arguments,
    checks,
    closing,
    defaults,
    facts,
    menu,
    notices,
    requesting,
    scoring,
    transitions,
    validation,
)
from onrecord.policy.v1.decide import decide

POLICY = Policy(
    version=1,
    longest_life=admission.MAX_LIFE,
    begin=transitions.begin,
    apply=transitions.apply,
    decide=decide,
    notices_for=notices.notices_for,
    is_repeat=admission.is_repeat,
    admit=admission.admit,
    may_approve=admission.may_approve,
    model_request=requesting.model_request,
    check_request=requesting.check_request,
    validate=validation.validate,
    check=checks.check,
    bar=defaults.bar,
    own_question=defaults.question,
    share=scoring.share,
    score=scoring.score,
    gaps=scoring.gaps,
    screen=scoring.screen,
    is_for_a_person=closing.is_for_a_person,
    action_of=menu.action_of,
    arguments=arguments.for_call,
    context_needed=arguments.context_needed,
    progress=facts.progress,
    is_stalled=facts.is_stalled,
)
