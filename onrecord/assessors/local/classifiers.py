"""Small classifiers over the models' states, and the numbers that each one sees.

They are fitted by `training.py`, on the examples in `examples/`.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from onrecord.assessors.base import ModelError
from onrecord.assessors.local.hypotheses import alternatives, declare, is_closed, statement
from onrecord.assessors.local.mentions import Mention
from onrecord.assessors.local.models import Floats, Focus, Models, Pair, Query
from onrecord.rubrics.schema import Criterion

SHIPPED = Path(__file__).with_name("classifiers.npz")
NO_CRITERION, NO_QUESTION = "The person says what they need.", "How can we help?"
"""What a message is read against when nothing was asked."""

_OF_A_DETAIL = ("tell", "none", "either")

Chances = dict[str, float]
"""The probability of each label."""
Features = Callable[[Models, Sequence[Any]], list[Floats]]
"""Blocks of columns, with a row for each thing that is classified."""


def kind_features(models: Models, pairs: Sequence[Pair]) -> list[Floats]:
    return [models.read([Pair(each.text, "This asks for information.") for each in pairs]).inner]


def act_features(models: Models, pairs: Sequence[Pair]) -> list[Floats]:
    """The words are read twice: after their question, and alone against its criterion."""
    pairs, test = list(map(_as_typed, pairs)), "The reply answers the question."
    replying = models.read([each._replace(hypothesis=test) for each in pairs])
    alone = models.read([each._replace(asked=None) for each in pairs])
    words = models.embed([each.text for each in pairs])
    closeness = (words * models.embed([each.asked or "" for each in pairs])).sum(1)
    asking = [each.text.rstrip("!").endswith("?") for each in pairs]
    return [replying.inner, alone.inner, words, np.c_[alone.odds, closeness, asking].astype("f")]


def support_features(models: Models, pairs: Sequence[Pair]) -> list[Floats]:
    read = models.read(pairs)
    words = models.embed([each.text for each in pairs])
    closeness = (words * models.embed([each.hypothesis for each in pairs])).sum(1)
    return [read.inner, read.last, np.c_[read.odds, closeness]]


def way_features(models: Models, pairs: Sequence[Pair]) -> list[Floats]:
    """The text is a criterion's, and the question is the one that was asked about it."""
    asked = [each.asked or "" for each in pairs]
    yes, no = (
        models.read([Pair(word, statement(each.text), each.asked) for each in pairs])
        for word in ("Yes.", "No.")
    )
    (question,) = kind_features(models, [Pair(each, "") for each in asked])
    scalars = np.c_[yes.odds, no.odds, list(map(is_closed, asked))]
    return [*kind_features(models, pairs), question, yes.inner, no.inner, scalars]


def stance_features(models: Models, pairs: Sequence[Pair]) -> list[Floats]:
    pairs = list(map(_as_typed, pairs))
    yes = models.read([each._replace(hypothesis="The answer is yes.") for each in pairs])
    meant = models.read(
        [each._replace(hypothesis=declare(each.asked or "") or each.asked or "") for each in pairs]
    )
    return [yes.inner, meant.inner, np.c_[yes.odds, meant.odds]]


def value_features(models: Models, mentions: Sequence[Mention]) -> list[Floats]:
    read = models.read([_as_an_answer(each) for each in mentions])
    answers = models.answer([Query(each.text, each.question) for each in mentions])
    scalars = [
        [
            sum(found.edges(*each.candidate[:2])),
            sum(found.edges(*each.candidate[:2])) - found.best,
            found.score(*each.candidate[:2]) - found.best,
            len(each.words) / len(each.text),
            each.candidate.is_marked,
            each.candidate.normal == "1",
            each.is_a_reply,
            each.type == "text",
        ]
        for each, found in zip(mentions, answers, strict=True)
    ]
    return [read.inner, read.last, np.c_[read.odds, scalars]]


def tense_features(models: Models, mentions: Sequence[Mention]) -> list[Floats]:
    """The question counts too: "Friday" is past after "When did it start?"."""
    read = models.read(
        [Pair(e.text, f"{e.words} is in the past.", f"{e.claim} {e.question}") for e in mentions]
    )
    return [read.inner, read.odds[:, None]]


def alarm_features(models: Models, pairs: Sequence[Pair]) -> list[Floats]:
    """Against the whole criterion, and against its likeliest alternative."""
    likeliest_items = []
    for pair in pairs:
        items = [pair._replace(hypothesis=each) for each in alternatives(pair.hypothesis)]
        likeliest_items.append(items[int(models.read(items).odds.argmax())])
    whole, item = models.read(pairs), models.read(likeliest_items)
    return [whole.inner, item.inner, np.c_[whole.odds, item.odds]]


