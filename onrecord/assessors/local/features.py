"""What calibrated models see of a text: hashed words, an embedding, and a pair for the model.

Stored calibrations hold weights for exactly these, so a change here needs a new format.
"""

import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from onrecord.assessors.local.hypotheses import OPEN_QUESTION, statement
from onrecord.assessors.local.models import Floats, Pair
from onrecord.assessors.local.search import Index
from onrecord.assessors.local.sentences import Sentence
from onrecord.rubrics.schema import Criterion

BUCKETS = 1 << 16
WIDTH = BUCKETS + 384
"""A sentence's features: the buckets, and then its embedding."""
Bag = NDArray[np.int64]
"""The buckets that a text's terms fall in, each once."""

_TOKEN = re.compile(r"[^\W_]+|[?%@$€£]")
_BRIEF = 8
"""A sentence of up to this many words takes much of its sense from its place."""
_PEOPLE = (
    "person|customer|candidate|applicant|user|respondent|requester|patient|caller|client|reporter"
    "|claimant|employee|student|author|writer|owner|stakeholder|tenant|guest|member|speaker"
)
_SPEAKER = re.compile(rf"(?:the )?({_PEOPLE})\b", re.IGNORECASE)
_TELLS = re.compile(
    r"(?:[\w'’-]+ ){0,3}?(?:says|states|names|gives|provides|describes|explains|quotes|reports"
    r"|mentions|lists|specifies|identifies|supplies|tells|shares|cites"
    r"|has (?:given|provided|stated|described|named|supplied))\b(?! that\b)"
    r"|.*\b(?:is|are) (?:given|stated|provided|named|described|specified|known|identified)\.?$",
    re.IGNORECASE,
)


class Rows(NamedTuple):
    """Texts as a matrix: sparse TF-IDF columns of unit length, and then dense ones."""

    bags: list[Bag]
    rarity: Floats
    dense: Floats

    def values(self, bag: Bag) -> Floats:
        return np.asarray(self.rarity[bag] / np.linalg.norm(self.rarity[bag]))


def pairs(criterion: Criterion, sentences: Sequence[Sentence]) -> list[Pair]:
    """Where a person is to say something, the premise shows who is speaking."""
    claim = statement(criterion.text)
    speaker = _SPEAKER.match(claim)
    if speaker and (_TELLS.match(claim) or OPEN_QUESTION.fullmatch(criterion.text.strip())):
        who = speaker[1].lower()
        return [Pair(f'The {who} says: "{each.premise}"', claim) for each in sentences]
    return [Pair(each.premise, claim) for each in sentences]


def sentence_rows(indexes: Sequence[Index], rarity: Floats) -> Rows:
    every = [bag for index in indexes for bag in bags(index.sentences)]
    return Rows(every, rarity, 0.7 * np.vstack([index.vectors for index in indexes]))


def apply(rows: Rows, weights: Floats) -> Floats:
    """Each row's product with each row of weights."""
    sparse = np.array([weights[:, bag] @ rows.values(bag) for bag in rows.bags])
    return np.asarray(sparse + rows.dense @ weights[:, BUCKETS:].T)


def bags(sentences: Sequence[Sentence]) -> list[Bag]:
    result = []
    for index, sentence in enumerate(sentences):
        words = _words(sentence.premise)
        terms = list(_terms(words))
        if len(words) <= _BRIEF:
            before = _words(sentences[index - 1].text)[-3:] if index else ["^"]
            terms += [f"before {word}" for word in before]
            terms += [f"place {min(index, 8)}", "form " + " ".join(map(_form, words))]
            terms += [f"letters {word[at : at + 3]}" for word in words for at in (0, -4)]
        result.append(_hash(terms))
    return result


def bag(text: str) -> Bag:
    return _hash(list(_terms(_words(text))))


def _words(text: str) -> list[str]:
    return _TOKEN.findall(re.sub(r"\d", "0", text.lower()))


def _terms(words: list[str]) -> Iterator[str]:
    stems = [word[:6] for word in words]
    yield f"length {len(words).bit_length()}"
    yield from stems
    yield from map(" ".join, pairwise(["^", *stems, "$"]))


def _form(word: str) -> str:
    return "0" if "0" in word else "a"


def _hash(terms: list[str]) -> Bag:
    buckets = {zlib.crc32(term.encode(errors="replace")) % BUCKETS for term in terms}
    return np.array(sorted(buckets), np.int64)
