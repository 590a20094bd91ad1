"""Cases at limits and in corners that dice seldom reach. All is fictional."""

from recording import Recording, item, submit

from onrecord.policy.messages import Cancel, Extend, HandBack, Pin, Review, Skip, Submit, TakeOver
from tests.support.cases import rubric

BANDS = {"pass": 0.7, "reject": 0.3}
LOGS = {"tool": "logs"}


def cases():
    for scenario in (_bands, _messages, _reviews, _limits, _endings, _menus, _variants, _skips):
        for number, case in enumerate(scenario(), 1):
            yield f"{scenario.__name__.strip('_').replace('_', ' ')} {number}", case


def _bands():
    weights = {"a": 0.1, "b": 0.2, "c": 0.4, "d": 0.3}
    rules = rubric(*({"id": id, "weight": each} for id, each in weights.items()), decision=BANDS)
    for text in (
        "a: x\nb: x\nc: x",
        "a negative: x\nb negative: x\nc negative: x",
        "a: x\nb negative: x\nc negative: x\nd negative: x",
        "a conflict: x\nb: x\nc: x\nd: x",
    ):
        yield Recording(rules, text, mode="screen")
    yield Recording(rubric("a", "b", "c", decision=BANDS), "a: x", mode="screen")
    yield Recording(rubric("a", "b", "c"), "a: x\nb negative: x\nc negative: x", mode="judge")


def _messages():
    case = Recording(rubric(), submit("Before any question."))
    case.queue(submit("order weak: x"), id="m", digest="one")
    for _ in ("queued", "received"):
        case.queue(submit("order weak: x"), id="m", digest="one")
        case.send(submit("order: y"), id="m", digest="other")
    case.answer("From a transcript.", asked="And then?")
    case.add("Staff only.", internal=True).add("Open to all.")
    case.add("Revised.", supersedes="e4").add("Revised.", supersedes="e5")
    for text in ("item weak: first", "item weak: second", "item weak: third"):
        case.queue(submit(text, supersedes="e2"))
    yield case.run().queue(TakeOver(by="Sam")).send(HandBack(by="Sam"))
    yield Recording(rubric()).answer("order: x").answer("item: x", supersedes="e1", question="q2")


def _reviews():
    def waiting():
        return Recording(rubric(approval={"questions": True, "approvers": ["Robin"]}))

    yes = Review(receipt="d1", approved=True, by="ROBIN")
    yield waiting().sleep(days=1).review()
    yield waiting().queue(Pin(criterion="item", by="Sam")).send(yes).send(yes).send(yes)
    yield waiting().send(Skip()).send(Skip(question="q1"))
    yield waiting().send(Review(receipt="d9", approved=True, by="Robin"))
    yield Recording(rubric(approval={"questions": True})).review(by=" ")

    case = waiting()
    case.after["received"] = lambda case: case.queue(yes)
    yield case.add("New evidence.")

    # A review is admitted in time, and received only after its action has lapsed.
    for moment in ("observed", "receipt"):
        case = waiting().queue(yes)
        late = case.inbox.pop()
        case.after[moment] = lambda case, late=late: case.inbox.append(late)
        yield case.wait(days=1)


def _limits():
    case = Recording(rubric(budget={"time": "3649d"}))
    for duration in ("86401s", "1d", "1s"):
        case.send(Extend(duration=duration, by="Sam"))
    yield case

    def fill(case):
        case.queue(Pin(criterion="item", by="Sam")).queue(Pin(criterion="item", by="Sam"))
        case.queue(Cancel())

    crowd = Submit(items=[item("x")] * 4999)
    yield Recording(rubric(), crowd, after={"received": fill}, views=False)


def _endings():
    stops = {"id": "a", "actions": {"sufficient": ["stop"]}}
    yield Recording(rubric(stops, "b"), "a: x\nb unassessed: x")
    escalates = rubric("a", fallback={"assessment": "escalate"})
    yield Recording(escalates, "a unassessed: x", mode="judge")
    yield Recording(rubric("a"), "a: x", assessor=lambda request: "budget")
    yield Recording(rubric("a", "b"), "a: x", assessor=lambda request: "timeout").wait(days=14)
    fetched = {"id": "a", "actions": {"not_observed": [LOGS]}}
    spent = rubric(fetched, budget={"questions": 0, "tool_calls": 1})
    yield Recording(spent, tool=lambda option: "failed")
    yield Recording(rubric("a", budget={"model_calls": 1}), "a unavailable: x")
    yield Recording(rubric("a", budget={"questions": 1, "per_criterion": 1})).answer("Hello.")
    checked = {"id": "a", "weight": 9, "check": {"pattern": "a: x"}}
    unaffordable = rubric(checked, "b", budget={"tokens": 100}, decision=BANDS)
    yield Recording(unaffordable, "a: x", mode="screen")
    yield Recording(rubric("a", handoff=True)).send(Cancel())
    yield Recording(rubric("a"), "a: x", assessor=lambda request: "budget", mode="judge")


def _menus():
    def doing(id, *actions, **fields):
        return {"id": id, "actions": {"not_observed": list(actions)}, **fields}

    gone = {"tool": "retired"}
    for exits in (("stop", "escalate"), ("escalate", "stop")):
        yield Recording(rubric("a", doing("b", gone, exits[0]), doing("c", gone, exits[1])))
    trigger = {"id": "a", "actions": {"sufficient": ["escalate", "stop"]}}
    yield Recording(rubric(trigger, "b"), "a conflict: x")
    unassessed = rubric(doing("a", gone), doing("b", "ask", required=False))
    yield Recording(unassessed, "a unassessed: x\nb unassessed: x")

    for calls in (2, 3):
        rules = rubric("a", "b", "c", selection={"by": "model"}, budget={"model_calls": calls})
        yield Recording(rules, "a: x")
    fetches = rubric("a", "b", doing("c", LOGS), selection={"by": "model"})
    yield Recording(fetches)

    yield Recording(rubric(doing("a", LOGS)), after={"receipt": lambda case: case.sleep(minutes=5)})
    taken = {"surveyed": lambda case: case.queue(TakeOver(by="Sam"))}
    yield Recording(rubric(doing("a", LOGS)), after=taken).send(HandBack(by="Sam"))


def _variants():
    def criteria(*ids):
        return [{"id": id, "text": f"The {id} is given."} for id in ids]

    variants = [
        {"id": "senior", "when": "Is senior.", "criteria": criteria("job", "team")},
        {"id": "junior", "when": "Is junior.", "criteria": criteria("job", "course")},
    ]
    rules = rubric({"id": "a", "must_have": True}, variants=variants, decision=BANDS)
    for about in ("", "variant.senior: x", "variant.senior: x\nvariant.junior unassessed: x"):
        yield Recording(rules, f"{about}\na negative: x", mode="screen")
    yield Recording(rules).answer("Hello.").answer("Hi.", supersedes="e1")
    yield Recording(rules).add("variant.junior: x")

    for corrected in ("variant.junior: y", "variant.senior: y"):
        case = Recording(rules, "variant.senior: x", "job: x\na unassessed: x")
        case.after["variant"] = lambda case: None
        yield case.add(corrected, supersedes="e1")

    heavy = {"id": "a", "weight": 9}
    rules = rubric(heavy, variants=variants, decision=BANDS, fallback={"assessment": "abstain"})
    case = Recording(rules, "variant.senior: x", "a: x")
    yield case.add("variant.senior unassessed: y", supersedes="e1")


def _skips():
    yield Recording(rubric()).answer("order unavailable: x").send(Skip(question="q1"))
    yield Recording(rubric(), "order conflict: x").send(Skip())
