"""Fits the local assessor's classifiers to the examples in `examples/`.

    python -m onrecord.assessors.local.training [FILE]

It fits them to the model that ONRECORD_LOCAL_MODEL names, and saves them beside that model, or in
FILE. To change the ones that are shipped, give this package's `classifiers.npz` as FILE.
"""

import sys
import zlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from onrecord.assessors.local import lessons
from onrecord.assessors.local.classifiers import FEATURES, SHIPPED
from onrecord.assessors.local.lessons import Row
from onrecord.assessors.local.models import Models, Pair
from onrecord.settings import Settings

FOLDS = 4


class Course(NamedTuple):
    rows: Callable[[Models], Iterable[Row]]
    looseness: float
    """The inverse of the penalty on large weights."""
    components: int = 300


def _trusted(models: Models, written: Iterable[Row], most: float) -> list[Row]:
    """A sentence that was written for one criterion sometimes meets its neighbour too."""
    rows = list(written)
    odds = models.read([row.given for row in rows if isinstance(row.given, Pair)]).odds
    return [row for row, each in zip(rows, odds, strict=True) if not row.assumed or each < most]


COURSES = {
    "kind": Course(lambda _: lessons.kinds(), 30),
    "way": Course(lambda _: lessons.ways(), 30),
    "act": Course(lambda _: lessons.acts(), 10, 600),
    "stance": Course(lambda _: lessons.stances(), 7),
    "support": Course(lambda models: _trusted(models, lessons.supports(), 3), 5, 600),
    "alarm": Course(lambda models: _trusted(models, lessons.alarms(), 0), 10),
    "entry": Course(lambda _: lessons.entries(), 20),
    "value": Course(lessons.values, 30),
    "tense": Course(lessons.tenses, 30),
}


def train(models: Models, target: Path) -> None:
    fitted: dict[str, Any] = {"fingerprint": models.fingerprint}
    for name, course in COURSES.items():
        fitted |= fit(models, name, list(course.rows(models)), validate=True)
    np.savez_compressed(target, **fitted)


def fold(row: Row) -> int:
    return zlib.crc32(row.group.encode()) % FOLDS


def fit(
    models: Models, name: str, rows: Sequence[Row], *, validate: bool = False
) -> dict[str, NDArray[Any]]:
    """Weights and biases for the unscaled features, and the label of each row of them."""
    blocks = FEATURES[name](models, [row.given for row in rows])
    inputs, labels = np.hstack(blocks, dtype=np.float32), np.array([row.label for row in rows])
    mean = inputs.mean(0)
    # A block counts for more the wider it is, but not so much as to drown a narrow one.
    shares = np.concatenate([[block.shape[1] ** -0.35] * block.shape[1] for block in blocks])
    scale = (shares / np.linalg.norm(shares) / (inputs.std(0) + 1e-3)).astype(np.float32)
    pca = PCA(min(COURSES[name].components, *inputs.shape), random_state=0, iterated_power=2)
    reduced = pca.fit_transform((inputs - mean) * scale)

    names, counts = np.unique(labels, return_counts=True)
    balance = dict(zip(names, np.sqrt(counts.mean() / counts), strict=True))
    model = LogisticRegression(C=COURSES[name].looseness, class_weight=balance, max_iter=500)
    if validate:
        folds = PredefinedSplit([fold(row) for row in rows])
        held_out = cross_val_predict(model, reduced, labels, cv=folds)
        print(
            f"{name}: {len(rows)} rows; held-out accuracy {(held_out == labels).mean():.2f}, "
            f"macro-F1 {f1_score(labels, held_out, average='macro'):.2f}"
        )
    model.fit(reduced, labels)
    weights = (model.coef_ @ pca.components_ * scale).astype(np.float16)
    biases = model.intercept_ - weights.astype(np.float32) @ mean
    if len(names) == 2:  # The library gives one row, for the second label against the first.
        weights, biases = np.vstack([0 * weights, weights]), np.r_[0, biases]
    return {f"{name}.weights": weights, f"{name}.biases": biases, f"{name}.labels": model.classes_}


if __name__ == "__main__":
    models = Models(Settings())
    train(models, Path(sys.argv[1]) if sys.argv[1:] else models.folder / SHIPPED.name)
