"""Cases in which dice choose what people send, and when."""

from datetime import UTC, datetime

from onrecord.policy import amendments, messages
from onrecord.policy.verdicts import SCORED
from tests.released.make.dice import Dice
from tests.released.make.recording import Recording, item, submit

STATES = ["", "", "", "", " weak", " negative", " negative", " unavailable", " declined"]
STATES += [" weak", " conflict"]
ACTS = [
    *("answers", "corrects", "corrects", "chats", "other_matter", "defers", "defers"),
    *("asks_meaning", "asks_meaning", "asks_why", "asks_other", "asks_other 1", "asks_other 2"),
    *("frustrated", "frustrated", "withdraws unsure", "withdraws unsure"),
    *("language de", "language de", "language fr", "language sv", "language ja", "language en"),
]
ENDING_ACTS = ["wants_person", "withdraws"]
BARE = ["Yes", "no.", "Ja!", "Red", "rot.", "Red, Stop", "Red\nGreen, dark", "Rot; Grün", "Hm."]
KEYWORDS = ["STOP", "*Person*", "stop.\nIt came after all."]


def play(seed):
    dice = Dice(seed)
    rules = dice.rubric()
    dice.noise, dice.outages = dice.one(0, 0, 0.15, 0.4), dice.one(0, 0, 0, 0.2, 0.6)
    mode = dice.one(*["interview"] * 6, "screen", "judge")
    terms = dice.some(0.1, language=["de", "fr"], room=[60], invited_by_mail=[True])
    if rules.variants and dice.chance(0.1):
        terms["variant"] = dice.choice(rules.variants).id
    case = dice.case = Recording(
        rules,
        dice,
        now=datetime(2030, 3, dice.randint(25, 31), dice.randint(0, 23), tzinfo=UTC),
        case=f"case-{seed}",
        mode=mode,
        rehearsal=mode != "interview" and dice.chance(0.1),
        context={"ticket": "17"},
        **terms,
    )
    people = _People(dice, case)
    people.begin()
    for _ in range(dice.randint(2, 9)):
        if not case.state.closure:
            people.take_a_turn()
    case.wait(days=4000)
    people.amend()
    return case


