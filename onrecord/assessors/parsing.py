"""Reads a model's output: wrappers come off, and what is inside is validated strictly."""

import json
import re
from typing import Annotated, TypeVar

from pydantic import ConfigDict, Field, ValidationError

from onrecord.frozen import Frozen
from onrecord.policy.requests import Pick
from onrecord.policy.verdicts import Citation, Claim, Reply, Usage

_FENCE = re.compile(r"^[ \t]*```[\w ]*\r?$", re.MULTILINE)
_END_OF_THOUGHT = re.compile(r"</think>\s*(?=[{`])")
_INLINE_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


class _Strict(Frozen):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class _Quote(_Strict):
    evidence: str
    text: str


class _Verdict(_Strict):
    criterion: str
    quotes: tuple[_Quote, ...] = ()
    reasoning: str | None = None
    state: str
    score: float | None = None
    conflict: bool = False
    missing: str | None = None
    question: str | None = None


class _Pick(_Strict):
    option: str | None
    confidence: Annotated[float, Field(ge=0, le=1)] | None = None


_Shape = TypeVar("_Shape", bound=_Strict)


def without_thinking(text: str) -> str:
    """Drops the reasoning that open models put before their answer."""
    text = text.lstrip("\ufeff").strip()
    return text.partition("</think>")[2].strip() if text.startswith("<think>") else text


def unwrap(text: str) -> str:
    """The JSON in a reply that has reasoning before it or one code fence around it."""
    text = without_thinking(text)
    if text.startswith("{"):
        return text
    if not text.startswith("```"):  # Some chat templates open the reasoning themselves.
        text = _END_OF_THOUGHT.split(text, maxsplit=1)[-1]
    if len(parts := _FENCE.split(text)) == 3:
        return parts[1].strip()
    return match[1].strip() if (match := _INLINE_FENCE.fullmatch(text)) else text


def parse_reply(text: str, usage: Usage, *, questions: bool) -> Reply:
    """A verdict of the wrong shape is left out, so that it alone is repaired."""
    output = _load(text)
    items = output.get("verdicts") if isinstance(output, dict) else None
    verdicts = [_read(_Verdict, item) for item in items] if isinstance(items, list) else []
    claims = tuple(
        Claim(
            criterion=verdict.criterion,
            state=verdict.state,
            score=verdict.score,
            citations=tuple(Citation(evidence=q.evidence, text=q.text) for q in verdict.quotes),
            conflict=verdict.conflict,
            missing=verdict.missing,
            question=verdict.question if questions else None,
            reasoning=verdict.reasoning,
        )
        for verdict in verdicts
        if verdict
    )
    return Reply(claims=claims, flaw=None if claims else "malformed", usage=usage)


def parse_pick(text: str, usage: Usage) -> Pick:
    """An id that is not on the ballot is for the policy to refuse, but free text stops here."""
    pick = _read(_Pick, _load(text))
    if pick is None or not (pick.option is None or re.fullmatch(r"\S{1,100}", pick.option)):
        return Pick(malformed=True, usage=usage)
    return Pick(option=pick.option, confidence=pick.confidence, usage=usage)


def _load(text: str) -> object:
    try:
        return json.loads(unwrap(text))
    except (ValueError, RecursionError):
        return None


def _read(shape: type[_Shape], value: object) -> _Shape | None:
    try:
        # Through JSON again, which also refuses half a surrogate pair: that could not be stored.
        return shape.model_validate_json(json.dumps(value))
    except (ValidationError, RecursionError):
        return None
