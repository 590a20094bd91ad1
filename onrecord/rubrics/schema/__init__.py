"""The rubric as the policy sees it. A case freezes one of these when it starts.

Records hold rubrics in this shape for ever, so fields may be added, with defaults, but never
renamed, tightened or given another default.
"""

from onrecord.rubrics.schema.conduct import (
    Approval,
    Bands,
    Budget,
    Fallback,
    Hours,
    Reminders,
    Selection,
)
from onrecord.rubrics.schema.criteria import (
    Action,
    CallTool,
    Check,
    Criterion,
    SendMessage,
    State,
    Variant,
)
from onrecord.rubrics.schema.durations import Duration, format_duration, parse_duration
from onrecord.rubrics.schema.examples import Example, Expected
from onrecord.rubrics.schema.parts import Language, Name, Text
from onrecord.rubrics.schema.rubric import MAX_CRITERIA, Rubric
from onrecord.rubrics.schema.stored import CarriedRubric, StoredRubric
from onrecord.rubrics.schema.values import ValueSpec, ValueType
from onrecord.rubrics.schema.wording import Closing, Faq, Translation, Wording

__all__ = [
    "MAX_CRITERIA",
    "Action",
    "Approval",
    "Bands",
    "Budget",
    "CallTool",
    "CarriedRubric",
    "Check",
    "Closing",
    "Criterion",
    "Duration",
    "Example",
    "Expected",
    "Fallback",
    "Faq",
    "Hours",
    "Language",
    "Name",
    "Reminders",
    "Rubric",
    "Selection",
    "SendMessage",
    "State",
    "StoredRubric",
    "Text",
    "Translation",
    "ValueSpec",
    "ValueType",
    "Variant",
    "Wording",
    "format_duration",
    "parse_duration",
]
