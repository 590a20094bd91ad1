"""Dice that choose rubrics, and that play the models and the tools."""

from datetime import date, timedelta
from random import Random

from onrecord.policy.requests import Pick
from onrecord.policy.verdicts import Citation, Claim, Reading, Reply, Usage
from tests.support.cases import acts_from, claim_from, rubric

CALLS = [
    {"tool": "logs"},
    {"tool": "lookup", "arguments": {"id": "T-{ticket}", "n": 1, "of": ["{a}", "is {a}, {b}"]}},
    {"tool": "lookup", "arguments": {"of": "its {a}"}},
    {"tool": "refund", "arguments": {"to": [{"ticket": "{ticket}"}, 2]}},
    {"tool": "retired"},
]
OPTIONS = ["Red", "Green, dark", "Stop"]
VALUES = [
    ({"type": "text"}, ["so I say"]),
    ({"type": "text", "pattern": r"so \w+"}, ["so I"]),
    ({"type": "integer", "min": "2", "max": "5"}, [1, 2, 5, 6]),
    ({"type": "number", "min": "1.5"}, [1.25, 1.5]),
    ({"type": "money", "max": "50"}, [{"amount": n, "currency": None} for n in (50, 51)]),
    ({"type": "money", "currency": "GBP"}, [{"amount": 9.5, "currency": "GBP"}]),
    ({"type": "date", "min": "2030-03-01"}, ["2030-02-28", "2030-03-01"]),
    ({"type": "date", "max": "today + 4 weeks"}, ["2030-03-24", "2030-03-25", "2030-04-23"]),
    ({"type": "date", "max": "today - 18 years"}, ["2012-03-25", "2012-03-26"]),
    ({"type": "date", "min": "today", "max": "today + 1mo"}, ["2030-03-24", "2030-04-25"]),
    ({"type": "time", "max": "17:00"}, ["17:00", "17:01"]),
    ({"type": "duration", "min": "1y"}, ["P11M", "P1Y"]),
    ({"type": "email"}, ["robin@example.org"]),
    ({"type": "phone"}, ["+442079460123"]),
    ({"type": "url"}, ["https://example.org/"]),
    *[({"type": "boolean", **rest}, [True, False]) for rest in ({}, {"is": True}, {"is": False})],
    ({"type": "choice", "options": OPTIONS}, OPTIONS),
    ({"type": "choice", "options": OPTIONS, "one_of": ["Red"]}, OPTIONS),
    ({"type": "choices", "options": OPTIONS}, [OPTIONS[:2]]),
    ({"type": "choices", "options": OPTIONS, "one_of": ["Red"]}, [OPTIONS[:2], OPTIONS[1:]]),
]
"""Each kind of value, with readings on both sides of its limits."""
FAQ = [{"question": f"When do you {verb}?", "answer": "At nine."} for verb in ("open", "close")]
HOURS = [
    {"zone": "Europe/London"},
    {"zone": "America/New_York", "open": "Mon-Sat 22:00-06:00", "holidays": ["2030-03-29"]},
    {"zone": "Europe/Berlin", "open": "Sun 02:30-04:00, Wed 09:00-12:00", "holidays": "DE"},
]


