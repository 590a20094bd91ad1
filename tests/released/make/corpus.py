"""Picks, from many random cases, a few that between them take every path that any of them took."""

import json
import lzma
import sys
from contextlib import contextmanager
from pathlib import Path

from onrecord.assessors.rendering import render
from onrecord.lookback.replay import rederive
from onrecord.policy import versions
from tests.released.make import edge_cases, random_cases
from tests.released.make.recording import as_json

SEEDS = 1500
_RULES = str(Path(versions.__file__).with_name(f"v{versions.LATEST.version}"))


@contextmanager
def jumps():
    """Each move from one line of the policy to the next, with what its functions answered."""
    taken = set()

    def enter(frame, *_):
        code, last = frame.f_code, frame.f_lineno
        if not code.co_filename.startswith(_RULES):
            return None

        def follow(frame, event, value):
            nonlocal last
            if event == "line":
                taken.add((code, last, last := frame.f_lineno))
            else:
                taken.add((code, frame.f_lasti, value is True, not value))
            return follow

        return follow

    sys.settrace(enter)
    try:
        yield taken
    finally:
        sys.settrace(None)


def features(case):
    """What the jumps miss: the parts of one line, and the rules that are as in policy 1."""
    found = {(s["sent"]["body"]["type"], s["fate"]) for s in case.steps if "sent" in s}
    found |= {s["amendment"]["type"] for s in case.steps if "amendment" in s}
    found |= {*case.record.results.values(), *map(_shape, case.requests)}
    for moment in list(case.record.moments())[1:]:
        event, state = moment.event, moment.before
        talk = state.conversation
        mood = (bool(talk.aside), talk.confirming, bool(state.taken_over_by), bool(state.outage))
        cues = [each.kind for each in event.say.cues] if getattr(event, "say", None) else []
        found |= {(event.type, each, talk.by_mail) for each in cues}
        found |= {(event.type, each.kind) for each in getattr(event, "raised", ())}
        match event.type:
            case "received":
                found.add((event.message.body.type, *mood))
            case "heard":
                found |= {(each.kind, event.answered, mood[1]) for each in talk.acts or ()}
            case "assessed":
                for id, new in event.verdicts.items():
                    spec = state.criterion(id).value
                    found.add((state.verdict(id).state, new.state, state.plan.second_look))
                    found.add(new.value and (spec, str(new.value.value)))
            case "receipt":
                receipt, closure = event.receipt, event.receipt.closure
                found.add((receipt.selector, receipt.validation, receipt.fallback, len(event.also)))
                found.add(closure and (closure.outcome, closure.reason))
                found.add(closure and (closure.outcome, closure.decision, state.terms.mode))
    return found


def _shape(request):
    """The things about a request that the layout of its prompt depends on."""
    has_values = any(each.value for each in request.criteria)
    is_cut = any(not each.whole or each.context for each in request.passages)
    parts = (request.second_look, request.flaws, request.faq, request.today, has_values, is_cut)
    return request.purpose, len(request.criteria) == 1, *map(bool, parts)


def varied():
    unseen, sizes = {}, {}
    for seed in range(SEEDS):
        with jumps() as taken:
            case = random_cases.play(seed)
        unseen[seed], sizes[seed] = taken | features(case), len(case.steps)
    while any(unseen.values()):
        best = max(unseen, key=lambda seed: len(unseen[seed]) / sizes[seed])
        unseen = {seed: found - unseen[best] for seed, found in unseen.items() if found}
        yield f"seed {best}", random_cases.play(best)


def write(folder):
    requests = {}
    with lzma.open(folder / "logs.jsonl.xz", "xt", encoding="utf-8") as file:
        for name, case in (*edge_cases.cases(), *varied()):
            assert rederive(case.record).ok, (name, rederive(case.record).mismatches)
            log = {"name": name, "steps": case.steps, "results": case.record.results}
            print(json.dumps(log, ensure_ascii=False), file=file)
            requests = {_shape(each): each for each in case.requests} | requests
    with lzma.open(folder / "prompts.jsonl.xz", "xt", encoding="utf-8") as file:
        for request in requests.values():
            prompt = render(request)
            words = {"system": prompt.system, "user": prompt.user, "schema": prompt.output_schema}
            print(json.dumps({"request": as_json(request), **words}, ensure_ascii=False), file=file)
