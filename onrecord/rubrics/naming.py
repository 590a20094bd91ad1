"""Ids for those who gave only words, and words for those who should not have to read ids."""

import unicodedata
from collections.abc import Collection
from itertools import chain, count

import regex

from onrecord.rubrics.schema import Criterion, Rubric

_LONGEST_ID = 60
_LONGEST_TITLE = 80
_CUT_WORDS = 3
"""People choose shorter ids than this from a text's words, such as `order_number`."""


def id_from(words: str, joiner: str = "_", most: int = 4) -> str:
    """Empty if there is no letter or digit to make one of."""
    return unicodedata.normalize("NFC", joiner.join(_words(words)[:most]))[:_LONGEST_ID].strip(
        joiner
    )


def unused(id: str, taken: Collection[str]) -> str:
    numbered = (f"{id}_{n}" for n in count(2))
    return next(each for each in chain([id], numbered) if each not in taken)


def title_of(criterion: Criterion) -> str:
    """For staff only, since without a label it is the criterion's text."""
    return criterion.label or _shortened(criterion.text)


def is_cut_from(id: str, text: str) -> bool:
    """Whether an id is only some of its text's words, as one that nobody chose is."""
    parts = regex.sub(r"_\d+$", "", id).split("_")
    words = _words(text)
    return len(parts) >= _CUT_WORDS and set(parts) <= set(words)


def name_of(id: str, label: str | None, text: str) -> str:
    """What its owner calls a criterion: by its label, or by its id if they chose that."""
    return label or (_shortened(text) if is_cut_from(id, text) else id)


def titles_in(rubric: Rubric) -> dict[str, str]:
    """By id, in every variant."""
    own = (each for variant in rubric.variants for each in variant.criteria)
    return {each.id: title_of(each) for each in (*own, *rubric.criteria)}


def _words(text: str) -> list[str]:
    return regex.findall(r"\w+", regex.sub("['’]", "", text.lower()))


def _shortened(text: str) -> str:
    text = " ".join(text.split()).removesuffix(".")
    return text if len(text) <= _LONGEST_TITLE else f"{text[:77].rstrip()}…"
