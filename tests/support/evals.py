"""Small labelled sets in the language that `ScriptedAssessor` reads, and a way to measure them."""

import json

from onrecord.evals.bench import Bench
from onrecord.evals.calls import Calls
from onrecord.evals.datasets import load_dataset
from onrecord.evals.evaluation import Options, measure
from onrecord.evals.spending import Cap, Purse
from onrecord.policy.verdicts import Citation, Claim, Reply
from tests.support.cases import ScriptedAssessor

IDS = ("order", "item", "reason")
CRITERIA = [{"id": id, "text": f"The {id} is given.", "question": f"{id}?"} for id in IDS]


def case(id, *given, **fields):
    """A case whose evidence gives these criteria. The respondent knows the others."""
    text, labels, hidden = f"Hello from {sum(map(ord, str(id)))}.", {}, {}
    for criterion in IDS:
        line = f"{criterion}: known"
        if criterion in given:
            text += f"\n{line}"
            labels[criterion] = {"state": "sufficient", "spans": [[text.index(line), len(text)]]}
        else:
            labels[criterion], hidden[criterion] = {"state": "not_observed"}, {"answer": line}
    evidence = [{"name": "ticket", "text": text}]
    return {"id": id, "evidence": evidence, "labels": labels, "hidden": hidden, **fields}


def twelve():
    """Order is given in 9 of them, item in 4 and reason in 2, which leaves 21 gaps."""
    rules = {"order": lambda n: n % 4, "item": lambda n: n % 3 == 0, "reason": lambda n: n % 6 == 1}
    return [case(chr(97 + n), *(id for id in IDS if rules[id](n))) for n in range(12)]


def write_set(folder, cases, criteria=CRITERIA):
    folder.mkdir(exist_ok=True)
    (folder / "criteria.json").write_text(json.dumps(criteria))
    (folder / "cases.jsonl").write_text("".join(json.dumps(each) + "\n" for each in cases))
    return folder


def dataset(folder, cases, criteria=CRITERIA):
    return load_dataset(write_set(folder, cases, criteria))


class Always(ScriptedAssessor):
    """Gives each criterion `state`, or `state(criterion, request)`, quoting the evidence."""

    def __init__(self, state, quote=None):
        super().__init__()
        self._state, self._quote = state, quote

    async def assess(self, request):
        cited = Citation(evidence="e1", text=self._quote or request.passages[0].text)
        state = self._state if callable(self._state) else lambda *_: self._state
        return Reply(
            claims=tuple(
                Claim(criterion=each.id, state=state(each, request), citations=(cited,))
                for each in request.criteria
            )
        )


async def report_on(labelled, assessor=None, *, cache=None, price=None, concurrency=1, **options):
    assessor = assessor or ScriptedAssessor()
    calls = Calls(Purse(options.get("cap", Cap()), price), {} if cache is None else cache)
    return await measure(
        labelled, Bench(lambda _: assessor, calls, concurrency), Options(**options)
    )
