"""Verification as users get it: the record's own checks, and then the quotes in what it holds."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from onrecord.cases.case_record import CaseRecord
from onrecord.errors import DamagedError, OnrecordError, UnavailableError
from onrecord.lookback.bundles import IMPOSSIBLE
from onrecord.lookback.kept import File, expectations
from onrecord.lookback.quotes import check_quotes
from onrecord.record.bundle import Bundle, check_bundle
from onrecord.record.entries import Reader
from onrecord.record.expectations import Expectations
from onrecord.record.log_audit import LogAudit
from onrecord.record.records import Records
from onrecord.record.verification import Problem, Verification

_MAX_PROBLEMS = 100


def verify_bundle(
    path: str | os.PathLike[str],
    *,
    public_key: str | None = None,
    head: str | None = None,
    receipt: File | None = None,
    checkpoints: File | Sequence[File] = (),
    authority: File | None = None,
) -> Verification:
    """Checks an exported record, with no server, network or key store.

    `receipt` is a respondent's, `checkpoints` are copies kept outside the store, and `authority`
    holds a time stamp authority's certificates. Whatever is wrong with the bundle is in the report.
    """
    expected = expectations(public_key, head, receipt, checkpoints, authority)
    report = check_bundle(Path(path), expected)
    if not _is_readable(report):
        return report
    with Bundle.open(Path(path)) as bundle:
        return with_quotes(report, partial(_read, bundle, report))


def verify_case(
    records: Records, case: str, expected: Expectations, log: LogAudit | None = None
) -> Verification:
    report = records.audit(case, expected, log)
    return with_quotes(report, partial(_read, records, report))


def with_quotes(report: Verification, read: Callable[[], CaseRecord]) -> Verification:
    """`read` is called only if the record is sound, and can be read."""
    if not _is_readable(report):
        return report
    try:
        record = read()
        count, problems = check_quotes(record)
        if record.case != report.case:
            problems = [Problem(message="the record holds the events of another case")]
    except IMPOSSIBLE:
        count, problems = (
            0,
            [Problem(message="the record holds events that no case could have had")],
        )
    except UnavailableError:
        raise
    except OnrecordError as error:
        # Such as what a later release wrote. The chain is sound, and the report says no more.
        why = (
            str(error).removesuffix(".") if isinstance(error, DamagedError) else "it cannot be read"
        )
        return report.model_copy(update={"notes": (*report.notes, f"No quote was checked: {why}.")})
    changes: dict[str, object] = {"checks": (*report.checks, "quotes"), "quotes": count}
    if problems:
        changes |= {"ok": False, "status": "damaged", "problems": tuple(problems[:_MAX_PROBLEMS])}
    return report.model_copy(update=changes)


def _is_readable(report: Verification) -> bool:
    return report.ok and report.checked == "contents"


def _read(reader: Reader, report: Verification) -> CaseRecord:
    case = report.case or ""
    entries = reader.read(case, through=report.head)
    return CaseRecord.read(entries, partial(reader.get_blob, case))
