"""Cases that dice seldom or never come up with."""

from datetime import date

from onrecord.policy import messages
from onrecord.policy.verdicts import ActClaim, Citation, Claim, Reading, Reply
from tests.released.make.dice import FAQ, Dice
from tests.released.make.recording import Recording, item
from tests.support.cases import rubric


def start(*criteria, **fields):
    dice = Dice(0)
    dice.case = Recording(rubric(*criteria, **fields), dice)
    return dice.case.run()


def cases():
    tool = {"id": "a", "actions": {"not_observed": [{"tool": "logs"}]}}
    yield "no tool call left", start(tool, budget={"tool_calls": 0})

    case = start("a").sleep(days=14)
    yield "late", case.queue(messages.Skip()).send(messages.Cancel())

    for hours in (40, 80):
        case = start("a", approval={"questions": True}, hours={"zone": "UTC"}).sleep(hours=hours)
        review = messages.Review(receipt="d1", approved=True, by="Sam")
        yield f"approved after {hours} hours", case.send(review).wait(days=1)

    case = start("a", "b").send(messages.TakeOver(by="Sam"))
    case.send(messages.Submit(items=(item("a: a file", "document"), item("b: a line"))))
    yield "a document during a take-over", case.send(messages.HandBack(by="Sam"))

    text = "Has at least 2.5 years and 30k of ISO 9001 work at level B2."
    yield "figures", start({"id": "has_at_least_2_5", "text": text, "question": None})

    case = start({"id": "a", "value": {"type": "boolean"}})
    case.world.reply = lambda request: "timeout"
    case.answer("Hm.")
    del case.world.reply
    yield "a pick during an outage", case.answer("Yes").wait(hours=1)

    case, words = start("a", faq=FAQ), Citation(evidence="e1", text="Is anyone there?")
    acts = [ActClaim(kind=each, citation=words, faq=1) for each in ("frustrated", "asks_other")]
    case.world.reply = lambda request: Reply(acts=acts)
    yield "a complaint that the rubric answers", case.answer(words.text)

    for day in ("2029-12-30", "2029-12-31"):
        case = start({"id": "a", "value": {"type": "date", "max": "today + 4 weeks"}})
        words = Citation(evidence="e1", text=day)
        reading = Reading(value=day, citation=words, by="code", written_on=date(2030, 1, 1))
        claim = Claim(criterion="a", state="sufficient", citations=[words], reading=reading)
        case.world.reply = lambda request, claim=claim: Reply(claims=[claim])
        yield f"{day}, which has passed", case.answer(day)
