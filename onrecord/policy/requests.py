"""Everything that a model is ever given. Each request is built from a sealed entry alone."""

from collections.abc import Iterator
from datetime import date
from typing import Literal

from onrecord.frozen import Frozen, Stored
from onrecord.policy.evidence import EvidenceKind
from onrecord.policy.verdicts import Exchange, Flaw, Usage, Verdict
from onrecord.rubrics.schema import Criterion, Faq, State


class Setup(Stored):
    """The model, prompt and settings of a request, as the snapshot names them."""

    model: str
    """`local`, `openai:NAME` or `anthropic:NAME`."""
    prompt: str
    """The version of the prompt files, or of the local assessor's method."""
    settings: dict[str, str | int] = {}
    """Whatever else shapes the request. Never a secret."""
    room: int | None = None
    """How many characters of evidence fit in one request. `None` means any amount."""


class Span(Stored):
    evidence: str
    start: int
    end: int


class Passage(Frozen):
    """An item of evidence, or the part of one that was retrieved."""

    evidence: str
    kind: EvidenceKind
    name: str
    text: str
    start: int = 0
    """Where `text` begins in the item."""
    whole: bool = True
    asked: str | None = None
    """The question that this answers: context, and never quotable."""
    criterion: str | None = None
    """The criterion that the question or tool call was about."""
    context: tuple[tuple[int, int], ...] = ()
    """Spans that may be read and never quoted, as offsets into the whole item."""

    def quotable(self) -> Iterator["Passage"]:
        """Its parts outside `context`."""
        if not self.context:
            yield self
            return
        at, end = self.start, self.start + len(self.text)
        for first, last in [*sorted(self.context), (end, end)]:
            if (text := self.text[at - self.start : max(at, first) - self.start]).strip():
                yield self.model_copy(update={"text": text, "start": at, "context": ()})
            at = max(at, last)


class Request(Frozen):
    """One call to an assessor."""

    setup: Setup
    purpose: Literal["interview", "screen", "judge"] = "interview"
    """Only an interview needs questions drafted. A judge rates the evidence itself."""
    description: str | None = None
    criteria: tuple[Criterion, ...]
    passages: tuple[Passage, ...]
    """Oldest first."""
    flaws: dict[str, Flaw] = {}
    """In a repair, what was wrong with the last claim about each criterion."""
    tokens: int | None = None
    """The most that this call may use, input and output together."""

    # Policy 1 gives none of the rest.
    standing: dict[str, Verdict] = {}
    """Verdicts that already take in all but the `fresh` evidence. An assessor may leave any of
    these criteria out of its reply, which says that the fresh evidence changes nothing."""
    fresh: tuple[str, ...] = ()
    """The ids of the evidence that is new since the standing verdicts were given."""
    heard: tuple[str, ...] = ()
    """The ids of the respondent's newest messages. The reply's `acts` say what each one does."""
    faq: tuple[Faq, ...] = ()
    """What the rubric can answer. An act names an entry by its number, counted from 1."""
    language: str | None = None
    """The language that the conversation is in."""
    draft: tuple[str, ...] = ()
    """The criteria that could be asked about next, in the order in which they would be."""
    today: date | None = None
    """Given only where a criterion has a date, which a model may have to work out."""
    second_look: bool = False
    """The one criterion was found `negative`, and someone would be rejected for it. Reply
    `negative` only if the evidence says the opposite, and `not_observed` if it is silent."""


class Choice(Stored):
    """One option as a selector sees it: the rubric's words and enums, and never evidence."""

    id: str
    action: Literal["ask", "tool", "message", "escalate", "stop"]
    tool: str | None = None
    criterion: str
    text: str
    state: State
    required: bool
    weight: float
    times_asked: int = 0


class Ballot(Stored):
    """One call to a selector."""

    setup: Setup
    choices: tuple[Choice, ...]
    questions_left: int
    tool_calls_left: int
    tokens: int | None = None


class Pick(Stored):
    """A selector's reply: one id or an abstention, and no free text. Not trusted yet."""

    option: str | None = None
    """`None` is an abstention."""
    confidence: float | None = None
    malformed: bool = False
    usage: Usage = Usage()
    exchange: Exchange | None = None
