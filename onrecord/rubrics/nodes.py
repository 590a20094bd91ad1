"""A rubric as it was typed, in any format: values that know their line and have no type yet."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NoReturn

from onrecord.errors import RubricError
from onrecord.tables.reading import fold

MAX_BYTES = 1_000_000
MAX_VALUES = 50_000
MAX_DEPTH = 40
_MAX_SHOWN = 50


@dataclass(frozen=True, slots=True)
class Scalar:
    line: int
    text: str
    style: Literal["bare", "quoted", "literal"]
    """`bare` is unquoted YAML. `literal` is a JSON number, true, false or null."""
    comment: str = ""
    """The `#` comment that follows a bare value, with the space before it."""

    @property
    def is_null(self) -> bool:
        return self.style != "quoted" and self.text.lower() in ("", "~", "null")


@dataclass(frozen=True, slots=True)
class Items:
    line: int
    items: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class Fields:
    line: int
    pairs: tuple[tuple[Scalar, "Node"], ...]

    def get(self, key: str) -> "Node | None":
        return next((value for each, value in self.pairs if fold(each.text) == fold(key)), None)


Node = Scalar | Items | Fields


class Problems:
    """Collects what is wrong with one file, so that its author hears everything at once."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.ignored: list[str] = []
        """What was passed over, and may have been meant. It does not stop the reading."""
        self._found: dict[tuple[int, str], None] = {}

    def __bool__(self) -> bool:
        return bool(self._found)

    def add(self, line: int, problem: str) -> None:
        self._found[line, problem] = None
        if len(self._found) > _MAX_SHOWN:
            self.stop(max(each for each, _ in self._found), "there may be more; fix these first")

    def stop(self, line: int, problem: str) -> NoReturn:
        """For a problem that makes the rest of the file unreadable."""
        self._found[line, problem] = None
        raise self.error() from None

    def error(self) -> RubricError:
        found = sorted(self._found, key=lambda each: each[0])
        return RubricError("\n".join(f"{self.name}:{line}: {text}" for line, text in found))


def excerpt(text: str) -> str:
    """A user's text, made short and safe for a one-line message."""
    text = text if len(text) <= 60 else f"{text[:57]}..."
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def closest(word: str, choices: Iterable[str]) -> str | None:
    folded = {fold(choice): choice for choice in choices}
    matches = difflib.get_close_matches(fold(word[:100]), folded, n=1, cutoff=0.72)
    return folded[matches[0]] if matches else None
