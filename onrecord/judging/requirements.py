"""Cuts what an owner typed or pasted into single requirements, by its layout alone.

No word is changed, so this works in any language.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

_ITEM = re.compile(r"(?:[-*+–—]\s+|[•·▪◦●]\s*|\(?(?:\d{1,3}|[a-z])[.)]\s+)(?:\[[ xX]\]\s+)?")
_RULE = re.compile(r"[-=*_~\s]*")
_TITLE = re.compile(r"#{1,6}\s+(.+)|\*\*([^*]+)\*\*:?")
_STOP = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
_ABBREVIATION = re.compile(r"(?:^|\W)(?:[A-Z][a-z]{0,2}|\w\.\w|vs|incl|approx)\.$")
_WRAPPED = 60
"""A line this long, with no stop, may have been broken by an editor and not by its writer."""


@dataclass(frozen=True, eq=False)
class _Line:
    text: str
    indent: int
    is_item: bool
    after_blank: bool

    @property
    def heading(self) -> str | None:
        title = _TITLE.fullmatch(self.text)
        if title and not self.is_item:
            return (title[1] or title[2]).rstrip(":") + ":"
        return self.text if self.text.endswith((":", "：")) else None


def split(text: str) -> list[str]:
    """A list's item is one requirement, and so is each sentence outside a list.

    A heading stays in front of all that stands under it: "Never:" turns its items round.
    """
    found: list[str] = []
    above: list[tuple[_Line, str]] = []
    lines = _lines(text)
    for place, line in enumerate(lines):
        while above and not _is_under(above[-1][0], lines[place - 1], line):
            above.pop()
        lead, words = [each for _, each in above], line.heading or line.text
        parts = [words] if line.is_item else sentences(words)
        if line.heading and place + 1 < len(lines) and _is_under(line, line, lines[place + 1]):
            above.append((line, parts.pop()))
        found += (" ".join([*lead, each]) for each in parts)
    return found


def sentences(text: str) -> list[str]:
    """In doubt a stop ends nothing, since half a requirement can mean its opposite."""
    found: list[str] = []
    for part in filter(None, _STOP.split(text)):
        runs_on = part[0].islower() or part[0].isdigit() or not any(map(str.isalnum, part))
        if found and (runs_on or _ABBREVIATION.search(found[-1][-12:])):
            found[-1] += f" {part}"
        else:
            found.append(part)
    return found


def _is_under(heading: _Line, previous: _Line, line: _Line) -> bool:
    if heading.is_item:
        return line.indent > heading.indent
    if line.is_item or previous is heading:
        return True
    return not (line.after_blank or previous.is_item or line.heading)


def _lines(text: str) -> list[_Line]:
    lines: list[_Line] = []
    for paragraph in _paragraphs(text):
        # Prose begins with a capital and ends with a stop. A list typed in lower case does not.
        is_prose = paragraph[0].text[0].isupper() and paragraph[-1].text[-1] in ".!?"
        lines.append(paragraph[0])
        for before, line in pairwise(paragraph):
            last = lines[-1]
            hangs = last.is_item and line.indent > last.indent
            wraps = is_prose and len(before.text) >= _WRAPPED and before.text[-1] not in ".!?;"
            if not (line.is_item or last.heading) and (hangs or (wraps and line.text[0].islower())):
                lines[-1] = replace(last, text=f"{last.text} {line.text}")
            else:
                lines.append(line)
    return lines


def _paragraphs(text: str) -> Iterator[list[_Line]]:
    paragraph: list[_Line] = []
    for raw in [*text.expandtabs(4).splitlines(), ""]:
        if not _RULE.fullmatch(raw):
            words = " ".join(raw.split())
            item = _ITEM.match(words)
            rest, indent = words[item.end() :] if item else "", len(raw) - len(raw.lstrip())
            paragraph.append(_Line(rest or words, indent, bool(rest), not paragraph))
        elif paragraph:
            yield paragraph
            paragraph = []
