"""Fictional nurses with typed values, and keys that need no store."""

import hashlib
import hmac

from onrecord.errors import ErasedError
from onrecord.policy.verdicts import Quote, Value, Verdict
from onrecord.record.cipher import CaseKey
from onrecord.rubrics.schema import Rubric
from tests.support.histories import History

CRITERIA = {
    "years": {"label": "Years on a ward", "value": {"type": "duration", "min": "2y"}},
    "nights": {"value": {"type": "boolean"}},
    "pay": {"value": {"type": "money"}},
    "ward": {"value": {"type": "text"}},
    "days": {"value": {"type": "choices", "options": ["Monday", "Friday"]}, "if": {"nights": True}},
    "calm": {"levels": {1: "Panics", 3: "Copes", 5: "Leads"}},
}


def nursing(*ids, name="nurse", **changed):
    chosen = {id: CRITERIA[id] for id in ids or CRITERIA} | changed
    criteria = [{"id": id, "text": f"The {id} is given.", **more} for id, more in chosen.items()]
    return Rubric.model_validate({"name": name, "criteria": criteria})


def said(value, state="sufficient"):
    quote = Quote(evidence="e1", start=0, end=1, text=f"It is {value}.")
    return Verdict(state=state, quotes=(quote,), value=Value(value=value, quote=quote, by="code"))


def nurse(subject, rubric=None, *, terms=None, **answers):
    """Each answer is a value, or a whole verdict."""
    given = {id: a if isinstance(a, Verdict) else said(a) for id, a in answers.items()}
    return History(rubric or nursing(), subject=subject, evidence=given, **(terms or {}))


class MemoryKeys:
    def __init__(self):
        self.erased, self.fetched = set(), 0

    def check_readable(self, case):
        if case in self.erased:
            raise ErasedError(f"{case} was erased")

    def key(self, case):
        self.fetched += 1
        return CaseKey(case, hashlib.sha256(case.encode()).digest())

    def keyed_digest(self, purpose, data):
        return hmac.digest(purpose.encode(), data, "sha256").hex()
