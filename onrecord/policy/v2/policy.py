"""Policy 2, put together."""

from dataclasses import replace

from onrecord.policy.v1.policy import POLICY as POLICY_1
from onrecord.policy.v2 import (
    admission,
    approvals,
    arguments,
    notices,
    questions,
    requesting,
    second_look,
    transitions,
    validation,
    values,
)
from onrecord.policy.v2.decide import decide

POLICY = replace(
    POLICY_1,
    version=2,
    prompt=2,
    begin=transitions.begin,
    apply=transitions.apply,
    decide=decide,
    notices_for=notices.notices_for,
    admit=admission.admit,
    approval_expiry=approvals.expiry,
    model_request=requesting.model_request,
    check_request=requesting.check_request,
    accept=validation.accept,
    check=validation.check,
    arguments=arguments.for_call,
    context_needed=arguments.context_needed,
    is_within_limits=values.is_within_limits,
    own_question=questions.own_question,
    is_for_a_person=second_look.is_for_a_person,
    inapplicable=values.inapplicable,
    unchecked=second_look.unchecked,
)
