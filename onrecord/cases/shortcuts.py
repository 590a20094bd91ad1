"""Saves a waiting case's record as it is in memory, so that its next turn need not read the chain.

In an interview that lasts days, every turn finds the case in no process's memory.
"""

import logging
import threading
import time
from functools import partial

from onrecord.build import build
from onrecord.cases.case_record import CaseRecord
from onrecord.frozen import Frozen
from onrecord.policy.amendments import Amendment, Letter
from onrecord.policy.events import Event
from onrecord.policy.evidence import Submission
from onrecord.policy.receipts import Result
from onrecord.policy.state import CaseState
from onrecord.record.entries import Head
from onrecord.record.records import Records

logger = logging.getLogger(__name__)

QUIET_SECONDS = 3.0
"""A case whose turns come faster than this stays in memory, and is not saved between them."""
_LEAST_ENTRIES = 4
_MOST_BYTES = 32 << 20


class _Saved(Frozen):
    head: Head
    state: CaseState
    events: tuple[tuple[Head, Event], ...]
    amendments: tuple[Amendment, ...]
    letters: tuple[tuple[Head, Letter], ...]
    submissions: tuple[Submission, ...]
    results: dict[str, Result]
    held: bool
    builds: tuple[str, ...]
    size: int


def load(records: Records, case: str) -> CaseRecord | None:
    """Only the very code that wrote a shortcut reads it, so it is no format to be kept."""
    written_by, _, data = (records.shortcuts.get(case) or b"").partition(b"\n")
    if written_by != build().encode():
        return None
    saved = _Saved.model_validate_json(data)
    return CaseRecord(fetch=partial(records.get_blob, case), **dict(saved))


def save(records: Records, record: CaseRecord) -> None:
    if record.state.closure:
        records.shortcuts.delete(record.case)
        return
    saved = _Saved.model_construct(**{name: getattr(record, name) for name in _Saved.model_fields})
    if len(data := saved.model_dump_json().encode()) <= _MOST_BYTES:
        records.shortcuts.put(record.case, build().encode() + b"\n" + data)


class Saver:
    """Saves each case once it has gone quiet, in a thread that no turn and no exit waits for."""

    def __init__(self, records: Records) -> None:
        self._records = records
        self._lock = threading.Lock()
        self._due: dict[str, tuple[float, CaseRecord]] = {}
        self._is_running = False

    def soon(self, record: CaseRecord) -> None:
        if record.head.sequence + 1 < _LEAST_ENTRIES or record.state.terms.mode != "interview":
            return
        with self._lock:
            self._due.pop(record.case, None)  # So the dictionary stays in order of time.
            self._due[record.case] = time.monotonic() + QUIET_SECONDS, record
            if not self._is_running:
                self._is_running = True
                threading.Thread(target=self._run, name="shortcuts", daemon=True).start()

    def _run(self) -> None:
        while record := self._next():
            try:
                if not record.state.assessing:
                    save(self._records, record)
            except Exception as error:  # Its text could quote the evidence.
                logger.info("%s has no shortcut: %s", record.case, type(error).__name__)

    def _next(self) -> CaseRecord | None:
        while True:
            with self._lock:
                if not self._due:
                    self._is_running = False
                    return None
                due, record = next(iter(self._due.values()))
                if (pause := due - time.monotonic()) <= 0:
                    return self._due.pop(record.case)[1]
            time.sleep(pause)
