"""Short ways to build what an assessor is given."""

from onrecord.policy.requests import Passage, Request, Setup
from onrecord.rubrics.schema import Criterion

ORDER = Criterion(id="order", text="The customer says which order is affected.")
IMPACT = Criterion(
    id="impact",
    text="The customer says what the problem cost them.",
    question="What has this cost you?",
    levels={1: "No effect named", 3: "An effect described", 5: "An effect measured"},
)


def passage(text, evidence="e1", kind="document", name="ticket.txt", **fields):
    return Passage(evidence=evidence, kind=kind, name=name, text=text, **fields)


def answer(text, evidence="e2", criterion="order"):
    return passage(text, evidence, "answer", "answer", asked="Which one?", criterion=criterion)


def request(*passages, criteria=(ORDER, IMPACT), setup=None, **fields):
    setup = setup or Setup(model="openai:test", prompt="1")
    return Request(setup=setup, criteria=criteria, passages=passages, **fields)
