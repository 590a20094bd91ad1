"""One typed value from the text of a scalar. Each function raises `ValueError` with a remedy."""

import math
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

from pydantic import JsonValue

from onrecord.rubrics.nodes import Scalar, closest, excerpt
from onrecord.rubrics.yaml_slips import QUOTE_IT
from onrecord.tables.decoding import join_surrogates
from onrecord.tables.reading import fold

# Spreadsheets write TRUE and FALSE in the language of their menus.
YES = {"true", "yes", "y", "on", "1", "x", "✓", "✔", "wahr", "vrai", "verdadero", "vero", "waar"}
_NO = {"false", "no", "n", "off", "0", "falsch", "faux", "falso", "onwaar"}
_NUMBER = re.compile(r"([-+]?(?:[0-9]{1,30}[.,]?[0-9]*|[.,][0-9]+)(?:e[-+]?[0-9]{1,3})?) ?(%?)")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}(?:([,. _'])[0-9]{3})(?:\1[0-9]{3}){0,5}")
_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_CURLY = re.compile(r"[“„][^“”]*[”“]|‘[^‘]*’")
_LARGEST = 2**53 - 1  # Beyond it, canonical JSON has no digest.


def boolean(text: str) -> bool:
    word = _plain(text).removesuffix(".")
    if word not in YES and word not in _NO:
        raise ValueError("write yes or no")
    return word in YES


def number(text: str) -> float:
    """Reads `0.5`, `0,5` and `50%` alike."""
    text = _plain(text)
    if (grouped := _GROUPED.fullmatch(text)) and grouped[1] != ".":
        if grouped[1] == "," and text.count(",") == 1:
            raise ValueError(either_reading(text))
        text = text.replace(grouped[1], "")
    if not (match := _NUMBER.fullmatch(text)):
        raise ValueError("write a number, such as 2 or 0.5")
    value = Decimal(match[1].replace(",", ".")) / (100 if match[2] else 1)
    if abs(value) > _LARGEST:
        raise ValueError("that number is too large")
    return float(value)


def whole_number(text: str) -> int:
    # No count has three decimals, so 200,000 can only be thousands. 200.000 could be either.
    if grouped := _GROUPED.fullmatch(text := _plain(text)):
        if grouped[1] == "." and text.count(".") == 1:
            raise ValueError(either_reading(text))
        text = text.replace(grouped[1], "")
    if not _NUMBER.fullmatch(text) or "%" in text or not number(text).is_integer():
        raise ValueError("write a whole number, such as 3")
    return int(number(text))


def either_reading(text: str) -> str:
    whole, fraction = re.split("[.,]", text)
    # A fourth decimal cannot be mistaken for thousands.
    decimal = f"{whole}.{fraction}0" if fraction[-1] != "0" else f"{float(f'{whole}.{fraction}'):g}"
    return f"that can be read in two ways, so write {whole}{fraction} or {decimal}"


def choice(text: str, choices: Sequence[str]) -> str:
    if found := next((each for each in choices if fold(each) == fold(text)), None):
        return found
    if guess := closest(text, choices):
        raise ValueError(f'did you mean "{guess}"?')
    raise ValueError(f"write one of {', '.join(choices)}")


def prose(scalar: Scalar) -> str:
    """Text, unless YAML has visibly read it as something other than what was typed."""
    text = join_surrogates(scalar.text)  # YAML leaves the two escapes of an emoji apart.
    if text.count("\ufffd") > scalar.text.count("\ufffd"):
        raise ValueError("it holds a broken character, so retype it")
    if scalar.style == "bare" and _CURLY.fullmatch(text):
        raise ValueError('curly quotes would become part of it, so use straight ones (") or none')
    return text


def refuse_cut(scalar: Scalar) -> None:
    """`Order #12` is a text that `#` cut short. `Order.  # note` is a text and a comment."""
    if not scalar.comment:
        return
    space, rest = scalar.comment.split("#", 1)
    is_set_apart = len(space) > 1 or scalar.text.endswith((".", "?", "!"))
    if rest[:1].isdigit() or not (is_set_apart or (not scalar.text and rest[:1] == " ")):
        raise ValueError(
            f'YAML drops "#{excerpt(rest)}" as a comment, so {QUOTE_IT}, '
            "or put two spaces before a real comment"
        )


def json_value(scalar: Scalar, *, keep_digits: bool) -> JsonValue:
    """Where any type may stand. With `keep_digits`, `1.10` could be a version, and is refused."""
    text = scalar.text
    if scalar.style != "quoted":
        if scalar.is_null:
            refuse_cut(scalar)
            return None
        if text.lower() in ("true", "false"):
            return text.lower() == "true"
        if _JSON_NUMBER.fullmatch(text):
            if not math.isfinite(value := float(text)) or abs(value) > _LARGEST:
                raise ValueError("that number is too large, so put it in quotes")
            is_typed_out = text in (repr(value), str(int(value)))
            if keep_digits and scalar.style == "bare" and not is_typed_out:
                raise ValueError(f'write {value!r} for a number or "{text}" for text')
            return int(text) if text.lstrip("-").isdigit() else value
        refuse_cut(scalar)
    return prose(scalar)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().lower().replace("−", "-")
