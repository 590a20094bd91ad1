"""JSON Resume as text that reads, and can be quoted, like a resume.

Every field is rendered, known or not, since the schema has changed and people extend it.
"""

import re
from collections.abc import Iterator

from pydantic import JsonValue

_SECTIONS = tuple(
    """
    work volunteer education projects awards certificates publications skills languages
    interests references
    """.split()  # noqa: SIM905
)
_NOT_CONTENT = {"$schema", "meta", "image", "picture"}
_TITLES = ("position", "title", "name", "company", "organization", "institution", "language")


def render_resume(value: JsonValue) -> str | None:
    """None if the value is not a JSON Resume."""
    if not isinstance(value, dict):
        return None
    basics = value.get("basics")
    sections = [key for key in _SECTIONS if isinstance(value.get(key), list)]
    declared = re.search("jsonresume|resume-schema", str(value.get("$schema")))
    if not isinstance(basics, dict) or not (
        declared or sections or basics.keys() >= {"name", "label"}
    ):
        return None
    blocks = ["\n".join(_entry(basics))]
    for key in [*sections, *sorted(value.keys() - {"basics", *sections, *_NOT_CONTENT})]:
        section = value[key]
        items = section if isinstance(section, list) else [section]
        if entries := [entry for item in items if (entry := "\n".join(_entry(item)))]:
            blocks += [f"## {_label(key)}", *entries]
    return "\n\n".join(filter(None, blocks))


def _entry(item: JsonValue) -> Iterator[str]:
    if not isinstance(item, dict):
        yield _inline(item)
        return
    fields = {key: value for key, value in item.items() if key not in _NOT_CONTENT}
    if title := _inline([fields.pop(key, None) for key in _TITLES]):
        yield title
    if _inline(fields.get("startDate")) and _inline(fields.get("endDate")):
        yield f"{_inline(fields.pop('startDate'))} to {_inline(fields.pop('endDate'))}"
    for key, value in fields.items():
        if not _inline(value):
            continue
        if isinstance(value, list) and key != "keywords":
            yield f"{_label(key)}:"
            yield from (f"- {text}" for text in map(_inline, value) if text)
        else:
            yield f"{_label(key)}: {_inline(value)}"


def _inline(value: JsonValue) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case list():
            return ", ".join(filter(None, map(_inline, value)))
        case dict():
            texts = ((_label(key).lower(), _inline(item)) for key, item in value.items())
            return "; ".join(f"{label}: {text}" for label, text in texts if text)
        case _:
            return str(value).strip()


def _label(key: str) -> str:
    return "URL" if key == "url" else re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", key).capitalize()
