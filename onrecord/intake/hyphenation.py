"""Mending words that a typesetter broke across lines."""

import re
from collections.abc import Sequence

_BROKEN = re.compile(r"(?<![\w-])([\w-]*[^\W_])[-\u2010]\n([^\W_]+)(\S*) ?\n?")
_WORD = re.compile(r"[^\W_]+(?:-[^\W_]+)*")
_KEEP_HYPHEN_AFTER = {
    "self",
    "well",
    "cross",
    "full",
    "non",
    "high",
    "low",
    "long",
    "real",
    "third",
}
_KEEP_HYPHEN_BEFORE = {"based", "driven", "level", "scale", "oriented", "facing", "term", "related"}


def rejoin(pages: Sequence[str]) -> list[str]:
    """Whether the hyphen belongs to the word is judged by the rest of the document."""
    known = {word for page in pages for word in _WORD.findall(_BROKEN.sub(" ", page).lower())}

    def mend(match: re.Match[str]) -> str:
        head, tail, rest = match.groups()
        return f"{head}{'-' * _is_compound(head, tail, rest, known)}{tail}{rest}\n"

    return [_BROKEN.sub(mend, page).rstrip("\n") for page in pages]


def _is_compound(head: str, tail: str, rest: str, known: set[str]) -> bool:
    first, second = head.lower(), tail.lower()
    if first + second in known:
        return False
    if not (head[-1].isalpha() and tail.isalpha()) or head[-1].isupper() != tail[0].isupper():
        return True
    return (
        f"{first}-{second}" in known
        or "-" in head + rest[:1]
        or first in _KEEP_HYPHEN_AFTER
        or second in _KEEP_HYPHEN_BEFORE
        or (min(len(first), len(second)) > 3 and {first, second} <= known)
    )
