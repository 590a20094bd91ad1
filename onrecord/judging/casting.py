"""Whose words in a conversation are judged. Whatever their label, they become `assistant`."""

from collections.abc import Sequence
from typing import Literal

from onrecord.errors import InputError
from onrecord.intake.speakers import side_of

EVERYONE = "all"
Part = Literal["judged", "context"]
Cast = dict[str, Part]
"""By each speaker's own label."""


class UnsureOfSpeaker(InputError):
    """The caller has to say whose words to judge."""

    def __init__(self, problem: str, speakers: Sequence[str]) -> None:
        super().__init__(
            f"{problem} Name the speaker whose words are judged (`--speaker`): "
            f"{', '.join(speakers)}; or give {EVERYONE} to judge the whole text."
        )
        self.problem, self.speakers = problem, tuple(speakers)


def cast(labels: Sequence[str], named: Sequence[str], *, is_sure: bool) -> Cast:
    """The ones that are `named`, or else the only one that can be the assistant."""
    sides = {label: side_of(label) for label in labels}
    people = [label for label, side in sides.items() if side not in ("system", "tool")]
    known = {label.casefold(): label for label in sides}
    if stranger := next((each for each in named if each.casefold() not in known), None):
        raise UnsureOfSpeaker(f"Nobody in it is called {stranger[:60]!r}.", people)
    judged = [known[each.casefold()] for each in named]
    if not judged and not is_sure:
        raise UnsureOfSpeaker("It may be a conversation.", people)
    judged = judged or [label for label in people if sides[label] == "assistant"]
    if not judged:
        judged = [label for label in people if sides[label] != "user"]
    if not named and len(judged) != 1:
        raise UnsureOfSpeaker("It is a conversation, and it is not clear whom to judge.", people)
    return {label: "judged" if label in judged else "context" for label in sides}


def role(label: str, part: Part) -> str:
    if part == "judged":
        return "assistant"
    side = side_of(label)
    is_plumbing = side in ("system", "tool")
    return label if label == "developer" else side if side and is_plumbing else "user"


def in_words(speakers: Cast) -> str | None:
    judged, others = (
        [s for s, p in speakers.items() if p == part] for part in ("judged", "context")
    )
    if not others:
        return f"The whole text was judged, with the words of {_and(judged)}." if judged else None
    return f"Judged: the words of {_and(judged)}. Context only: those of {_and(others)}."


def _and(labels: Sequence[str]) -> str:
    return " and ".join(f"“{each}”" for each in labels)
