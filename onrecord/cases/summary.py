"""What a table shows of one case: who it is about, and what was found for each criterion."""

from pydantic import JsonValue

from onrecord.cases.case_record import CaseRecord
from onrecord.frozen import Frozen
from onrecord.rubrics.schema import State
from onrecord.subjects import name_in

MAX_QUOTE = 300
_TABLE_ROWS = {"interview": "details", "screen": "row"}
"""The evidence that holds a subject's row, when the case was started from a table."""


class Finding(Frozen):
    state: State
    score: float | None = None
    """The level on the criterion's own scale, if it has levels."""
    value: JsonValue = None
    quote: str | None = None
    """The start of the first words that the verdict rests on."""
    corrected: bool = False
    """A member of staff changed the verdict or the value."""
    read_by_model: bool = False
    """Code could not read the value from the words, so it is the assessor's reading."""


class Summary(Frozen):
    subject: str | None
    name: str | None
    email: str | None
    gaps: tuple[str, ...]
    criteria: dict[str, Finding]
    """Those that apply to this subject."""


def summarise(record: CaseRecord) -> Summary:
    case, terms = record.view(), record.state.terms
    # The first release kept a name only in the subject's row.
    row = next((e for e in record.submissions if e.name == _TABLE_ROWS.get(terms.mode)), None)
    name = record.name or (name_in(record.content(row).text) if row else None)
    return Summary(
        subject=terms.subject,
        name=name,
        email=record.email,
        gaps=case.gaps,
        criteria={
            id: Finding(
                state=each.state,
                score=each.score,
                value=case.values.get(id),
                quote=_start(each.quotes[0].text) if each.quotes else None,
                corrected=each.correction is not None,
                read_by_model=each.value is not None and each.value.by == "model",
            )
            for id, each in case.criteria.items()
        },
    )


def _start(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= MAX_QUOTE else f"{line[: MAX_QUOTE - 1]}…"