def entry_features(models: Models, pairs: Sequence[Pair]) -> list[Floats]:
    """The text is someone's question. The entry's is `asked`, and its answer the hypothesis."""
    theirs = models.embed([each.text for each in pairs])
    entries = [f"{each.asked} {each.hypothesis}" for each in pairs]
    closeness = [
        (theirs * models.embed(texts)).sum(1)
        for texts in ([each.asked or "" for each in pairs], entries)
    ]
    same = models.read([Pair(each.text, f"The person asks: {each.asked}") for each in pairs])
    about = models.read(
        [Pair(e, f"This is about: {p.text}") for e, p in zip(entries, pairs, strict=True)]
    )
    return [same.inner, about.inner, np.c_[same.odds, about.odds], np.c_[*closeness]]


def _as_typed(pair: Pair) -> Pair:
    """With no full stop, from which the classifiers would learn only who writes tidily."""
    return pair._replace(text=pair.text.removesuffix(".") or pair.text)


def _as_an_answer(mention: Mention) -> Focus:
    words = mention.candidate.normal or mention.words
    hypothesis = f'{mention.claim} The answer to "{mention.question}" is "{words}".'
    return Focus(mention.text, hypothesis, mention.candidate.start, mention.candidate.end)


FEATURES: dict[str, Features] = {
    "kind": kind_features,
    "act": act_features,
    "support": support_features,
    "alarm": alarm_features,
    "entry": entry_features,
    "way": way_features,
    "stance": stance_features,
    "value": value_features,
    "tense": tense_features,
}


class Classifiers:
    def __init__(self, models: Models) -> None:
        self.models = models

    def kind(self, wording: str) -> str:
        """Whether a criterion wants a `detail` told, a `condition` true, or a `quality` shown."""
        return likeliest(self._chances("kind", [Pair(wording, "")])[0])

    def is_a_detail(self, criterion: Criterion) -> bool:
        """Its question, if it has one, says more of that than a few words of its text do."""
        if criterion.question:
            return self.way(criterion.text, criterion.question) in _OF_A_DETAIL
        return self.kind(criterion.text) == "detail"

    def way(self, wording: str, question: str) -> str:
        """How a reply to the question settles the criterion. See `examples/questions.txt`."""
        (chances,) = self._chances("way", [Pair(wording, "", question)])
        # Any reply settles a detail, so a condition that is taken for one is met by its denial.
        needed = 0.9 if self.kind(wording) == "condition" else 0.5
        is_a_detail = sum(chances[each] for each in _OF_A_DETAIL) > needed
        return likeliest({k: v for k, v in chances.items() if (k in _OF_A_DETAIL) == is_a_detail})

    def stances(self, pairs: Sequence[Pair]) -> list[Chances]:
        """Whether each reply means `yes` or `no`, is `unsure`, or is `beside` its question."""
        return self._chances("stance", pairs)

    def alarms(self, pairs: Sequence[Pair]) -> list[float]:
        """The chance that each text reports what a criterion that escalates is waiting for."""
        return [each["raised"] for each in self._chances("alarm", pairs)]

    def entries(self, pairs: Sequence[Pair]) -> list[float]:
        """The chance that each entry of a FAQ answers someone's question."""
        return [each["answers"] for each in self._chances("entry", pairs)]

    def values(self, mentions: Sequence[Mention]) -> list[float]:
        """The chance that each is the value that its criterion asks for."""
        return [each["value"] for each in self._chances("value", mentions)]

    def tense(self, mention: Mention) -> str:
        """Whether a day is `past` or `coming`."""
        return likeliest(self._chances("tense", [mention])[0])

    def acts(self, pairs: Sequence[Pair]) -> list[Chances]:
        """What each text does as a reply. The labels are the keys of `examples/messages.txt`."""
        return self._chances("act", pairs)

    def support(self, pairs: Sequence[Pair]) -> list[Chances]:
        """Whether each text `meets` its hypothesis, is `short` of it, says the `opposite`, says
        that it `lacks` what is wanted, or is `silent`."""
        return self._chances("support", pairs)

    def _chances(self, name: str, pairs: Sequence[Pair] | Sequence[Mention]) -> list[Chances]:
        if not pairs:
            return []
        weights, labels = self._fitted[f"{name}.weights"], self._fitted[f"{name}.labels"].tolist()
        inputs = np.hstack(FEATURES[name](self.models, pairs))
        logits = np.einsum("pf,lf->pl", inputs, weights) + self._fitted[f"{name}.biases"]
        odds = np.exp(logits - logits.max(1, keepdims=True))
        return [dict(zip(labels, (row / row.sum()).tolist(), strict=True)) for row in odds]

    @cached_property
    def _fitted(self) -> dict[str, Floats]:
        """Weights mean something only to the entailment model whose states they were fitted to."""
        for path in (SHIPPED, self.models.folder / SHIPPED.name):
            if path.is_file():
                with np.load(path) as fitted:
                    if fitted["fingerprint"] == self.models.fingerprint:
                        return dict(fitted)
        raise ModelError(
            "rejected",
            "the local assessor's classifiers were fitted to another entailment model. Fit them to "
            "this one with `python -m onrecord.assessors.local.training`, which takes a few "
            "minutes, or unset ONRECORD_LOCAL_MODEL.",
        )


def likeliest(chances: Chances) -> str:
    return max(chances, key=chances.__getitem__)
