"""An edit of a rubric. It lives in its page alone, so no two tabs or people share one."""

import base64
import hmac
import json
import zlib
from dataclasses import dataclass, field
from typing import Annotated, Self

from fastapi import Depends, Request
from pydantic import BaseModel, TypeAdapter, ValidationError

from onrecord.cases.case_record import CaseRecord
from onrecord.cases.trial import record_of
from onrecord.errors import InputError, RubricError
from onrecord.policy.events import Event
from onrecord.rubrics.form.entries import DAMAGED, Entry
from onrecord.rubrics.form.reading import Reading, read
from onrecord.rubrics.loading import is_named_after_its_file, parse_rubric
from onrecord.rubrics.nodes import MAX_BYTES
from onrecord.rubrics.rewriting import rewritten
from onrecord.rubrics.schema import Rubric
from onrecord.web.pages.forms import typed
from onrecord.web.site import Site

FILE = "rubric.yaml"
_MOST_FIELDS = 200_000
_EVENTS = TypeAdapter(list[Event])
_BESIDE = ("note", "model", "instructions", "sample", "mode", "reply", "trial", "began", "checked")


class Origin(BaseModel):
    """The owner's words behind a drafted criterion."""

    words: list[str]
    checks: list[str] = []


class Drafted(BaseModel):
    origins: dict[str, Origin] = {}
    """By the criterion's id."""
    left_out: list[tuple[str, str]] = []
    """The owner's words, and why they became no criterion."""
    confirmed: list[str] = []


@dataclass
class Edit:
    form: Entry | None
    """`None` while the rubric is shown as YAML."""
    source: str = ""
    """The YAML on show. Beside a form, it is the YAML that the form was last made from."""
    drafted: Drafted = field(default_factory=Drafted)
    beside: dict[str, str] = field(default_factory=dict)
    """The page's other fields. `began` is the rubric that was opened and its newest version then,
    as `name@3`, and `checked` is set once empty fields should be complained of."""

    def __getitem__(self, name: str) -> str:
        return self.beside.get(name, "")

    @classmethod
    def of(cls, source: str, **beside: str) -> Self:
        try:
            return cls(Entry.of(parse_rubric(source, FILE)), source, beside=beside)
        except RubricError:
            return cls(None, source, beside=beside)  # A later release may have stored it.

    @classmethod
    def posted(cls, fields: dict[str, str]) -> Self:
        form = Entry.posted(fields["outline"], fields) if "outline" in fields else None
        try:
            drafted = Drafted.model_validate_json(fields.get("drafted") or "{}")
        except ValidationError:
            raise InputError(DAMAGED) from None
        if form:
            drafted.confirmed = fields.get("confirmed", "").split("\n")
        beside = {name: fields[name] for name in _BESIDE if name in fields}
        return cls(form, fields.get("source", ""), drafted, beside)

    def read(self) -> Reading:
        """Raises `RubricError` for YAML that is no rubric."""
        return read(self.form) if self.form else Reading(parse_rubric(self.source, FILE), {}, {})

    def text(self, rubric: Rubric) -> str:
        """The YAML of what `read` gave."""
        return rewritten(self.source, rubric) if self.form else self.source

    def unconfirmed(self) -> list[Entry]:
        waiting = self.drafted.origins.keys() - set(self.drafted.confirmed)
        return [each for each in self.form.criteria if each.handle in waiting] if self.form else []

    def show_yaml(self, reading: Reading) -> None:
        assert self.form is not None
        ids = {each.handle: reading.ids[each.key] for each in self.form.criteria}
        drafted = self.drafted
        drafted.origins = {ids[id]: each for id, each in drafted.origins.items() if id in ids}
        drafted.confirmed = [ids[id] for id in drafted.confirmed if id in ids]
        self.source, self.form = self.text(reading.rubric) if reading.rubric else "", None

    def show_form(self) -> None:
        source = self.source
        self.form = Entry.of(parse_rubric(source, FILE)) if source.strip() else Entry.blank()
        if source.strip() and is_named_after_its_file(source, FILE):  # A pasted sheet has no file.
            self.form.typed["name"], self.source = "", ""

    def show_what_is_owed(self) -> None:
        """Only the form can ask for a draft's confirmations, or for a pasted sheet's title."""
        if self.form is None and (rubric := self.read().rubric):
            waiting = self.drafted.origins.keys() - set(self.drafted.confirmed)
            is_unconfirmed = any(each.id in waiting for each in rubric.criteria)
            if is_unconfirmed or is_named_after_its_file(self.source, FILE):
                self.show_form()

    def take_up(self, number: int) -> str | None:
        """Makes a criterion of something that the draft left out. Returns the field to focus."""
        if not self.form or not 0 <= number < len(self.drafted.left_out):
            return None
        self.form.parts.append(added := Entry.new("criterion", {}))
        added.typed["text"], _ = self.drafted.left_out.pop(number)
        return added.field("text")

    def trial(self, site: Site) -> CaseRecord | None:
        """Signed, because it names a model to call and is taken as the rules' own work."""
        signature, _, packed = self["trial"].partition(".")
        if not hmac.compare_digest(
            signature.encode(errors="replace"), _sign(site, packed).encode()
        ):
            return None
        return record_of(_EVENTS.validate_json(zlib.decompress(base64.b64decode(packed))))

    def keep_trial(self, site: Site, record: CaseRecord) -> None:
        past = [event.model_dump(mode="json", by_alias=True) for _, event in record.events]
        packed = base64.b64encode(zlib.compress(json.dumps(past).encode())).decode()
        self.beside["trial"] = f"{_sign(site, packed)}.{packed}"


def _sign(site: Site, packed: str) -> str:
    return site.records.keyed_digest("trial", packed.encode(errors="replace"))


async def _fields(request: Request) -> dict[str, str]:
    """Tick boxes that share a name come as lines."""
    form = await request.form(max_fields=_MOST_FIELDS, max_part_size=8 * MAX_BYTES)
    found: dict[str, list[str]] = {}
    for name, value in form.multi_items():
        if isinstance(value, str):
            found.setdefault(name, []).append(typed(value))
    return {name: "\n".join(values) for name, values in found.items()}


# A form is parsed once, and the CSRF check would parse it with a limit of 1,000 fields.
large_form = Depends(_fields)
Posted = Annotated[dict[str, str], large_form]
