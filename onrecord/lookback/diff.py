"""What a snapshot held, against what its sources and its case hold now."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Literal

from onrecord.cases.case_record import CaseRecord
from onrecord.cases.findings import outermost
from onrecord.frozen import Frozen
from onrecord.lookback.hunks import Edits, Fate, Hunk
from onrecord.lookback.seeing import Assessment
from onrecord.policy.evidence import Content, Evidence, Item, Source
from onrecord.policy.verdicts import Quote
from onrecord.rubrics.schema import State

Absence = Literal["gone", "unreadable", "not_compared"]


class Absent(Frozen):
    """Why an item's source gave nothing to compare with."""

    status: Absence
    note: str


class Compared(Frozen):
    evidence: str
    name: str
    internal: bool
    source: Source | None
    status: Literal["unchanged", "changed"] | Absence
    note: str | None = None
    hunks: tuple[Hunk, ...] = ()


class Affected(Frozen):
    """A verdict that rested on a quote which no longer stands as it did."""

    criterion: str
    state: State
    quote: Quote
    fate: Fate | Literal["superseded"]
    """`context_changed`: the words are still there, and the line that held them is not."""
    now: str | None = None
    """The lines that took its place."""


class Diff(Frozen):
    case: str
    snapshot: int
    at: datetime
    changed: bool
    """A source has changed or gone, or the case has taken evidence since."""
    sources: tuple[Compared, ...]
    affected: tuple[Affected, ...]
    added: tuple[Evidence, ...]
    superseded: tuple[Evidence, ...]
    followed_by: str | None
    """The linked case that later evidence started."""


def diff(
    record: CaseRecord,
    then: Assessment,
    now: Mapping[str, Content | Absent],
    followed_by: str | None = None,
) -> Diff:
    """`now` has, for each item of the snapshot, what its source holds."""
    held = set(then.given.evidence)
    superseded = {e.id: e for e in record.state.evidence if e.id in held and e.superseded_by}
    added = record.state.evidence[len(then.state.evidence) :]
    verdicts = then.state.verdicts.items()
    quoted = [(id, v.state, quote) for id, v in verdicts for quote in outermost(v.quotes)]
    sources, affected = list[Compared](), list[Affected]()
    for item in record.seen(then.snapshot.plan):
        compared, edits = _compare(item, now[item.id])
        sources.append(compared)
        for criterion, state, quote in (each for each in quoted if each[2].evidence == item.id):
            fate: tuple[Fate | Literal["superseded"], str | None] | None = None
            if item.id in superseded:
                fate = "superseded", None
            elif compared.status == "gone":
                fate = "vanished", None
            elif edits:
                fate = edits.fate(quote.start, quote.end, quote.text)
            if fate:
                affected.append(
                    Affected(
                        criterion=criterion, state=state, quote=quote, fate=fate[0], now=fate[1]
                    )
                )
    return Diff(
        case=record.case,
        snapshot=then.given.number,
        at=then.given.at,
        changed=bool(added) or any(each.status in ("changed", "gone") for each in sources),
        sources=tuple(sources),
        affected=tuple(affected),
        added=added,
        superseded=tuple(superseded.values()),
        followed_by=followed_by,
    )


def _compare(item: Item, now: Content | Absent) -> tuple[Compared, Edits | None]:
    submission, then = item.submission, item.content
    same = Compared(
        evidence=item.id,
        name=submission.name,
        internal=submission.internal,
        source=submission.source,
        status="unchanged",
    )
    if isinstance(now, Absent):
        return same.model_copy(update=dict(now)), None
    if now.text.removesuffix("\n") == then.text.removesuffix("\n"):
        note = "Its hidden text has changed." if now.hidden != then.hidden else None
        return same.model_copy(update={"note": note}), None
    edits = Edits(then.text, now.text)
    hunks, exact = edits.hunks()
    note = " ".join(_cautions(then, now, exact)) or None
    return same.model_copy(update={"status": "changed", "hunks": hunks, "note": note}), edits


def _cautions(then: Content, now: Content, exact: bool) -> Iterator[str]:
    if then.extractor and now.extractor and then.extractor != now.extractor:
        yield f"It was read by {then.extractor} then and {now.extractor} now, which may differ."
    if not exact:
        yield "So much changed that the hunks are coarse or cut short. Every quote was checked."
