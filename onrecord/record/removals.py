"""Orders to erase or purge, and how far each has got. They are kept in the key bucket.

An order holds case ids and, wrapped by a key of the store's, who gave it and why. So carrying it
out needs none of the keys that it destroys, and its progress can be read while Temporal is down.
"""

import re
import secrets
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Literal

from pydantic import AwareDatetime

from onrecord.errors import DamagedError, UnavailableError
from onrecord.frozen import Frozen
from onrecord.record.bucket import Absent, contend
from onrecord.record.cipher import Flaw
from onrecord.record.entries import Erasure
from onrecord.record.keyring import KeyDocument, Wrapped
from onrecord.record.store import Store

Kind = Literal["erasure", "purge"]
Step = Literal["blocking", "deleting_runs", "destroying", "unlisting", "clearing", "done"]

KEPT_FOR = timedelta(days=30)
"""How long a finished order can be looked up. The tombstones that it left stay for good."""

_OPEN, _DONE = "removals/open/", "removals/done/"
_TIME = "%Y%m%dT%H%M%S"
_ID = re.compile(r"(?:erasure|purge)-(?P<at>[0-9]{8}T[0-9]{6})-[0-9a-f]{12}")
_MAX_BYTES = 16 << 20


class Removal(Frozen):
    """An erasure or a purge that was accepted. It finishes by itself."""

    id: str
    kind: Kind
    at: AwareDatetime
    cases: tuple[str, ...]
    """What it removes. Until `blocking` is over, copies may join them and holds may take some."""
    step: Step = "blocking"
    through: int = 0
    """How many of the cases have been through this step."""
    kept: tuple[str, ...] = ()
    """Cases that were put under a legal hold, or kept for longer, before it could block them."""
    same_text: tuple[str, ...] = ()
    """Cases that hold some of the same text, and that this erasure leaves alone."""
    problem: str | None = None
    """Why the last attempt at this step failed. It is tried again until it succeeds."""

    @property
    def done(self) -> bool:
        return self.step == "done"

    @property
    def activity(self) -> str:
        """What it is doing, in words."""
        doing = {
            "blocking": "Blocking reads and copies",
            "deleting_runs": "Deleting workflows",
            "destroying": "Destroying keys" if self.kind == "erasure" else "Deleting records",
            "unlisting": "Removing from the catalog",
            "clearing": "Waiting for every process to drop the keys",
            "done": "Done",
        }[self.step]
        return f"{doing} ({self.through:,} of {len(self.cases):,})" if self.through else doing


class _Order(Removal, KeyDocument):
    details: Wrapped | None = None
    """Who ordered an erasure, and why."""

    def shown(self) -> Removal:
        return Removal(**self.model_dump(include=set(Removal.model_fields)))


def new_removal(kind: Kind, cases: tuple[str, ...], same_text: tuple[str, ...] = ()) -> Removal:
    at = datetime.now(UTC)
    id = f"{kind}-{at:{_TIME}}-{secrets.token_hex(6)}"
    return Removal(id=id, kind=kind, at=at, cases=cases, same_text=same_text)


class Removals:
    def __init__(self, store: Store) -> None:
        self._bucket = store.unlocked
        self._keyring = store.keyring

    def add(self, removal: Removal, erasure: Erasure | None = None) -> None:
        """The write that accepts an order."""
        details = erasure and self._keyring.wrap(erasure.model_dump_json().encode(), removal.id)
        order = _Order(**removal.model_dump(), details=details)
        self._bucket.put(_OPEN + removal.id, order.stored())

    def get(self, id: str) -> Removal | None:
        if not _ID.fullmatch(id):
            return None
        # An order is written as done before it stops being open, so this order misses nothing.
        still_open = self._fetch(_OPEN + id)
        found = self._fetch(_DONE + id) or still_open
        return found[0].shown() if found else None

    def unfinished(self) -> list[Removal]:
        """Oldest first."""
        found = (self.get(key.removeprefix(_OPEN)) for key in self._bucket.keys(_OPEN))
        return sorted((each for each in found if each and not each.done), key=lambda each: each.at)

    def erasure(self, id: str) -> Erasure | None:
        """Who ordered it and why. `None` for a purge, and once it is done."""
        found = self._fetch(_OPEN + id)
        if found is None or found[0].details is None:
            return None
        try:
            return Erasure.model_validate_json(self._keyring.unwrap(found[0].details, id))
        except Flaw as flaw:
            raise DamagedError(f"The order {id} {flaw}.") from None

    def advance(self, before: Removal, after: Removal) -> Removal:
        """Notes progress, unless another process has moved the order on. Returns how it stands."""
        if after.done:
            self._bucket.put(_DONE + after.id, _Order(**after.model_dump()).stored())
            self._bucket.delete(_OPEN + after.id)
            return after

        def change(order: _Order) -> _Order:
            if (order.step, order.through) != (before.step, before.through):
                return order
            return order.model_copy(update=dict(after))

        return self._update(before.id, change)

    def prune(self) -> None:
        """Deletes the finished orders that were given longer ago than `KEPT_FOR`."""
        oldest = f"{datetime.now(UTC) - KEPT_FOR:{_TIME}}"
        for key in list(self._bucket.keys(_DONE)):
            if (named := _ID.fullmatch(key.removeprefix(_DONE))) and named["at"] < oldest:
                self._bucket.delete(_OPEN + named[0])  # A crash may have left it.
                self._bucket.delete(key)

    def _update(self, id: str, change: Callable[[_Order], _Order]) -> Removal:
        def attempt() -> Removal | None:
            found = self._fetch(_OPEN + id)
            if found is None:
                if finished := self.get(id):
                    return finished
                raise UnavailableError(f"The order {id} is no longer in the key bucket.")
            order, etag = found
            new = change(order)
            if new == order or self._bucket.put(_OPEN + id, new.stored(), replacing=etag):
                return new.shown()
            return None

        return contend(f"The order {id}", attempt)

    def _fetch(self, key: str) -> tuple[_Order, str] | None:
        try:
            data, etag = self._bucket.get(key, limit=_MAX_BYTES)
            return _Order.parse(data), etag
        except Absent:
            return None
        except Flaw as flaw:
            raise DamagedError(f'The order "{key}" in the key bucket {flaw}.') from None
