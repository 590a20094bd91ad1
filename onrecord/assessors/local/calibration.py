"""What the local assessor has learned from a rubric's labelled examples, as a versioned file.

The file is JSON and holds no example text. Its weights are indexed by hashed words, though, so
someone who guesses a word can tell whether the examples probably used it.
"""

import os
import re
from typing import Literal, Self

from pydantic import ValidationError

from onrecord.assessors.local import saved
from onrecord.assessors.local.learned import Detector, Packed, Rater
from onrecord.errors import InputError, NotFoundError, SettingsError
from onrecord.frozen import Frozen
from onrecord.policy.requests import Passage, Span
from onrecord.rubrics.schema import Criterion, State
from onrecord.settings import Settings


class Label(Frozen):
    state: State | None = None
    score: float | None = None
    """With no state, this rates the work as a whole, as a judge does."""
    spans: tuple[Span, ...] = ()
    """The words that the label rests on. They are optional, and worth more than extra examples."""


class Example(Frozen):
    criteria: tuple[Criterion, ...]
    passages: tuple[Passage, ...]
    labels: dict[str, Label]
    """By criterion id. One with no label is left out of the fitting, not taken as absent."""


class Calibration(Frozen):
    format: Literal[1]
    entailment: str
    """The model whose outputs the weights are for."""
    examples: int
    rarity: Packed
    """The inverse document frequency of each bucket of terms."""
    detectors: tuple[Detector, ...] = ()
    raters: tuple[Rater, ...] = ()

    def learned(self, criterion: Criterion) -> Detector | Rater | None:
        """A criterion that has been reworded or rescaled is another criterion."""
        known: tuple[Detector | Rater, ...] = (*self.detectors, *self.raters)
        return next((each for each in known if each.key == key(criterion)), None)

    def check_fits(self, settings: Settings) -> None:
        if self.entailment != settings.local_model:
            raise SettingsError(
                f'the calibration was made with the local model "{self.entailment}". '
                "Set ONRECORD_LOCAL_MODEL to that, or calibrate again."
            )

    def save(self, settings: Settings) -> str:
        """Returns NAME for the model `local:NAME`. It comes from the content, so it never moves."""
        name = self.sha256()[:16]
        path = saved.folder(settings) / f"{name}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}.part")
        draft.write_text(self.model_dump_json(), encoding="utf-8")
        draft.replace(path)
        return name

    @classmethod
    def load(cls, name_or_path: str, settings: Settings) -> Self:
        named = saved.named(name_or_path, settings)
        path = named or saved.as_path(name_or_path)
        try:
            calibration = cls.model_validate_json(path.read_bytes())
        except OSError:
            raise NotFoundError(
                f'calibration "{name_or_path}" is neither in {saved.folder(settings)} nor a '
                "readable file. Make one with `onrecord eval DIR --calibrate-on DIR`, or copy it "
                "there."
            ) from None
        except ValidationError:
            raise InputError(
                f"{path} is damaged, or is not a calibration that this version of onrecord reads. "
                "Make it again with `onrecord eval DIR --calibrate-on DIR`."
            ) from None
        digest = calibration.sha256()
        if named and re.fullmatch(r"[0-9a-f]{16}", name_or_path) and digest[:16] != name_or_path:
            raise InputError(
                f"{path} has changed since it was saved. Restore it, or make it again."
            )
        return calibration


def key(criterion: Criterion) -> tuple[str, str, tuple[int, ...]]:
    return criterion.id, criterion.text, tuple(sorted(criterion.levels))
