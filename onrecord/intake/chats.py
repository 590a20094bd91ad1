"""Conversations as people paste them, reduced to who said what, under the labels that they had.

A label is found by its layout, in any language. Times are left out, as they are from JSON.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import groupby
from textwrap import dedent
from typing import NamedTuple

import regex

from onrecord.intake.speakers import may_be_a_speaker, side_of
from onrecord.intake.transcripts import Turn, unfenced

_DAY = r"(?:\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\p{L}{3,9}\.? \d{1,2},? \d{4}|Today|Yesterday)"
_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d{1,6})?)?(?: ?[AaPp]\.?[Mm]\b\.?|Z|[+-]\d\d:?\d\d| UTC)?"
_TIME = rf"(?P<time>[\[(]?(?:{_DAY}(?:,? (?:at )?|T))?{_CLOCK}(?:,? {_DAY})?[\])]?)"
_NAME = r"(?:~ ?)?(?P<name>[\p{L}@+][\p{L}\p{M}\p{N}\p{So}\u200d .,'’@+#_/()-]{0,49}?)"
_BOLD, _LEAD = r"(?P<bold>\*{1,2}|__)?", r"(?P<lead>[-*•>] |\d{1,3}\. )?(?:\p{So}\ufe0f? ?)?"
_FIRST, _AFTER = rf"(?:{_TIME}(?: ?[-–|\t] ?| )?)?", rf"(?:,? ?[-–—·|\t]? ?{_TIME})?"
_LABEL = rf"{_FIRST}{_BOLD}{_NAME}(?P=bold)?{_AFTER}"
_SAID = r"(?P<said>.*)"
_LAYOUTS = {
    name: regex.compile(pattern)
    for name, pattern in {
        "zoom": rf"{_TIME}\sFrom {_NAME}(?: [Tt]o [^:]{{1,60}}?)? ?: ?{_SAID}",
        "said": rf"(?:#{{1,6}} )?{_NAME} said:",
        "colon": rf"{_LEAD}{_LABEL}(?: says| said)? ?[:：](?!\d|//)(?P=bold)?{_SAID}",
        "brackets": rf"{_FIRST}(?:<v |[<\[【]){_NAME}[>\]】](?!\()[:：]?{_SAID}",
        "above": rf"(?P<lead>#{{1,6}} )?{_LABEL}",
        "dash": rf"{_LABEL}(?: [-–—|] |\t|> ){_SAID}",
    }.items()
}
_WEAK = ("above", "dash", "brackets")
"""Headings, lists and markup look like these, so a bare name in one proves nothing."""
_CUE = regex.compile(rf"(?m)^(?:WEBVTT.*|(?:[\w/-]+\n)?{_CLOCK} --> {_CLOCK}.*)$|</v>")
_TIME_ALONE = regex.compile(rf"(?m)(?<=^.{{1,50}})\n({_TIME})$")
_INLINE = re.compile(r"(?:\s+[/|])?\s+(?=([^\W\d]{2,20}) ?[:：] )")
_FENCE = re.compile(r"\s*```[^`]*")
_UNSEEN = re.compile("[\ufeff\u200e\u200f\u202a-\u202e]")
_LABEL_WITHIN = 150
_HEADER_LINES = 12
MAX_SPEAKERS = 20


class Chat(NamedTuple):
    header: str
    """Whatever stands before the first turn."""
    turns: tuple[Turn, ...]
    is_sure: bool
    """False if it may as well be a document that has labels in it."""


class _Mark(NamedTuple):
    line: int
    name: str
    said: str
    layout: str
    style: tuple[object, ...]
    is_timed: bool


def read_chat(text: str, named: Collection[str] = ()) -> Chat | None:
    """`None` for a text that is no conversation. `named` are speakers, whatever they look like."""
    text = _UNSEEN.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    text = _CUE.sub("", text) if " --> " in text else text
    # Some chat windows put the time on a line of its own, under the name.
    text = _TIME_ALONE.sub(r" \1", text) if len(_TIME_ALONE.findall(text)) > 1 else text
    text, told = unfenced(text), {each.casefold() for each in named}
    return _read(text.split("\n"), told) or _read_run_together(text, told)


def _read_run_together(text: str, told: Collection[str]) -> Chat | None:
    """A spreadsheet's cell or a command's argument may have lost its line breaks."""

    def broken(space: re.Match[str]) -> str:
        return "\n" if side_of(space[1]) or space[1].casefold() in told else space[0]

    is_one_line = "\n" not in text.strip()
    chat = _read(_INLINE.sub(broken, text).split("\n"), told) if is_one_line else None
    return chat if chat and not chat.header else None


def _read(lines: list[str], told: Collection[str]) -> Chat | None:
    found = list(_marks(lines, told))
    marks = _spoken(found, lines, told)
    names = {each.name for each in marks}
    if not 2 <= len(names) <= MAX_SPEAKERS:
        return None
    header = [each for each in lines[: marks[0].line] if each.strip()]
    sides = set(map(side_of, names))
    is_told = any(each.casefold() in told for each in names)
    # A timetable has times too, and no label in it comes twice.
    is_timed = all(each.is_timed for each in marks) and len(names) < max(3, len(marks))
    is_plain = is_timed or {"assistant", "user"} <= sides
    begins = len(header) <= _HEADER_LINES
    takes_turns = len(list(groupby(each.name for each in marks))) > len(names)
    is_all = not header and len(marks) == len(found)
    if not (is_told or is_plain or (begins and takes_turns) or (is_all and _talks(marks))):
        return None
    ends = [*(each.line for each in marks[1:]), len(lines)]
    turns = [
        Turn(role=mark.name, text=_joined(mark, lines[mark.line + 1 : end]))
        for mark, end in zip(marks, ends, strict=True)
    ]
    if len({each.role for each in turns if each.text}) < 2:
        return None
    is_sure = is_told or (
        begins and (is_plain or "assistant" in sides or (takes_turns and "user" in sides))
    )
    return Chat("\n".join(header).strip(), tuple(each for each in turns if each.text), is_sure)


def _marks(lines: list[str], told: Collection[str]) -> Iterator[_Mark]:
    """Every line that is laid out like the start of a turn."""
    in_code, fences = False, [n for n, each in enumerate(lines) if _FENCE.fullmatch(each)]
    paired = set(fences[: len(fences) // 2 * 2])  # One that is left open hides no later turn.
    spelling: dict[str, str] = {}
    for number, line in enumerate(lines):
        in_code ^= number in paired
        start = re.sub("[ \xa0\u202f]+", " ", line.strip()[:_LABEL_WITHIN])
        for layout, pattern in _LAYOUTS.items() if start and not in_code else ():
            if not (match := pattern.fullmatch(start)):
                continue
            parts = match.groupdict()
            name = parts["name"].strip(" ,-")
            is_role = name.casefold() in told or side_of(name) is not None
            if layout in _WEAK and name[-1] in ".,":
                continue  # A sentence.
            if name.casefold() in told or may_be_a_speaker(name):
                if layout == "above" and not (parts["time"] or parts["lead"] or parts["bold"]):
                    is_role = is_role and (name.casefold() in told or len(name.split()) == 1)
                if layout in _WEAK and not (is_role or parts["time"] or start[0] == "<"):
                    continue
                indent = len(line) - len(line.lstrip())
                style = layout, indent, *(bool(parts.get(e)) for e in ("lead", "bold", "time"))
                label = start[: match.start("said")] if "said" in parts else start
                name = spelling.setdefault(name.casefold(), name)
                yield _Mark(number, name, _after(line, label), layout, style, style[-1] is True)
                break


def _after(line: str, label: str) -> str:
    """The rest of the line as it was typed, which the label's spacing may not have been."""
    return re.sub(r"\s*".join(["^", *map(re.escape, label.split())]), "", line)


