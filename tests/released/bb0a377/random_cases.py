"""Cases in which dice choose the rubric, the models' replies and what people send."""

from random import Random

from recording import Recording, item, submit

from onrecord.policy import amendments, messages
from onrecord.policy.requests import Pick
from onrecord.policy.verdicts import Citation, Claim, Reply, Usage
from tests.support.cases import claim_from, rubric

STATES = ["", "", "", " weak", " weak", " negative", " unavailable", " declined", " conflict"]
CALLS = [
    {"tool": "logs"},
    {"tool": "lookup", "arguments": {"id": "T-{ticket}", "n": 1}},
    {"tool": "refund", "arguments": {"to": [{"ticket": "{ticket}"}, 2]}},
    {"tool": "retired"},
]
MESSAGES = [{"message": "We are on it."}, {"message": "Sorry for the wait."}]


class Dice(Random):
    def one(self, *choices):
        return self.choice(choices)

    def chance(self, share):
        return self.random() < share

    def some(self, share, **fields):
        """Each field with that chance, and with one of its values."""
        return {name: self.choice(values) for name, values in fields.items() if self.chance(share)}


def play(seed):
    dice = Dice(seed)
    rules, noise = _rubric(dice), dice.one(0, 0.15, 0.5)
    mode = dice.one("interview", "interview", "interview", "interview", "screen", "screen", "judge")
    ids = [each.id for variant in rules.variants for each in (*variant.criteria, variant.condition)]
    ids += [each.id for each in rules.criteria]
    terms = dice.some(0.1, subject=["C-1"], previous=["case-0"])
    if rules.variants and dice.chance(0.15):
        terms["variant"] = dice.choice(rules.variants).id
    evidence = [_text(dice, ids) for _ in range(dice.one(0, 1) + (mode != "interview"))]
    case = Recording(
        rules,
        *evidence,
        assessor=lambda request: _reply(dice, request, noise),
        selector=lambda ballot: _pick(dice, ballot),
        tool=lambda option: dice.one("failed", "stale", *[_text(dice, [option.criterion])] * 2),
        after=_interruption(dice, ids),
        case=f"case-{seed}",
        mode=mode,
        rehearsal=mode != "interview" and dice.chance(0.15),
        context={"ticket": "17"},
        **terms,
    )
    for _ in range(dice.randint(2, 9)):
        if not case.state.closure:
            case.after |= _interruption(dice, ids)
            _turn(dice, case, ids)
    case.wait(days=60)
    _amend(dice, case)
    return case


def _rubric(dice):
    busy = dice.one(0, 0.15, 0.4)
    criteria = [_criterion(dice, id, busy) for id in "abcd"[: dice.randint(1, 4)]]
    fields = dice.some(
        0.2,
        assessment=["isolated"],
        wording=["rubric"],
        ask_optional=[True],
        handoff=[True],
        description=["A fictional rubric."],
        reminders=[{"most": 0}, {"most": 1}, {"every": "10d"}],
        approval=[
            {"questions": True},
            {"questions": True, "approvers": ["Robin", "Sam"]},
            {"approvers": ["Sam"], "expires": "20d"},
        ],
    )
    if dice.chance(0.25):
        names = ["senior", "junior", "other"][: dice.randint(2, 3)]
        fields["variants"] = [
            {"id": id, "when": f"Is {id}.", "criteria": [_criterion(dice, "v", busy)]}
            for id in names
        ]
        fields |= dice.some(0.4, default_variant=names[:1])
    if dice.chance(0.35):
        limits = dice.some(0.4, min_confidence=[0.5], menu_size=[1, 2])
        fields["selection"] = {"by": dice.one("model", "model", "priority"), **limits}
    if dice.chance(0.75):
        fields["decision"] = {"pass": dice.one(0.5, 0.75), "reject": dice.one(0.25, 0.5)}
    budget = dice.some(
        0.2,
        questions=[0, 1, 2],
        per_criterion=[1, 3],
        model_calls=[1, 2, 3, 4, 6],
        tokens=[100, 120, 121, 240, 242, 300, 500],
        tool_calls=[0, 1],
        time=["12h", "3d"],
    )
    fallback = dice.some(
        0.3, assessment=["escalate", "abstain"], selection=["escalate", "stop"], gaps=["escalate"]
    )
    return rubric(*criteria, budget=budget, fallback=fallback, **fields)


