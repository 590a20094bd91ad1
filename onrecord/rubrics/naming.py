"""Ids for those who gave only words, and words for those who should not have to read ids."""

import unicodedata
from collections.abc import Collection
from itertools import chain, count

import regex

from onrecord.rubrics.schema import Criterion, Rubric

_LONGEST_ID = 60
_LONGEST_TITLE = 80


def id_from(words: str, joiner: str = "_", most: int = 4) -> str:
    """Empty if there is no letter or digit to make one of."""
    found = regex.findall(r"\w+", regex.sub("['’]", "", words.lower()))
    return unicodedata.normalize("NFC", joiner.join(found[:most]))[:_LONGEST_ID].strip(joiner)


def unused(id: str, taken: Collection[str]) -> str:
    numbered = (f"{id}_{n}" for n in count(2))
    return next(each for each in chain([id], numbered) if each not in taken)


def title_of(criterion: Criterion) -> str:
    """For staff only, since without a label it is the criterion's text."""
    text = " ".join(criterion.text.split()).removesuffix(".")
    return criterion.label or (text if len(text) <= _LONGEST_TITLE else f"{text[:77].rstrip()}…")


def titles_in(rubric: Rubric) -> dict[str, str]:
    """By id, in every variant."""
    own = (each for variant in rubric.variants for each in variant.criteria)
    return {each.id: title_of(each) for each in (*own, *rubric.criteria)}