class Dice(Random):
    noise = outages = 0
    """How often the assessor errs, and how often it is down."""
    case = None

    def one(self, *choices):
        return self.choice(choices)

    def chance(self, share):
        return self.random() < share

    def some(self, share, **fields):
        """Each field with that chance, and with one of its values."""
        return {name: self.choice(values) for name, values in fields.items() if self.chance(share)}

    def rubric(self):
        busy, criteria = self.one(0, 0, 0, 0.15, 0.3), []
        for id in "abcde"[: self.randint(1, 5)]:
            criteria.append(self._criterion(id, busy, criteria))
        fields = self._wording(criteria) | self._conduct()
        if self.chance(0.3):
            names = ["senior", "junior", "other"][: self.randint(2, 3)]
            fields["variants"] = [
                {"id": id, "when": f"Is {id}.", "criteria": [self._criterion("v", busy, [])]}
                for id in names
            ]
            fields |= self.some(0.4, default_variant=names[:1])
        return rubric(*criteria, **fields)

    def _wording(self, criteria):
        fields = {"faq": FAQ} if self.chance(0.7) else {}
        fields |= self.some(
            0.25,
            greeting=["Hello from the shop."],
            closing=["Goodbye.", {"complete": "All done.", "escalated": "Someone will write."}],
            show_criteria=[True],
            description=["A fictional rubric."],
            **{"from": ["Example Shop"]},
        )
        if self.chance(0.4):
            words = {each["id"]: self._translation(each) for each in criteria}
            translation = {"criteria": words} | self.some(
                0.5, greeting=["Hallo."], opening_question=["Wer sind Sie?"], closing=["Tschüss."]
            )
            fields["translations"] = {self.one("de", "de", "sv"): translation}
        return fields

    def _translation(self, criterion):
        id = criterion["id"]
        words = self.some(0.6, question=[f"Und {id}?"], label=[f"das {id}"], why=["Darum."])
        if "options" in criterion.get("value", {}):
            words["options"] = ["Rot", "Grün", "Red"]
        return words

    def _conduct(self):
        fields = self.some(
            0.15,
            assessment=["isolated"],
            wording=["rubric"],
            ask_optional=[True],
            handoff=[True],
            hours=HOURS,
            reminders=[{"most": 0}, {"most": 1}, {"every": "10d"}],
            approval=[{"questions": True}, {"approvers": ["Sam"], "expires": "20d"}],
            selection=[{"by": "model"}, {"by": "model", "min_confidence": 0.5, "menu_size": 2}],
        )
        if self.chance(0.6):
            fields["decision"] = {"pass": self.one(0.5, 0.75), "reject": self.one(0.25, 0.5)}
        fields["budget"] = self.some(
            0.12,
            questions=[0, 1, 2, 3],
            per_criterion=[1, 3, 3],
            replies=[1, 2],
            model_calls=[1, 2, 4, 6],
            tokens=[100, 240, 500],
            tool_calls=[0, 1],
            time=["30m", "12h", "3d"],
        )
        fields["fallback"] = self.some(
            0.25,
            assessment=["escalate", "abstain"],
            selection=["escalate", "stop"],
            gaps=["escalate"],
            patience=["30s", "10m"],
        )
        return fields

    def _criterion(self, id, busy, earlier):
        text = self.one(f"The {id} is given in full.", f"The {id} is given.", f"Is the {id} given?")
        fields = {"id": id, "text": text, "actions": {}}
        fields |= self.some(
            0.3,
            weight=[0.5, 2, 3],
            question=[None, None, f"What is your {id}?", "And this?"],
            label=[f"your {id}"],
            help=["It is on your receipt."],
            why=["So that we can find it."],
            example=["A-00"],
        )
        fields |= self.some(0.1, scored=[False], accept=[["weak"], ["unavailable", "declined"]])
        fields |= self.one({}, {}, {}, {"required": False}, {"must_have": True})
        if self.chance(0.3):
            levels = {1: "None", 5: "All of it, with figures"}
            fields |= {"levels": levels, **self.some(0.3, bar=[2, 5])}
        if self.chance(0.12):
            fields["check"] = {"pattern": rf"(?m)\b{id}(@\d)?: .+(\n.+)?"}
        elif self.chance(0.5):
            fields["value"] = self.choice(self.one(VALUES, VALUES[-7:]))[0]
        if earlier and self.chance(0.2):
            other = self.choice(earlier)
            wanted = {"boolean": ["yes", "false"], "choice": ["red"], "choices": ["Red"]}
            kind = other.get("value", {}).get("type")
            fields["if"] = {other["id"]: self.choice(wanted.get(kind, ["sufficient", "negative"]))}
        for state in ("not_observed", "weak", "unassessed", "sufficient", "negative", "declined"):
            if self.chance(busy):
                asks = ["ask"] * 4 if state in ("not_observed", "weak", "unassessed") else []
                actions = [*asks, *CALLS, {"message": "We are on it."}, "escalate", "stop"]
                chosen = self.sample(actions, self.randint(0, 3))
                fields["actions"][state] = [a for n, a in enumerate(chosen) if a not in chosen[:n]]
        return fields

    def reply(self, request):
        usage = Usage(input_tokens=100, cached_tokens=10, output_tokens=20)
        if self.chance(self.outages):
            return self.one("timeout", "timeout", "throttled", "auth")
        if self.chance(self.noise / 3):
            return Reply(flaw=self.one("truncated", "malformed", "refused"), usage=usage)
        claims = [self._claim(each, request) for each in request.criteria]
        if self.chance(0.5):
            fresh = set(request.fresh)
            claims = [
                each
                for each in claims
                if each.criterion not in request.standing
                or fresh & {citation.evidence for citation in each.citations}
            ]
        drafts = {
            each.id: self.one(f"Could you say more of {each.id}?", f"{each.text} Is it?", "Well?")
            for each in request.criteria
            if self.chance(0.25)
        }
        acts = [self._act(each) for each in acts_from(request)]
        return Reply(claims=claims, acts=acts, drafts=drafts, usage=usage)

    def _claim(self, criterion, request):
        claim = claim_from(criterion, request.passages)
        if self.chance(self.noise) or (request.second_look and self.chance(0.3)):
            passage = self.choice(request.passages)
            words = self.one(passage.text, passage.text[-12:], "so I say", "No")
            claim = Claim(
                criterion=criterion.id,
                state=self.one("not_observed", "unassessed", "weak", "sufficient", "negative"),
                score=self.one(None, 2, 5),
                citations=[Citation(evidence=passage.evidence, text=words)],
            )
        more = self.some(0.2, question=[f"More on {criterion.id}?"], missing=["A detail."])
        if criterion.value and claim.citations and self.chance(0.8):
            spec = criterion.value.model_dump(mode="json", by_alias=True, exclude_defaults=True)
            value = self.choice(next(found for given, found in VALUES if given == spec))
            citation = claim.citations[0]
            words = self.one(citation.text, citation.text[-8:], citation.text[-8:], "nowhere")
            citation = Citation(evidence=citation.evidence, text=words)
            by, day = (
                self.one("code", "model"),
                date(2030, 3, 25) if spec["type"] == "date" else None,
            )
            more["reading"] = Reading(value=value, citation=citation, by=by, written_on=day)
        return claim.model_copy(update=more)

    def _act(self, act):
        days = self.one(-1, 0.3, 3, 90)
        changes = {"until": self.case.now + timedelta(days=days)} if self.chance(0.7) else {}
        if self.chance(self.noise):
            slip = Citation(evidence=self.one(act.citation.evidence, "e99"), text="Not there")
            changes |= self.some(0.4, citation=[slip], kind=["sings", f" {act.kind.upper()}"])
            changes |= self.some(0.3, language=["DE-at", "German", None])
        return act.model_copy(update=changes)

    def pick(self, ballot):
        option = self.choice(ballot.choices).id
        return self.one(
            *(Pick(option=option, confidence=each) for each in (None, 0.2, 0.5, 1, 1.5)),
            Pick(option=option, malformed=True),
            Pick(option="unknown", confidence=0.9),
            Pick(),
            "timeout",
        )

    def result(self, option):
        return self.one("failed", "stale", *[f"{option.criterion}: from the tool"] * 2)
