"""A rubric as tidy YAML, for a person to edit."""

import io
import re
import unicodedata

from pydantic import JsonValue
from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from onrecord.rubrics.schema import Rubric

# Safe without quotes in YAML 1.1 and 1.2 alike, so other tools read the file as we do.
_BARE = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)[^\W\d][^#]*")


def dump_rubric(rubric: Rubric) -> str:
    """YAML without the defaults. It loads again to a rubric with the same digest."""
    return write_yaml(tidied(rubric))


def tidied(rubric: Rubric) -> object:
    """Without the defaults, and with each text in the style that it should be written in."""
    return _tidy(rubric.model_dump(mode="json", exclude_defaults=True))


def write_yaml(document: object) -> str:
    # Loading composes accents unless they are escaped, even one that follows the n of a "\n".
    text = _written(document, escaped=False)
    return text if unicodedata.is_normalized("NFC", text) else _written(document, escaped=True)


def _written(document: object, *, escaped: bool) -> str:
    yaml = YAML(pure=True)
    yaml.indent(mapping=2, sequence=4, offset=2)
    # Folding is off: ruamel can turn a fold in a quoted text into an extra space.
    yaml.width = 1_000_000
    yaml.allow_unicode = not escaped
    out = io.StringIO()
    yaml.dump(document, out)
    return out.getvalue()


def _tidy(value: JsonValue, key: str = "") -> object:
    match value:
        case dict() if key == "levels":
            return {_level(level): _tidy(text) for level, text in value.items()}
        case dict():
            return {_tidy(name): _tidy(each, name) for name, each in value.items()}
        case list():
            return [_tidy(each) for each in value]
        case float() if value.is_integer() and abs(value) < 2**53:
            return int(value)
        case str() if value.isprintable() and _BARE.fullmatch(value):
            return value
        case str() if key and "\n" in value and _fits_a_block(value):
            return LiteralScalarString(value)
        case str():
            return DoubleQuotedScalarString(value)
        case _:
            return value


def _level(key: str) -> object:
    # A tool's arguments may have a field of their own called "levels".
    return int(key) if re.fullmatch(r"0|-?[1-9][0-9]{0,3}", key) else _tidy(key)


def _fits_a_block(text: str) -> bool:
    is_plain = text.replace("\n", "").isprintable() and unicodedata.is_normalized("NFC", text)
    return is_plain and text == text.strip()
