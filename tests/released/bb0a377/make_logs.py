"""Writes event logs with the first release's own policy. The same file comes out every time.

python -m tests.released.first_release make_logs.py FILE
"""

import json
import lzma
import sys
from itertools import pairwise

import edge_cases
import random_cases
import reading_cases

from onrecord.lookback.replay import rederive

SEEDS = 1200


def features(case):
    """What happened in a case, coarsely enough that a hundred cases can show all of it."""
    found = {("fate", s["sent"]["body"]["type"], s["fate"]) for s in case.steps if "sent" in s}
    found |= {("amended", s["amendment"]["type"]) for s in case.steps if "amendment" in s}
    moments = list(case.record.moments())
    for earlier, moment in pairwise(moments):
        event, state = moment.event, moment.before
        stage = state.pending and state.pending.stage
        found.add((earlier.event.type, event.type))
        match event.type:
            case "received":
                found.add((event.message.body.type, stage, bool(state.taken_over_by)))
            case "snapshot":
                plan = event.snapshot.plan
                found.add((plan.attempts, bool(plan.flaws), state.assessed < len(state.evidence)))
            case "assessed":
                for id, new in event.verdicts.items():
                    old = state.verdict(id)
                    found.add((old.state, old.conflict, new.state, new.conflict))
            case "variant":
                found.add((event.basis, state.variant in (None, event.variant), bool(state.unread)))
            case "observed":
                receipt = state.pending.receipt
                found.add((event.result, receipt.option.action, receipt.validation == "stale"))
            case "receipt":
                found |= _of_decision(event, state)
    return found


def _of_decision(event, state):
    receipt, question = event.receipt, event.question
    found = {
        (receipt.selector, receipt.validation, receipt.fallback),
        (receipt.selector, receipt.option and receipt.option.action, bool(state.pinned)),
        ("confidence", receipt.confidence, receipt.validation),
    }
    if question:
        found.add((question.state, question.drafted, state.has_internal_evidence))
    if closure := receipt.closure:
        doubts = bool(state.unread), state.variant_is_a_guess, state.choosing_variant
        found.add((closure.outcome, closure.reason, state.terms.mode, state.terms.rehearsal))
        found.add((closure.outcome, closure.decision, *doubts))
    return found


def varied():
    """Of many random cases, a few short ones that between them have every feature."""
    cases = {seed: random_cases.play(seed) for seed in range(SEEDS)}
    unseen = {seed: features(case) for seed, case in cases.items()}
    while any(unseen.values()):
        best = max(unseen, key=lambda seed: len(unseen[seed]) / len(cases[seed].steps))
        unseen = {seed: found - unseen[best] for seed, found in unseen.items()}
        yield f"seed {best}", cases[best]


if __name__ == "__main__":
    with lzma.open(sys.argv[1], "xt", encoding="utf-8") as file:
        for name, case in (*varied(), *reading_cases.cases(), *edge_cases.cases()):
            assert rederive(case.record).ok, (name, rederive(case.record).mismatches)
            log = {"name": name, "steps": case.steps, "results": case.record.results}
            print(json.dumps(log, ensure_ascii=False), file=file)
