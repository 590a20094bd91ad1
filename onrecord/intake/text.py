"""The formats that are text already: plain, logs, Markdown, CSV and JSON."""

import json
import re
import unicodedata
from collections import Counter
from itertools import islice

from onrecord.errors import UnreadableError
from onrecord.intake.extraction import Extraction, extracted, row
from onrecord.intake.resumes import render_resume
from onrecord.intake.transcripts import (
    Conversation,
    load_json,
    loosely_read,
    read_conversation,
    render_transcript,
)
from onrecord.tables.decoding import decode
from onrecord.tables.delimited import split_text
from onrecord.tables.rows import Sheet

_BINARY_SUFFIXES = ("pdf", "docx", "xlsx", "odt", "ods", "png", "jpg")
# Code comes first, so that a comment shown as an example stays. An open fence runs to the end.
_MARKDOWN_UNSEEN = re.compile(
    r"(?ms)^ {0,3}(?P<fence>```|~~~).*?(?:^ {0,3}(?P=fence)|\Z)|`[^`\n]++`"
    r"|<!--(?P<comment>(?:(?!<!--).)*?)-->"
    r"|<(?P<tag>span|div|p)\b[^<>]{0,200}?"
    r"(?:\shidden\b|display: ?none|visibility: ?hidden|font-size: ?0(?![.\d]))[^<>]{0,200}>"
    r"(?P<element>(?:(?!<(?P=tag)\b).)*?)</(?P=tag)>"
)
_FENCE = re.compile(r"(?m)^```\w{0,10}(?=\r?$)")
_JSON_ESCAPES = re.compile(
    r"(?:\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.)[\u0300-\u036f]*+"
    "|[\x7f-\x9f\xad\u200b\u2028\u2029\u2060\ufeff\ufffe\uffff]"
)


def read_text(data: bytes, name: str, charset: str | None = None) -> Extraction:
    text, warnings = decode(data, charset)
    suffix = name.lower().rpartition(".")[2]
    named_json = suffix in ("json", "jsonl", "ndjson") and bool(text.strip())
    if named_json or text.lstrip().startswith(("{", "[")):
        try:
            return _json(_FENCE.sub("", text) if named_json else text, warnings)
        except (ValueError, RecursionError) as error:
            problem = _json_problem(error)
        if conversation := loosely_read(text):
            return _transcript(conversation, text, warnings)
        # A log with a torn line is still useful. A conversation read as text would show the
        # reasoning that it is meant to leave out.
        if suffix == "json" or (named_json and '"role"' in text):
            raise UnreadableError(f"it is damaged JSON ({problem}); correct it, or rename it .txt")
        if named_json:
            warnings += (f"it is damaged JSON ({problem}), and was read as text",)
    if suffix in ("csv", "tsv", "xls"):  # Exporters often give that name to a table in text.
        return _csv(text, warnings)
    if suffix in ("md", "markdown"):
        return _markdown(text, warnings)
    if suffix in _BINARY_SUFFIXES:
        warnings += (f"it is named as {suffix.upper()} but holds plain text, and was read as text",)
    return extracted(text, "text/plain", "text/1", warnings=warnings)


def _json(text: str, warnings: tuple[str, ...]) -> Extraction:
    value = load_json(text)
    if conversation := read_conversation(value):
        return _transcript(conversation, text, warnings)
    if resume := render_resume(value):
        # As plain text, since `application/json` would promise that the text can be parsed.
        return extracted(resume, "text/plain", "json-resume/1", warnings=warnings, omitted=[text])
    readable = _JSON_ESCAPES.sub(_readable_escape, text)
    return extracted(readable, _json_type(text), "json/1", warnings=warnings)


def _transcript(conversation: Conversation, text: str, warnings: tuple[str, ...]) -> Extraction:
    body, warnings = render_transcript(conversation.turns), warnings + conversation.warnings
    return extracted(body, "text/plain", "transcript/1", warnings=warnings, omitted=[text])


def _json_type(text: str) -> str:
    """Of text that has been read as one value, or as one on each line."""
    try:
        json.loads(text)
    except json.JSONDecodeError:
        return "application/jsonl"
    return "application/json"


def _readable_escape(match: re.Match[str]) -> str:
    """Spell out escaped letters, so they can be quoted; escape what cleaning would corrupt."""
    value: str = json.loads(f'"{match[0]}"')
    if value.isprintable() and value[0] not in '"\\' and not unicodedata.combining(value[0]):
        return value
    return json.dumps(value)[1:-1].replace("\x7f", "\\u007f")


def _json_problem(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"line {error.lineno}, column {error.colno}: {error.msg}"
    return (
        "it is nested too deeply" if isinstance(error, RecursionError) else "a number is too long"
    )


def _markdown(text: str, warnings: tuple[str, ...]) -> Extraction:
    hidden: list[str] = []

    def set_aside(match: re.Match[str]) -> str:
        if match["comment"] is None and match["element"] is None:
            return match[0]
        hidden.append(match["comment"] or match["element"] or "")
        return "\n" * match[0].count("\n")

    shown = _MARKDOWN_UNSEEN.sub(set_aside, text) if "<" in text else text
    return extracted(shown, "text/markdown", "markdown/1", hidden=hidden, warnings=warnings)


def _csv(text: str, warnings: tuple[str, ...]) -> Extraction:
    """One line a row, the same whichever separator and quoting the file was saved with."""
    lines = []
    for each in max(split_text(text), key=_regularity).rows():
        if each.fault:
            warnings += (f"its CSV quoting fails at line {each.line}, so it was read as text",)
            return extracted(text, "text/plain", "text/1", warnings=warnings)
        lines.append(row(each.cells))
    return extracted("\n".join(lines), "text/csv", "csv/2", warnings=warnings)


def _regularity(sheet: Sheet) -> tuple[int, bool]:
    """How many of the first rows have the same number of cells. Decimal commas lose a tie."""
    widths = Counter(len(each.cells) for each in islice(sheet.rows(), 200) if each.cells[1:])
    return max(widths.values(), default=0), bool(widths) and sheet.separator in (";", "\t")
