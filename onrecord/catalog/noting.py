"""Writes the index. Whoever calls this holds the case's lock."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from sqlalchemy import Connection, RowMapping, bindparam, delete, insert, select, update

from onrecord.cases.case_record import CaseRecord
from onrecord.catalog import rollups
from onrecord.catalog.columns import MAX_NAME
from onrecord.catalog.counting import Tally, Unreviewed, count_events, count_standing, day_of
from onrecord.catalog.database import Database
from onrecord.catalog.rows import CaseRow, PendingApproval
from onrecord.catalog.tables import cases, failed_sends, forgotten, scores
from onrecord.policy.amendments import Amendment, Corrected, Delivered, Rated

_KNOWN = select(cases).where(cases.c.case_id == bindparam("case"))
_FORGOTTEN = select(forgotten).where(forgotten.c.case_id == bindparam("case"))
_UPDATE = update(cases).where(cases.c.case_id == bindparam("case"))
_INSERT = insert(cases)
_PERSONAL = ("subject", "name", "email")


def note(database: Database, connection: Connection, record: CaseRecord, *, afresh: bool) -> None:
    known = connection.execute(_KNOWN, {"case": record.case}).mappings().first()
    if known is None and is_forgotten(connection, record.case):
        return
    if known and record.head.sequence < known["sequence"] + (0 if afresh else 1):
        return
    change = Tally()
    if known and (afresh or not _continues(record, known)):
        change, known = _clear(connection, record.case), None
    added = _advance(connection, record, known)
    rollups.add_to_case(connection, record.case, added)
    change.update(added)
    rollups.add_to_totals(database, connection, record.state.rubric.name, change)


def remove(database: Database, connection: Connection, case: str) -> None:
    if known := connection.execute(_KNOWN, {"case": case}).first():
        rollups.add_to_totals(database, connection, known.rubric, _clear(connection, case))


def is_forgotten(connection: Connection, case: str) -> bool:
    return connection.execute(_FORGOTTEN, {"case": case}).first() is not None


def case_row(stored: RowMapping) -> CaseRow:
    return CaseRow.model_validate({**stored, "case": stored["case_id"]})


def _continues(record: CaseRecord, known: RowMapping) -> bool:
    """False if the last event that was counted has since been abandoned."""
    seen: int = known["events"]
    digest: str = known["events_digest"]
    return len(record.events) >= seen and record.events[seen - 1][0].digest == digest


def _clear(connection: Connection, case: str) -> Tally:
    for table in (cases, scores, failed_sends):
        connection.execute(delete(table).where(table.c.case_id == case))
    return rollups.take_from_case(connection, case)


def _advance(connection: Connection, record: CaseRecord, known: RowMapping | None) -> Tally:
    """Writes what the record holds beyond `known`, and returns what that adds to the totals."""
    tally, unreviewed = Tally(), None
    if known:
        count_standing(tally, case_row(known), -1)
        if known["unreviewed"]:
            unreviewed = Unreviewed(known["unreviewed"], known["unreviewed_since"])
    row = _standing(record, known["digest"] if known else record.state.rubric.sha256())
    count_standing(tally, row, +1)
    events = (event for _, event in record.events[known["events"] if known else 0 :])
    unreviewed = count_events(tally, record.state.terms, events, unreviewed)

    values = _columns(record, row, unreviewed)
    if known:
        changed = {name: value for name, value in values.items() if value != known[name]}
        connection.execute(_UPDATE, {"case": row.case, **changed})
    else:
        connection.execute(_INSERT, {"case_id": row.case, **values})

    amendments = record.amendments[known["amendments"] if known else 0 :]
    _note_sends(connection, row.case, amendments, tally)
    was_closed = known and known["closed_at"]
    if row.closed_at and (
        not was_closed or any(isinstance(e, Rated | Corrected) for e in amendments)
    ):
        if was_closed:
            connection.execute(delete(scores).where(scores.c.case_id == row.case))
        if rows := list(_scores(record)):
            connection.execute(insert(scores), rows)
    return tally


def _standing(record: CaseRecord, digest: str) -> CaseRow:
    view, stream = record.view(), record.state.terms.stream
    return CaseRow.model_validate(
        dict(view)
        | dict.fromkeys(_PERSONAL)
        | {
            "digest": digest,
            "stream": stream and stream[:MAX_NAME],
            "failed_actions": len(view.failed_actions),
            "gap_count": len(view.gaps),
            "taken_over": view.taken_over_by is not None,
            "approval": view.approval and PendingApproval.model_validate(dict(view.approval)),
            "closed_at": view.updated_at if record.state.closure else None,
        }
    )


def _columns(record: CaseRecord, row: CaseRow, unreviewed: Unreviewed | None) -> dict[str, Any]:
    confirmable = row.closed_at if row.needs_confirmation else None
    return row.model_dump(exclude={"case", "approval", "bounds", *_PERSONAL}) | {
        "approval": row.approval and row.approval.model_dump(mode="json"),
        "inbox_since": row.approval.requested_at if row.approval else confirmable,
        "sequence": record.head.sequence,
        "events": len(record.events),
        "events_digest": record.events[-1][0].digest,
        "amendments": len(record.amendments),
        "unreviewed": unreviewed and unreviewed.receipt,
        "unreviewed_since": unreviewed and unreviewed.since,
    }


def _note_sends(
    connection: Connection, case: str, amendments: Iterable[Amendment], tally: Tally
) -> None:
    latest = {(e.notice, e.channel): e for e in amendments if isinstance(e, Delivered)}
    for send in latest.values():
        key = {"case_id": case, "notice": send.notice, "channel": send.channel}
        earlier = delete(failed_sends).filter_by(**key).returning(failed_sends.c.at)
        if at := connection.scalar(earlier):
            tally["failed_sends", day_of(at), ""] -= 1
        if send.status == "failed":
            details = send.model_dump(include={"kind", "sequence", "at", "problem"})
            connection.execute(insert(failed_sends), key | details)
            tally["failed_sends", day_of(send.at), ""] += 1


def _scores(record: CaseRecord) -> Iterator[dict[str, object]]:
    latest: dict[str, dict[str, Rated]] = {}
    for each in record.amendments:
        if isinstance(each, Rated):
            latest.setdefault(each.criterion, {})[each.by] = each
    state = record.corrected
    for position, criterion in enumerate(state.criteria):
        verdict = state.verdict(criterion.id)
        ratings = latest.get(criterion.id, {}).values()
        unfair = [each for each in ratings if not each.fair]
        yield {
            "case_id": record.case,
            "position": position,
            "criterion": criterion.id,
            "state": verdict.state.value,
            "level": verdict.score,
            "share": record.policy.share(criterion, verdict),
            "weight": criterion.weight,
            "scored": criterion.scored,
            "fair": len(ratings) - len(unfair),
            "unfair": len(unfair),
            "reasons": Counter(each.reason for each in unfair if each.reason),
        }