def _spoken(marks: list[_Mark], lines: list[str], told: Collection[str]) -> list[_Mark]:
    """Those that begin a turn. What a speaker writes can have labels in it too."""

    def is_role(mark: _Mark) -> bool:
        return mark.name.casefold() in told or side_of(mark.name) is not None

    first = next((each for each in marks if each.is_timed or is_role(each)), None)
    timed = [each for each in marks if each.is_timed]
    if len({each.name for each in timed}) > 1 and first and first.is_timed:
        return timed  # An export puts a time on every turn, so a line with none is in one.
    if not (first := first or next(iter(marks), None)):
        return []
    alike = [each for each in marks if each.style == first.style]
    counts = Counter(each.name for each in alike)
    roles = {each.name for each in alike if is_role(each)}
    one_a_line = len(alike) == sum(bool(each.strip()) for each in lines[alike[0].line :])
    lacks_a_side = len(roles) < 2 and sum(count > 1 for count in counts.values()) < 2
    # One more name is a colleague who joins. Several are a list, such as "Windows:" and "Linux:".
    lone = sum(count == 1 and name not in roles for name, count in counts.items())
    kept: list[_Mark] = []
    for mark in marks:
        if is_role(mark):
            # A quoted or indented line is part of a turn, even if it quotes the other side.
            is_quoted = mark.style[1:3] > first.style[1:3] and (
                len(roles) > 1 or mark.name in roles
            )
            begins = not is_quoted and (mark.layout == first.layout or mark.layout not in _WEAK)
        else:
            is_listed = bool(kept) and _is_in_a_list(lines, kept[-1], mark)
            is_likely = counts[mark.name] > 1 or lacks_a_side or (one_a_line and lone == 1)
            is_header = len(roles) > 1 and mark.line < first.line and counts[mark.name] == 1
            begins = mark.style == first.style and is_likely and not (is_listed or is_header)
        if begins:
            kept.append(mark)
    return kept


def _is_in_a_list(lines: list[str], turn: _Mark, mark: _Mark) -> bool:
    """Whether a line of the turn, with no blank line since, announced it with a colon."""
    for line in reversed([turn.said, *lines[turn.line + 1 : mark.line]]):
        if not line.strip() or line.rstrip().endswith(":"):
            return bool(line.strip())
    return False


def _talks(marks: list[_Mark]) -> bool:
    """Each speaks once, as in a form, but in words and under what could be a name."""
    named = all(side_of(e.name) or not e.name[0].islower() or "." in e.name for e in marks)
    return named and len(marks) <= 3 and all(any(map(str.isalpha, e.said)) for e in marks)


def _joined(mark: _Mark, more: list[str]) -> str:
    said = "\n".join([mark.said, dedent("\n".join(more))]).strip()
    return said.removesuffix(f"</{mark.name}>").rstrip()
