"""The keys that every helpdesk's table under `[channels]` has."""

from abc import abstractmethod
from typing import Annotated, Literal

import httpx2
from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from onrecord.helpdesk import Helpdesk
from onrecord.outbound.declarations import Seconds, Table, check_url
from onrecord.outbound.notices import FOR_RESPONDENT, FOR_STAFF
from onrecord.policy.amendments import NoticeKind
from onrecord.settings import Settings

Moment = Literal["question", "raised", "approval", "handoff", "result"]
Fact = Literal["id", "link", "outcome", "reason", "decision", "score"]


def _as_site(text: str) -> str:
    url = httpx2.URL(check_url(text))
    if url.scheme == "http" and url.host not in ("localhost", "127.0.0.1", "::1"):
        raise ValueError("must start with https://, or the helpdesk's secrets would be exposed")
    if url.path.strip("/") or url.query or url.fragment:
        raise ValueError("must end with the host, such as https://help.example.com")
    return str(url).rstrip("/")


Site = Annotated[str, AfterValidator(_as_site)]
Tags = Annotated[
    tuple[Annotated[str, StringConstraints(pattern=r"^[^\s,]+$", to_lower=True)], ...],
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
]


class Change(Table):
    status: str | None = None
    tags: Tags = ()
    group: int | str | None = None
    assignee: int | str | None = None


class DeskTable(Table):
    starts: str = Field(description="name the rubric that a new ticket is interviewed by")
    on: dict[Moment, Change] = {}
    fields: dict[str, int | str] = {}
    """From a criterion's id to the helpdesk's field for its value."""
    case_fields: dict[Fact, int | str] = {}
    events: tuple[NoticeKind, ...] = FOR_RESPONDENT + FOR_STAFF
    poll: Seconds = 60
    timeout: Seconds = 15

    @property
    @abstractmethod
    def site(self) -> str:
        """What its tickets' numbers are unique in. A sandbox has the same numbers as the real."""

    @abstractmethod
    def connect(self, name: str, settings: Settings) -> Helpdesk: ...

    def usual_status(self, moment: Moment) -> str | None:
        """However a case ends, its ticket must come back to where agents see it."""
        return "open" if moment in ("handoff", "result") else None

    def change(self, moment: Moment) -> Change:
        given = self.on.get(moment, Change())
        status = self.usual_status(moment) if given.status is None else given.status
        return given.model_copy(update={"status": status or None})

    @property
    def field_names(self) -> list[str]:
        return [str(each) for each in (*self.fields.values(), *self.case_fields.values())]

    def _refuse_odd_changes(self, *statuses: str) -> None:
        for moment, change in self.on.items():
            if change.status and change.status not in statuses:
                raise ValueError(f"on.{moment}.status: must be one of {', '.join(statuses)}")
            for key, id in (("group", change.group), ("assignee", change.assignee)):
                if isinstance(id, str):
                    raise ValueError(f"on.{moment}.{key}: must be its number, without quotes")
