"""Turn a YAML syntax error into the slip that its author probably made."""

import json
import re
from typing import NamedTuple

from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

QUOTE_IT = 'put the whole text in straight double quotes (")'

_ENTRY = re.compile(r"( *(?:- +)?[\w -]{1,40}: +)(\S.*)")
_TAB = re.compile(r"[ -]*(\w+: *)?\t")
_ODD_SPACE = re.compile(r"[ -]*(?:\w+:)?[\xa0\u2000-\u200b\u202f\u3000]")
_TIGHT = re.compile(r"( *(?:- +)?\w+:(?=[^\s/])| *-(?=\w+:))(.*)")


class Slip(NamedTuple):
    line: int
    problem: str
    mended: str | None = None
    """The whole text without this slip."""


def diagnose(text: str, error: Exception) -> Slip:
    if isinstance(error, ReaderError):
        line = text.count("\n", 0, error.position) + 1
        return Slip(line, "the line holds an invisible control character; retype it")
    if not isinstance(error, MarkedYAMLError) or error.problem_mark is None:
        return Slip(1, "this is not valid YAML; check its backslashes and lines that start with %")
    lines = text.split("\n")
    at = min(error.problem_mark.line, len(lines) - 1)
    opened = min(error.context_mark.line, at) if error.context_mark else at
    before = next((each for each in reversed(range(at)) if lines[each].strip()), at)
    context = error.context or ""
    # The parser often notices a slip only on a later line.
    is_inside = any(each in context for each in ("quoted scalar", "flow", "simple key"))
    for index in (opened, at) if is_inside else (at, before):
        # Nobody can say how deep a tab was meant to be, so it is not mended.
        if _TAB.match(lines[index]):
            return Slip(index + 1, "YAML allows no tabs here; use spaces throughout the file")
        if "\t" in lines[index] and "'\\t'" in (error.problem or ""):
            return Slip(index + 1, "the line has a tab in or after its value; use spaces")
        if found := _slip_in(lines[index], error.problem or ""):
            problem, lines[index] = found
            return Slip(index + 1, problem, "\n".join(lines))
    if "quoted scalar" in context:
        return Slip(opened + 1, "a quote that opens here is never closed; close it")
    if "flow" in context:
        return Slip(
            opened + 1,
            "a bracket that opens here is not closed, or text inside it has one of , : # [ ] { }; "
            f"close it, or {QUOTE_IT}",
        )
    if "simple key" in context:
        return Slip(opened + 1, 'the line is not "key: value"; add the colon, or indent it further')
    return Slip(
        at + 1,
        "the line does not fit with those above it; indent it as far as its neighbours, "
        'and check that each key is followed by ": "',
    )


def _slip_in(line: str, complaint: str) -> tuple[str, str] | None:
    """The problem, and the line without it."""
    if _ODD_SPACE.match(line):
        problem = "the line has a non-breaking or other unusual space; retype its spaces"
        return problem, re.sub(r"\s|\u200b", " ", line)
    if tight := _TIGHT.fullmatch(line):
        return f'a space is missing after "{tight[1].strip()}"; add one', f"{tight[1]} {tight[2]}"
    if not (entry := _ENTRY.fullmatch(line.rstrip())):
        return None
    key, value = entry.groups()
    if slip := _slip_in_value(value, complaint):
        return slip, key + json.dumps(value)
    return None


def _slip_in_value(value: str, complaint: str) -> str | None:
    if value[0] == '"' and "\\" in value and "escape" in complaint:
        return "a backslash is special inside double quotes; use single quotes (') instead"
    if value[0] in "\"'":
        if re.fullmatch(r"""("([^"\\]|\\.)*"|'([^']|'')*')(\s+#.*)?""", value):
            return None
        return (
            "the quotes on this line do not enclose the whole text; "
            "put one kind (\" or ') around all of it, and only the other kind inside"
        )
    if value[0] in "[{" and re.search(r"[\]}]\s*[^\s,\]}#][^\]}]*$", value.split(" #")[0]):
        return f'the text starts with "{value[0]}", which is special in YAML; {QUOTE_IT}'
    if re.match(r"[@`%,]|[-?] |\*.*[ *]|[|>](?![-+\d]{0,2}(\s+#.*)?$)", value):
        return f'the text starts with "{value[0]}", which is special in YAML; {QUOTE_IT}'
    if value[0] not in "[{&" and re.search(r":(\s|$)", value.split(" #")[0]):
        curly = ", as curly ones do not count" if value[0] in "“‘„" else ""
        return f"the text contains a colon; {QUOTE_IT}{curly}"
    return None