class _People:
    def __init__(self, dice, case):
        self.dice, self.case, rules = dice, case, case.state.rubric
        self.ids = [each.id for each in (*rules.criteria, *rules.conditions)]
        self.ids += ["v"] if rules.variants else []
        self.chatty, self.meddling = dice.one(0.1, 0.4, 0.8), dice.one(0, 0.2, 0.5)
        case.via = dice.one(None, "page", "mail")

    def begin(self):
        dice, case, mode = self.dice, self.case, self.case.state.terms.mode
        if mode == "judge":
            speakers = dice.choices(["user", "assistant", "assistant", "tool"], k=3)
            chat = "\n".join(f"{each}: Well.\n{self.text()}" for each in speakers)
            case.queue(submit(dice.one(chat, chat, self.text(), "???"), "document"))
        if mode == "screen" or dice.chance(0.25):
            case.queue(submit(self.text(), "document"))
        if mode != "judge" and dice.chance(0.35):
            case.queue(self.anything() if dice.chance(0.3) else submit(self.words(self.ids)))
        case.run()

    def take_a_turn(self):
        dice, case = self.dice, self.case
        for moment in ("snapshot", "assessed", "heard", "picked", "receipt", "dispatched"):
            if dice.chance(self.meddling / 4):
                case.after[moment] = self.interrupt
        pending, question = case.state.pending, case.state.open_question
        case.sleep(seconds=20)
        if dice.chance(0.12):
            case.wait(minutes=dice.one(1, 20, 90, 1500, 4500))
        elif dice.chance(self.meddling) or not pending:
            for _ in range(dice.one(1, 1, 2, 3)):
                case.queue(self.anything(), id=dice.one(*[None] * 20, "again"))
            case.run()
        elif case.state.taken_over_by and dice.chance(0.5):
            case.send(dice.one(messages.HandBack(by="Sam"), messages.RequestPerson()))
        elif not question:
            approved, by = dice.chance(0.8), dice.one("Robin", "Robin", "Sam")
            case.send(messages.Review(receipt=pending.receipt.id, approved=approved, by=by))
        elif case.state.conversation.skipped and dice.chance(0.4):
            case.send(messages.Unskip())
        elif dice.chance(0.12):
            case.send(messages.Skip())
        elif question.options and dice.chance(0.6):
            case.answer(dice.choice(dice.one(question.options, BARE)))
        else:
            about = [question.criterion] if question.criterion and dice.chance(0.7) else self.ids
            case.answer(self.words(about))

    def interrupt(self, case):
        if self.dice.chance(0.3):
            case.sleep(minutes=self.dice.one(5, 6, 40))
        else:
            case.queue(self.anything())

    def text(self, ids=None):
        dice, ids = self.dice, ids or self.ids
        about = dice.sample(ids, min(dice.one(0, 1, 1, 1, 2, 3), len(ids)))
        lines = [f"{id}{dice.choice(STATES)}{dice.one('', '', '@2', '@4')}" for id in about]
        return "\n".join(f"{each}: so I say" for each in lines) or "Nothing much."

    def words(self, ids):
        """What a respondent writes: perhaps an answer, and perhaps something else."""
        dice = self.dice
        if self.case.via == "mail" and dice.chance(0.05):
            return dice.choice(KEYWORDS)
        if not dice.chance(self.chatty):
            return self.text(ids)
        acts = dice.sample(ACTS + ENDING_ACTS * dice.chance(0.4), dice.one(1, 1, 1, 2, 3))
        lines = [f"!{each}: if I may" for each in acts]
        return "\n".join([*lines, *[self.text(ids)] * ("corrects" in acts or dice.chance(0.3))])

    def anything(self):
        dice, state, text = self.dice, self.case.state, self.words(self.ids)
        old = f"e{dice.randint(1, len(state.evidence) + 1)}"
        question = f"q{dice.randint(1, len(state.questions) + 1)}"
        ours = state.questions[-1].text.replace(" ", "\n> ", 1) if state.questions else ""
        variant = dice.one("senior", "junior", "nobody")
        return dice.one(
            submit(text),
            submit(text, question=question),
            submit(dice.choice(BARE), question=question),
            submit(text, supersedes=old),
            submit(dice.choice(BARE), supersedes=old),
            submit(text, unprompted=True),
            submit(text, asked="What happened?"),
            submit(f"{self.text()}\n{text}", context=[(0, 12)]),
            submit(f"{text}\n> {ours}\n> It is on your receipt.\nIt looks like this: A-00"),
            submit(text, "note", internal=dice.chance(0.5)),
            submit(self.text(), "document"),
            submit("", "document", flags=["picture", "unread"]),
            messages.Submit(items=(item(text), item(self.text(), "document"))),
            messages.Skip(question=dice.one(None, question), items=dice.one((), (item(text),))),
            messages.Unskip(question=dice.one(None, question)),
            messages.SetVariant(variant=variant, by="Sam"),
            messages.Correct(**self.correction()),
            messages.Correct(**self.correction()),
            messages.Pin(criterion=dice.choice(self.ids), by="Sam"),
            messages.TakeOver(by=dice.one("Sam", "Robin")),
            messages.TakeOver(by="Sam"),
            messages.HandBack(by="Sam"),
            messages.Extend(duration="1d", by="Sam"),
            dice.one(messages.RequestPerson(), messages.Cancel()),
        )

    def correction(self, ids=None):
        state = self.dice.one("sufficient", "negative", "weak", "not_observed")
        value = self.dice.one(None, "Red") if state in SCORED else None
        criterion = self.dice.choice(ids or self.ids)
        return {
            "criterion": criterion,
            "state": state,
            "value": value,
            "by": "Sam",
            "reason": "So.",
        }

    def amend(self):
        dice, case = self.dice, self.case
        if dice.chance(0.2) and (ids := [each.id for each in case.state.criteria]):
            case.amend(amendments.Corrected, id="c1", **self.correction(ids))
        if case.state.closure.decision == "reject" and dice.chance(0.4):
            if dice.chance(0.5):
                case.amend(amendments.Confirmed, by="Sam")
            else:
                case.amend(amendments.Superseded, case="case-0")
        if case.state.closure.decision and dice.chance(0.1):
            case.amend(amendments.Overridden, decision="hold", by="Sam", reason="A review.")
        if dice.chance(0.05):
            case.amend(amendments.Said, id="s1", by="Sam", text="We have it.")
            case.amend(amendments.WroteLate, id="w1", text="Any news?")
