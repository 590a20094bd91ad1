"""People's corrections as a labelled set, in the format that `onrecord eval` reads."""

import json
import os
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from pydantic import JsonValue

from onrecord.cases.case_record import CaseRecord
from onrecord.errors import InputError
from onrecord.frozen import Frozen
from onrecord.judging import feedback
from onrecord.policy.amendments import Rated
from onrecord.policy.evidence import Item
from onrecord.policy.verdicts import SCORED
from onrecord.rubrics.schema import Criterion, State

_Object = dict[str, JsonValue]

_SOURCE = """\
# Feedback on {rubric}

Exported by onrecord on {at:%Y-%m-%d}: {labels} labels on {cases} cases. A label whose `source` is
`corrected` is the answer that someone gave in place of a verdict. One that is `confirmed` is a
verdict that someone marked fair. People choose what to rate, so this is not a random sample.

`cases.jsonl` holds the cases' evidence in the clear. Erasing a case does not reach this copy:
delete the lines whose `group` is its id.
"""


class LabelledSet(Frozen):
    cases: tuple[str, ...]
    labels: int
    files: dict[str, str]
    """By name."""

    def write(self, folder: str | os.PathLike[str]) -> None:
        path = check_folder(folder)
        try:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            for name, text in self.files.items():
                with (path / name).open("x", encoding="utf-8", newline="\n") as file:
                    file.write(text)
        except OSError as error:
            raise InputError(f"{path} cannot be written ({error.strerror})") from None


def check_folder(folder: str | os.PathLike[str]) -> Path:
    path = Path(folder)
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} exists and is not an empty folder; name a new one")
    return path


def labelled_set(records: Sequence[CaseRecord], *, fair: bool, at: datetime) -> LabelledSet | None:
    """`None` if no rating gives a label. With `fair`, verdicts marked fair are labels too."""
    labelled = [(record, found) for record in records if (found := _labels(record, fair))]
    if not labelled:
        return None
    # The newest wording is shared. A case that was judged by another carries its own.
    shared = {c.id: c for record, _ in labelled for c in record.state.criteria}
    rows = [row for record, labels in labelled for row in _rows(record, labels, shared)]
    count = sum(len(labels) for _, labels in labelled)
    name = records[0].state.rubric.name
    return LabelledSet(
        cases=tuple(record.case for record, _ in labelled),
        labels=count,
        files={
            "criteria.json": _json([_entry(each) for each in shared.values()], indent=1),
            "cases.jsonl": "".join(map(_json, rows)),
            "SOURCE.md": _SOURCE.format(rubric=name, at=at, labels=count, cases=len(labelled)),
        },
    )


def _labels(record: CaseRecord, fair: bool) -> dict[str, _Object]:
    """The latest answer wins. A correction outranks a "fair", and so does a bare "unfair"."""
    state, known = record.state, len(record.state.evidence)
    # A rating that is older than some of the evidence was about another verdict.
    since = next((m.event.at for m in record.moments() if len(m.after.evidence) == known), state.at)
    ratings = [each for each in feedback.standing(record.amendments) if each.at >= since]
    labels: dict[str, _Object] = {}
    for criterion in state.criteria if known else ():
        own = [each for each in ratings if each.criterion == criterion.id]
        answers = [each for each in own if (each.state, each.score) != (None, None)]
        verdict = state.verdict(criterion.id)
        if answers:
            labels[criterion.id] = _corrected(criterion, answers[-1])
        elif fair and own and all(e.fair for e in own) and verdict.state is not State.UNASSESSED:
            labels[criterion.id] = _label(verdict.state, verdict.score, "confirmed")
    return labels


def _corrected(criterion: Criterion, rating: Rated) -> _Object:
    state = rating.state or feedback.state_at(criterion, rating.score or 0)
    return _label(state, rating.score, "corrected") | {"reason": rating.reason}


def _label(state: State, score: float | None, source: str) -> _Object:
    if score is None or state not in SCORED:
        return {"state": state.value, "source": source}
    return {"state": state.value, "score": score, "source": source}


def _rows(
    record: CaseRecord, labels: dict[str, _Object], shared: dict[str, Criterion]
) -> Iterator[_Object]:
    state = record.state
    items = (record.item(each.id) for each in state.evidence if not each.superseded_by)
    evidence: JsonValue = [{"name": _name(item), "text": item.content.text} for item in items]
    # An eval takes scores with no states to rate the evidence itself, as a judge does.
    rated = {
        id: {key: value for key, value in label.items() if key != "state"}
        for id, label in labels.items()
        if state.terms.mode == "judge" and "score" in label
    }
    others = {id: label for id, label in labels.items() if id not in rated}
    for number, part in enumerate(filter(None, (rated, others))):
        criteria = [each for each in state.criteria if each.id in part]
        yield {
            "id": record.case + ("/states" if number else ""),
            "group": record.case,
            "rule": state.rubric.description,
            "criteria": [c.id if c == shared[c.id] else _entry(c) for c in criteria],
            "evidence": evidence,
            "labels": dict(part),
        }


def _name(item: Item) -> str:
    asked = item.submission.asked
    return f"answer to: {asked}" if asked else item.submission.name


def _entry(criterion: Criterion) -> JsonValue:
    kept = {"id", "text", "question", "weight", "bar", "check"}
    entry: _Object = criterion.model_dump(mode="json", include=kept, exclude_defaults=True)
    if criterion.levels:
        entry["anchors"] = [{"score": n, "text": t} for n, t in sorted(criterion.levels.items())]
    return entry


def _json(value: JsonValue, indent: int | None = None) -> str:
    return json.dumps(value, indent=indent) + "\n"
