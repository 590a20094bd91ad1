"""What each caller did, and what it was told."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Sent:
    """One message, however many times it went."""

    text: str
    at: float
    review: tuple[str, str, bool] | None = None
    """The case, the receipt and whether it was approved."""
    replies: Counter = field(default_factory=Counter)
    """`acknowledged`, `refused`, or `unknown` when no reply said which."""


@dataclass(frozen=True)
class Written:
    """One answer, or other line, of a mail. It is on its way until onrecord has it."""

    text: str
    fate: str = "taken"
    """Or `held`, if a stranger wrote it, or `ignored`, if a machine did."""


@dataclass
class Act:
    """Something that a member of staff asked for, once."""

    kind: str
    case: str
    door: str
    approval: str | None = None
    seen: str | None = None
    told: str = "nothing"
    """`done`, `pending`, `not done`, `unconfirmed`, or `nothing` if no answer came.

    A command that was killed once its order had been stored counts as told `pending`.
    """
    at: float = 0
    told_at: float = 0


@dataclass
class Log:
    respondent: int
    cases: list[str] = field(default_factory=list)
    """The first case, then any that evidence sent after a close began."""
    sent: list[Sent] = field(default_factory=list)
    heads: set[str] = field(default_factory=set)
    finished: bool = False
    errors: list[str] = field(default_factory=list)
    """Errors that say neither "refused" nor "try again"."""
    act: Act | None = None
    copies: list[str] = field(default_factory=list)
    """The cases that were begun with a copy of the text, while it was being erased."""
    readable: list[str] = field(default_factory=list)
    """Those that still had a key just after the erasure was said to be done."""
    address: str | None = None
    """Set for someone who uses mail. Their cases are found by it."""
    written: list[Written] = field(default_factory=list)
