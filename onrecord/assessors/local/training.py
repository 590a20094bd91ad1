"""Fits the local assessor's classifiers to the examples in `examples/`.

    python -m onrecord.assessors.local.training [FILE]

It fits them to the model that ONRECORD_LOCAL_MODEL names, and saves them beside that model, or in
FILE. To change the ones that are shipped, give this package's `classifiers.npz` as FILE.
"""

import sys
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from onrecord.assessors.local import lessons
from onrecord.assessors.local.classifiers import FEATURES, SHIPPED
from onrecord.assessors.local.lessons import Row
from onrecord.assessors.local.models import Floats, Models
from onrecord.settings import Settings

_COMPONENTS = 600
_LOOSENESS = {"kind": 30, "act": 10, "support": 5}
"""The inverse of each classifier's penalty on large weights."""
_FOLDS = 4


def train(models: Models, target: Path) -> None:
    fitted: dict[str, Any] = {"fingerprint": models.fingerprint}
    for name, rows in rows_by_classifier(models).items():
        weights, biases, labels = _fit(name, rows, FEATURES[name](models, [e.pair for e in rows]))
        fitted[f"{name}.weights"] = weights.astype(np.float16)
        fitted[f"{name}.biases"], fitted[f"{name}.labels"] = biases, labels
    np.savez_compressed(target, **fitted)


def rows_by_classifier(models: Models) -> dict[str, list[Row]]:
    supports = list(lessons.supports())
    odds = models.read([row.pair for row in supports]).odds
    return {
        "kind": list(lessons.kinds()),
        "act": list(lessons.acts()),
        # A sentence that was written for one criterion sometimes meets its neighbour too.
        "support": [row for row, o in zip(supports, odds, strict=True) if not row.assumed or o < 3],
    }


def _fit(
    name: str, rows: Sequence[Row], blocks: list[Floats]
) -> tuple[Floats, Floats, NDArray[np.str_]]:
    """Weights and biases for the unscaled features, and the label of each row of them."""
    inputs, labels = np.hstack(blocks), np.array([row.label for row in rows])
    mean = inputs.mean(0)
    # A block counts for more the wider it is, but not so much as to drown a narrow one.
    shares = np.concatenate([[block.shape[1] ** -0.35] * block.shape[1] for block in blocks])
    scale = (shares / np.linalg.norm(shares) / (inputs.std(0) + 1e-3)).astype(np.float32)
    pca = PCA(min(_COMPONENTS, len(rows)), random_state=0, iterated_power=2)
    reduced = pca.fit_transform((inputs - mean) * scale)

    names, counts = np.unique(labels, return_counts=True)
    balance = dict(zip(names, np.sqrt(counts.mean() / counts), strict=True))
    model = LogisticRegression(C=_LOOSENESS[name], class_weight=balance, max_iter=500)
    folds = PredefinedSplit([zlib.crc32(row.group.encode()) % _FOLDS for row in rows])
    held_out = cross_val_predict(model, reduced, labels, cv=folds)
    print(
        f"{name}: {len(rows)} rows; cross-validated accuracy {(held_out == labels).mean():.2f}, "
        f"macro-F1 {f1_score(labels, held_out, average='macro'):.2f}"
    )
    model.fit(reduced, labels)
    weights = (model.coef_ @ pca.components_ * scale).astype(np.float16).astype(np.float32)
    return weights, model.intercept_ - weights @ mean, model.classes_


if __name__ == "__main__":
    models = Models(Settings())
    train(models, Path(sys.argv[1]) if sys.argv[1:] else models.folder / SHIPPED.name)