def _criterion(dice, id, busy):
    fields = {"id": id, "text": dice.one(f"The {id} is given.", f"Is the {id} given?")}
    fields |= dice.some(0.3, weight=[0.5, 2, 3], question=[None])
    fields |= dice.some(0.15, scored=[False], accept=[["weak"], ["unavailable", "declined"]])
    fields |= dice.one({}, {}, {}, {"required": False}, {"must_have": True})
    if dice.chance(0.3):
        fields |= {"levels": {1: "None", 5: "All"}, **dice.some(0.3, bar=[2, 5])}
    if dice.chance(0.1):
        fields["check"] = {"pattern": rf"(?m)^{id}(@\d)?: .+"}
    fields["actions"] = {}
    for state in ("not_observed", "weak", "unassessed", "sufficient", "negative", "declined"):
        if dice.chance(busy):
            asks = ["ask"] * 4 if state in ("not_observed", "weak", "unassessed") else []
            actions = [*asks, *CALLS, *MESSAGES, "escalate", "stop"]
            chosen = dice.sample(actions, dice.randint(0, 3))
            fields["actions"][state] = [a for n, a in enumerate(chosen) if a not in chosen[:n]]
    return fields


def _text(dice, ids):
    about = dice.sample(ids, dice.randint(0, min(3, len(ids))))
    lines = [f"{id}{dice.choice(STATES)}{dice.one('', '', '@2', '@4')}: so I say" for id in about]
    return "\n".join(lines) or "Nothing much."


def _reply(dice, request, noise):
    usage = Usage(input_tokens=100, cached_tokens=10, output_tokens=20)
    if dice.chance(noise / 2):
        return dice.one("timeout", "throttled", Reply(flaw="truncated", usage=usage))
    claims = []
    for criterion in request.criteria:
        claim = claim_from(criterion, request.passages)
        if dice.chance(noise):
            passage = dice.choice(request.passages)
            claim = Claim(
                criterion=criterion.id,
                state=dice.one("not_observed", "unassessed", "weak", "sufficient", "declined"),
                score=dice.one(None, 2, 5),
                citations=[Citation(evidence=passage.evidence, text=dice.one(passage.text, "No"))],
            )
        drafts = dice.some(0.5, question=[f"More on {criterion.id}?"], missing=["A detail."])
        claims.append(claim.model_copy(update=drafts))
    return Reply(claims=claims, usage=usage)


def _pick(dice, ballot):
    option = dice.choice(ballot.choices).id
    return dice.one(
        *(Pick(option=option, confidence=each) for each in (None, 0, 0.2, 0.5, 1, 1.5, -0.5)),
        Pick(option=option, malformed=True),
        Pick(option="unknown", confidence=0.9),
        Pick(),
        "timeout",
    )


def _interruption(dice, ids):
    def happen(case):
        dice.one(
            lambda: None,
            lambda: case.sleep(minutes=5),
            lambda: case.sleep(minutes=6),
            lambda: case.queue(submit(_text(dice, ids), "note")),
            lambda: case.queue(_message(dice, case, ids)),
        )()

    moments = ("snapshot", "assessed", "ballot", "picked", "receipt", "dispatched")
    return {each: happen for each in moments if dice.chance(0.15)}


def _turn(dice, case, ids):
    pending, question = case.state.pending, case.state.open_question
    if dice.chance(0.1):
        case.wait(days=dice.one(1, 2, 5))
    elif dice.chance(0.35) or not pending:
        for _ in range(dice.one(1, 1, 2, 3)):
            case.queue(_message(dice, case, ids))
        case.run()
    elif question:
        about = [question.criterion] if question.criterion and dice.chance(0.7) else ids
        case.sleep(hours=1).answer(_text(dice, about * 2))
    else:
        case.sleep(hours=1).review(dice.chance(0.7), dice.one("Robin", " robin ", "Sam"))


def _message(dice, case, ids):
    state, text = case.state, _text(dice, ids)
    old = f"e{dice.randint(1, len(state.evidence) + 1)}"
    question = f"q{dice.randint(1, len(state.questions) + 1)}"
    receipt = f"d{state.decisions - dice.one(0, 0, 0, 1)}"
    return dice.one(
        submit(text),
        submit(text, question=question),
        submit(text, supersedes=old),
        submit(text, supersedes=old),
        submit(text, "note", supersedes=old),
        submit(text, "note", internal=True),
        messages.Submit(items=(item(text, "answer"), item(text, "document", flags=["redacted"]))),
        messages.Skip(),
        messages.Skip(),
        messages.Skip(question=question),
        messages.Review(receipt=receipt, approved=True, by=dice.one("Robin", " ")),
        messages.Pin(criterion=dice.choice(ids), by="Sam"),
        messages.Pin(criterion=dice.choice(ids), by="Sam"),
        messages.TakeOver(by="Sam"),
        messages.HandBack(by="Sam"),
        messages.Extend(duration="1d", by="Sam"),
        dice.one(messages.RequestPerson(), messages.Cancel()),
    )


def _amend(dice, case):
    if case.state.closure.decision == "reject" and dice.chance(0.4):
        case.amend(amendments.Confirmed, by="Robin")
    if case.state.closure.decision and dice.chance(0.1):
        for decision in ("hold", "reject", "pass"):
            case.amend(amendments.Overridden, decision=decision, by="Sam", reason="A review.")
    if dice.chance(0.05):
        for held in (True, False, True):
            case.amend(amendments.Held, held=held, by="Sam")
