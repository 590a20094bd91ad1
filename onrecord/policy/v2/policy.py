"""Policy 2, put together."""

from dataclasses import replace

from onrecord.policy.v1.policy import POLICY as POLICY_1
from onrecord.policy.v2 import (
    admission,
    notices,
    questions,
    requesting,
    second_look,
    transitions,
    validation,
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
    model_request=requesting.model_request,
    accept=validation.accept,
    check=validation.check,
    own_question=questions.own_question,
    is_for_a_person=second_look.is_for_a_person,
)
