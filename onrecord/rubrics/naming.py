"""Ids for those who gave only words, and words for those who should not have to read ids."""

import re
import unicodedata
from collections.abc import Collection
from itertools import chain, count

import regex

from onrecord.rubrics.schema import Criterion, Rubric

_LONGEST_ID = 60
_LONGEST_TITLE = 80
_FILLERS = frozenset(
    """
    a about all also always an and are as at be by for from has have in is it its matters most must
    of on or should that the their they this to was were with
    """.split()  # noqa: SIM905
)


def id_from(words: str, joiner: str = "_", most: int = 4) -> str:
    """Empty if there is no letter or digit to make one of."""
    return unicodedata.normalize("NFC", joiner.join(_words(words)[:most]))[:_LONGEST_ID].strip(
        joiner
    )


def id_from_keywords(words: str) -> str:
    own = words.rpartition(": ")[2]  # Its heading is the same for all that stand under it.
    parts = [each.rstrip("+#") for each in keywords(own) or keywords(words)]
    return "_".join(parts[:4])[:40]


def keywords(words: str) -> list[str]:
    found = re.findall(r"[^\W_]+[+#]*", re.sub("['’]", "", words.lower()))
    return [each for each in found if each not in _FILLERS]


def unused(id: str, taken: Collection[str]) -> str:
    numbered = (f"{id}_{n}" for n in count(2))
    return next(each for each in chain([id], numbered) if each not in taken)


def title_of(criterion: Criterion) -> str:
    """For staff only, since without a label it is the criterion's text."""
    return criterion.label or _shortened(criterion.text)


def is_made_from(id: str, text: str) -> bool:
    """Whether nobody chose this id. Policy 2 asks by this, so its answers must never change."""
    for made in filter(None, (id_from(text), id_from_keywords(text))):
        # The last word may have been edited since, as when "within 4 weeks" becomes 6.
        stem = made.rpartition("_")[0] if made.count("_") >= 3 else None
        if re.fullmatch(rf"{re.escape(made)}(_\d+)?", id) or (stem and id.startswith(f"{stem}_")):
            return True
    return False


def name_of(id: str, label: str | None, text: str) -> str:
    """What its owner calls a criterion: by its label, or by its id if they chose that."""
    return label or (_shortened(text) if is_made_from(id, text) else id)


def titles_in(rubric: Rubric) -> dict[str, str]:
    """By id, in every variant."""
    own = (each for variant in rubric.variants for each in variant.criteria)
    return {each.id: title_of(each) for each in (*own, *rubric.criteria)}


def _words(text: str) -> list[str]:
    return regex.findall(r"\w+", regex.sub("['’]", "", text.lower()))


def _shortened(text: str) -> str:
    text = " ".join(text.split()).removesuffix(".")
    return text if len(text) <= _LONGEST_TITLE else f"{text[:77].rstrip()}…"
