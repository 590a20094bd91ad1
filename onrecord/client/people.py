"""Whether the person whom a caller names is the one whose case a key leads to."""

import unicodedata
from typing import NamedTuple


class Person(NamedTuple):
    email: str | None
    name: str | None

    def matches(self, other: "Person") -> bool | None:
        """By email or, failing that, by name. `None` if the two have neither in common."""
        for ours, theirs in zip(self, other, strict=True):
            if ours and theirs:
                return _folded(ours) == _folded(theirs)
        return None


def _folded(text: str) -> list[str]:
    return unicodedata.normalize("NFC", text).lower().split()
