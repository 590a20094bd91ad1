"""Three small classifiers over the two models' states, and the numbers that each one sees.

They are fitted by `training.py`, on the examples in `examples/`.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from onrecord.assessors.base import ModelError
from onrecord.assessors.local.models import Floats, Models, Pair

SHIPPED = Path(__file__).with_name("classifiers.npz")
NO_CRITERION, NO_QUESTION = "The person says what they need.", "How can we help?"
"""What a message is read against when nothing was asked."""

Chances = dict[str, float]
"""The probability of each label."""
Features = Callable[[Models, Sequence[Pair]], list[Floats]]
"""Blocks of columns, with a row for each pair."""


def kind_features(models: Models, pairs: Sequence[Pair]) -> list[Floats]:
    return [models.read([Pair(each.text, "This asks for information.") for each in pairs]).inner]


def act_features(models: Models, pairs: Sequence[Pair]) -> list[Floats]:
    """The words are read twice: after their question, and alone against its criterion."""
    test = "The reply answers the question."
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


FEATURES: dict[str, Features] = {
    "kind": kind_features,
    "act": act_features,
    "support": support_features,
}


class Classifiers:
    def __init__(self, models: Models) -> None:
        self.models = models

    def kind(self, wording: str) -> str:
        """Whether a criterion wants a `detail` told, a `condition` true, or a `quality` shown."""
        return likeliest(self._chances("kind", [Pair(wording, "")])[0])

    def acts(self, pairs: Sequence[Pair]) -> list[Chances]:
        """What each text does as a reply. The labels are the keys of `examples/messages.txt`."""
        return self._chances("act", pairs)

    def support(self, pairs: Sequence[Pair]) -> list[Chances]:
        """Whether each text `meets` its hypothesis, is `short` of it, says the `opposite`, says
        that it `lacks` what is wanted, or is `silent`."""
        return self._chances("support", pairs)

    def _chances(self, name: str, pairs: Sequence[Pair]) -> list[Chances]:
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
