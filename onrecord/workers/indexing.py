"""Keeps the catalog's index up with the records that a worker writes."""

import logging
import threading
import time

from onrecord.cases.case_record import CaseRecord
from onrecord.catalog.index import Index
from onrecord.errors import OnrecordError

logger = logging.getLogger(__name__)

LAG_SECONDS = 0.5
LONGEST_LAG_SECONDS = 10.0
_REST_PER_SECOND_OF_WRITING = 10
"""A busy worker rests between rounds, so that several turns of a case become one write."""


class Indexer:
    """A write that is missed is made up for by the case's next entry, or by its archiving."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._lock = threading.Lock()
        self._due: dict[str, CaseRecord] = {}
        self._timer: threading.Timer | None = None
        self._lag = LAG_SECONDS

    def now(self, record: CaseRecord) -> None:
        try:
            self._index.note(record)
        except OnrecordError as error:  # A case does not wait for the database.
            logger.warning("%s was not indexed: %s", record.case, error)

    def soon(self, record: CaseRecord) -> None:
        """Returns at once. The timer is no daemon, so a process that exits writes first."""
        with self._lock:
            self._due[record.case] = record
            self._arm()

    def _arm(self) -> None:
        if self._due and self._timer is None:
            self._timer = threading.Timer(self._lag, self._catch_up)
            self._timer.daemon = False
            self._timer.start()

    def _catch_up(self) -> None:
        with self._lock:
            due, self._due = self._due, {}
        began = time.monotonic()
        try:
            for record in due.values():
                self.now(record)
        finally:
            rest = _REST_PER_SECOND_OF_WRITING * (time.monotonic() - began)
            with self._lock:
                self._timer, self._lag = None, min(max(rest, LAG_SECONDS), LONGEST_LAG_SECONDS)
                self._arm()
