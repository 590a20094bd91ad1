"""What a case tells its respondent, and what it raises to staff."""

from datetime import datetime
from typing import Literal

from onrecord.frozen import Stored
from onrecord.policy.verdicts import Quote

RaisedKind = Literal[
    "question",  # They asked something that the rubric does not answer.
    "other_matter",
    "frustrated",
    "language",  # They wrote in, or asked for, a language that the case cannot offer in full.
    "withdrawal",  # They may want to stop, and could not be asked.
    "person",  # They asked for a person while one had the case.
    "message",  # They wrote during a take-over, or after the close.
    "attachment",  # They sent a picture that was not read.
    "unused",  # It was assessed and settled nothing, and the case has moved on.
    "unread",  # It was never assessed.
    "held_mail",  # A mail came that must settle nothing, such as a stranger's.
    "bounce",  # A mail of ours was not delivered.
]

CueKind = Literal[
    "greeting",
    "thanks",
    "corrected",
    "added",
    "chat",
    "skipped",
    "unskipped",
    "help",
    "reworded",
    "no_help",
    "why",
    "faq",
    "no_answer",
    "later",
    "too_late",
    "sorry",
    "flagged",
    "other_matter",
    "switched",
    "untranslated",
    "no_language",
    "confirm",
    "carry_on",
    "withdrawal",
    "with_staff",
    "picture",
    "delayed",
    "saved",
    "not_found",
    "one_not_found",
    "form",
    "passed",
    "more_detail",
    "conflict",
    "left_for_staff",
    "variant_changed",
    "still_open",
    "closing",
]


class Raised(Stored):
    """Something that staff should see, in the respondent's own words."""

    kind: RaisedKind
    quote: Quote | None = None
    at: datetime


class Cue(Stored):
    """One thing to tell the respondent. The words for it are the rubric's or the product's."""

    kind: CueKind
    criterion: str | None = None
    faq: int | None = None


class Say(Stored):
    cues: tuple[Cue, ...]
    text: str
    """Replay compares the cues and not these words, so that a translation can be mended."""
