"""Text, yes or no, and choices."""

from collections.abc import Iterator

import regex
from pydantic import JsonValue

from onrecord.rubrics.schema import ValueSpec
from onrecord.values.writer import Writer

_ANSWER = regex.compile(
    r"\W*(?:(?<yes>yes|yeah|yep|yup|ja|sí|oui|sim|true)|no|nope|nah|nein|non|não|false)\s*(?:$|[,.!;:–-])",
    regex.IGNORECASE,
)
_NEGATION = regex.compile(r"\b(?:not?|never|except|cannot)\b|n['’]t\b", regex.IGNORECASE)


def text(spec: ValueSpec, words: str, writer: Writer) -> Iterator[JsonValue]:
    if spec.pattern is None:
        yield " ".join(words.split())
        return
    try:
        yield from [each[0] for each in regex.finditer(spec.pattern, words, timeout=2) if each[0]]
    except TimeoutError:
        return


def boolean(spec: ValueSpec, words: str, writer: Writer) -> Iterator[JsonValue]:
    """Only a yes or no that stands alone: "No problem" is neither."""
    if match := _ANSWER.match(words):
        yield bool(match["yes"])


def choice(spec: ValueSpec, words: str, writer: Writer) -> Iterator[JsonValue]:
    yield from named(spec, words)


def named(spec: ValueSpec, words: str) -> list[str]:
    """The options that are named. In "anything but not nights", naming one is not choosing it."""
    longest_first = sorted(spec.options, key=len, reverse=True)
    names = regex.compile(r"(?<!\w)\L<options>(?!\w)", regex.IGNORECASE, options=longest_first)
    if _NEGATION.search(names.sub("", words)):
        return []
    found = {each.casefold() for each in names.findall(words)}
    return [each for each in spec.options if each.casefold() in found]


def choices(spec: ValueSpec, words: str, writer: Writer) -> Iterator[JsonValue]:
    if found := list(choice(spec, words, writer)):
        yield found
