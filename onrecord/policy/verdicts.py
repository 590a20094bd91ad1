"""What an assessor claims, and the verdicts that code accepts from those claims."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Literal, Self

from pydantic import JsonValue

from onrecord.frozen import Frozen, Stored
from onrecord.rubrics.schema import State

SETTLED = frozenset({State.SUFFICIENT, State.NEGATIVE, State.UNAVAILABLE, State.DECLINED})
SCORED = frozenset({State.WEAK, State.SUFFICIENT, State.NEGATIVE})

# Verdicts travel through workflow history, so each has a bounded size.
MAX_QUOTES = 4
MAX_QUOTE_LENGTH = 1000
MAX_NOTE_LENGTH = 1000

TOO_SLOW = "The check's pattern took too long. Simplify it."
"""Replay knows a timeout in a record by these very words, so they cannot be reworded."""

Flaw = Literal[
    # The reply as a whole.
    "malformed",
    "refused",
    "truncated",
    # One claim.
    "omitted",
    "repeated",
    "unknown_state",
    "bad_score",
    "no_quote",
    "invented_quote",
    "not_the_work",
]
"""What is wrong with a model's output. A flaw earns one repair."""

Failure = Literal[
    "throttled", "unreachable", "timeout", "server_error", "quota", "auth", "rejected", "budget"
]
"""Why no output came at all."""

Cause = Flaw | Failure | Literal["abstained"]
TRANSIENT: tuple[Cause, ...] = ("throttled", "unreachable", "timeout", "server_error")
"""The same request may well succeed later."""
FINAL: tuple[Cause, ...] = ("budget", "abstained")
"""Asking again would end the same way."""


class Citation(Frozen):
    """Words that an assessor says are in the evidence."""

    evidence: str
    text: str
    start: int | None = None
    """Where they are, if the assessor knows. It is checked like the rest."""


class Reading(Frozen):
    """A criterion's value, as it was read from words that an assessor pointed at."""

    value: JsonValue
    citation: Citation
    by: Literal["code", "model"]
    written_on: date | None = None


class Claim(Frozen):
    """One criterion as an assessor judged it. Nothing here is trusted yet."""

    criterion: str
    state: str
    score: float | None = None
    citations: tuple[Citation, ...] = ()
    conflict: bool = False
    missing: str | None = None
    question: str | None = None
    reasoning: str | None = None
    words: str | None = None
    """For a criterion with a value, just the words of a citation that give it."""
    normal: str | None = None
    """The assessor's own reading of those words. It is used only if code has none."""
    reading: Reading | None = None
    """Code fills this in, and no assessor."""


ActKind = Literal[
    "answers",
    "asks_meaning",
    "asks_why",
    "asks_other",
    "defers",
    "wants_person",
    "withdraws",
    "frustrated",
    "other_matter",
    "language",
    "corrects",
    "chats",
]
"""What a respondent's message can do. `chats` is a greeting or thanks, and nothing more."""


class ActClaim(Frozen):
    """One thing that an assessor says a message does. Nothing here is trusted yet."""

    kind: str
    citation: Citation
    sure: bool = True
    faq: int | None = None
    """For `asks_other`, the number of the rubric's entry that answers it, counted from 1."""
    language: str | None = None
    """For `language`, a code such as `de`."""
    until: datetime | None = None
    """For `defers`, the time that the quoted words name. Code fills it in, and no assessor."""


class Quote(Stored):
    """A span that code found in the snapshot. `text` is the evidence's own `text[start:end]`."""

    evidence: str
    start: int
    end: int
    text: str
    place: str | None = None


class Value(Stored):
    """Parsers change between versions, so this is sealed, and replay does not read it again."""

    value: JsonValue
    quote: Quote | None
    """`None` only for a value from `staff`, which rests on a named person's correction."""
    by: Literal["code", "model", "respondent", "staff"]
    """Who turned the words into the value. A `respondent` picked one of the question's options."""
    written_on: date | None = None
    """For a date, the day of the words, in UTC. A limit such as `today + 4w` counts from it."""


class Verdict(Stored):
    state: State
    score: float | None = None
    """The level, on the criterion's own scale. Only a criterion with levels has one."""
    quotes: tuple[Quote, ...] = ()
    conflict: bool = False
    """The evidence disagrees with itself, or takes back what it said."""
    missing: str | None = None
    question: str | None = None
    """The assessor's draft of a question that would settle the criterion."""
    reasoning: str | None = None
    """The assessor's own account, kept as its claim and never as fact."""
    cause: Cause | None = None
    """Why the criterion is `unassessed`."""
    value: Value | None = None


class Act(Stored):
    """One thing that a message does, with the words that code found it in."""

    kind: ActKind
    quote: Quote
    sure: bool = True
    faq: int | None = None
    language: str | None = None
    until: datetime | None = None


class Usage(Stored):
    calls: int = 0
    input_tokens: int = 0
    """All input, cached or not."""
    cached_tokens: int = 0
    output_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: Self) -> "Usage":
        return Usage(
            calls=self.calls + other.calls,
            input_tokens=self.input_tokens + other.input_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
        )


class Exchange(Stored):
    """One request to a model, and what came back. Nothing is decided from it."""

    call: int = 0
    """Its place in the plan's `calls`, from 0."""
    of: Literal["prompt", "request"]
    """Whether the digest is of a prompt's words or, where there are none, of the request."""
    request: str
    reply: str | None = None
    """The model's own words, before any parsing. A very long reply is cut short."""
    reply_digest: str | None = None
    """Of the whole reply."""
    request_id: str | None = None
    """The provider's id for the call."""


class Reply(Frozen):
    """What came back from one request to an assessor."""

    claims: tuple[Claim, ...] = ()
    acts: tuple[ActClaim, ...] = ()
    drafts: dict[str, str] = {}
    """Questions, by the criterion that each would settle."""
    flaw: Literal["malformed", "refused", "truncated"] | None = None
    usage: Usage = Usage()
    exchange: Exchange | None = None


class Findings(Stored):
    """What code accepted from one or more requests."""

    verdicts: dict[str, Verdict]
    """From policy 2, a criterion that is left out keeps the verdict that it had."""
    usage: Usage = Usage()
    acts: tuple[Act, ...] | None = None
    """`None` if no assessor said what the newest messages do."""
    drafts: dict[str, str] = {}
    retry_after: float | None = None
    """How many seconds a failing provider asked us to wait."""
    exchanges: tuple[Exchange, ...] = ()

    def __add__(self, other: "Findings") -> "Findings":
        return Findings(
            verdicts=self.verdicts | other.verdicts,
            usage=self.usage + other.usage,
            acts=other.acts if self.acts is None else self.acts,
            drafts=self.drafts | other.drafts,
            retry_after=max(self.retry_after or 0, other.retry_after or 0) or None,
            exchanges=self.exchanges + other.exchanges,
        )

    def costing(self, calls: int) -> Self:
        """With the attempts that it took, which only whoever made them knows."""
        return self.model_copy(update={"usage": self.usage.model_copy(update={"calls": calls})})


def unassessed(criteria: Iterable[str], cause: Flaw | Failure) -> dict[str, Verdict]:
    return dict.fromkeys(criteria, Verdict(state=State.UNASSESSED, cause=cause))
