"""What an entry's encrypted body holds. See docs/record-format.md."""

from collections.abc import Iterator
from typing import Literal

from pydantic import ValidationError

from onrecord.build import build
from onrecord.errors import DamagedError
from onrecord.frozen import Frozen
from onrecord.policy.amendments import Amendment, Appended, Archived
from onrecord.policy.events import Decided, Event, Observed, Received
from onrecord.policy.evidence import Blob, Submission
from onrecord.policy.messages import Skip, Submit
from onrecord.record.entries import Entry


class Body(Frozen):
    """The events since the workflow's last entry, or one amendment."""

    format: Literal[1, 2] = 1
    """2 for the events of a case under any policy but the first. The first release runs whatever
    it can read under policy 1, and this keeps it from reading them."""
    events: tuple[Event, ...] = ()
    amendment: Amendment | None = None
    build: str | None = None
    """The release and the exact code that sealed the entry. The first release did not say."""

    @classmethod
    def of(cls, entry: Entry) -> "Body":
        try:
            return cls.model_validate_json(entry.body)
        except ValidationError:
            raise DamagedError(
                f"entry {entry.head.sequence} holds something that this version of onrecord "
                "cannot read; if a later version wrote it, upgrade"
            ) from None

    def encode(self) -> bytes:
        return self.model_copy(update={"build": build()}).model_dump_json().encode()

    @property
    def kind(self) -> str:
        """What the public header calls the entry."""
        if self.amendment:
            return self.amendment.type
        last = self.events[-1]
        return "closing" if isinstance(last, Decided) and last.receipt.closure else last.type

    @property
    def blobs(self) -> tuple[Blob, ...]:
        if isinstance(self.amendment, Archived):
            return (self.amendment.history,)
        items = [item for event in self.events for item in submissions(event)]
        if isinstance(self.amendment, Appended):
            items += self.amendment.items
        parts = (part for item in items for part in (item.content, item.original))
        return tuple(dict.fromkeys(part for part in parts if isinstance(part, Blob)))


def submissions(event: Event) -> Iterator[Submission]:
    if isinstance(event, Received) and isinstance(event.message.body, Submit | Skip):
        yield from event.message.body.items
    elif isinstance(event, Observed):
        yield from event.items
