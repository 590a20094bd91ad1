"""Reads a model's output: wrappers come off, and what is inside is validated strictly."""

import json
import re
from typing import Annotated, TypeVar

from pydantic import AliasChoices, ConfigDict, Field, ValidationError

from onrecord.frozen import Frozen
from onrecord.policy.requests import Pick
from onrecord.policy.verdicts import ActClaim, Citation, Claim, Reply, Usage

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
    reasoning: str | None = Field(None, validation_alias=AliasChoices("explanation", "reasoning"))
    state: str
    score: float | None = None
    conflict: bool = False
    missing: str | None = None
    question: str | None = None
    words: str | None = None
    normal: str | int | float | bool | None = None


class _Act(_Strict):
    does: str
    evidence: str = ""
    quote: str = ""
    detail: str | int | None = None


class _Draft(_Strict):
    criterion: str
    text: str


class _Named(_Strict):
    criterion: str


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


def parse_reply(text: str, usage: Usage, *, questions: bool, partial: bool = False) -> Reply:
    """A verdict of the wrong shape is flawed on its own, so that it alone is repaired.

    A `partial` reply may leave verdicts out, so there a misshapen one must not pass for left out.
    """
    output = _load(text)
    if not isinstance(output, dict) or not isinstance(output.get("verdicts"), list):
        return Reply(flaw="malformed", usage=usage)
    claims = []
    for item in output["verdicts"]:
        if verdict := _read(_Verdict, item):
            claims.append(_claim(verdict, questions))
        elif partial and (named := _read(_Named, item)):
            claims.append(Claim(criterion=named.criterion, state=""))
    if not claims and (output["verdicts"] or not partial):
        return Reply(flaw="malformed", usage=usage)
    drafts = _read_all(_Draft, output.get("questions")) if questions else []
    return Reply(
        claims=tuple(claims),
        acts=tuple(map(_act, _read_all(_Act, output.get("acts")))),
        drafts={each.criterion: each.text for each in drafts},
        usage=usage,
    )


def _claim(verdict: _Verdict, questions: bool) -> Claim:
    return Claim(
        criterion=verdict.criterion,
        state=verdict.state,
        score=verdict.score,
        citations=tuple(Citation(evidence=q.evidence, text=q.text) for q in verdict.quotes),
        conflict=verdict.conflict,
        missing=verdict.missing,
        question=verdict.question if questions else None,
        reasoning=verdict.reasoning,
        words=verdict.words,
        normal=None if verdict.normal is None else str(verdict.normal),
    )


def _act(act: _Act) -> ActClaim:
    kind, detail = act.does.strip().lower(), str(act.detail or "").strip().lower()
    return ActClaim(
        kind=kind,
        citation=Citation(evidence=act.evidence, text=act.quote),
        sure=detail != "unsure",
        faq=int(detail) if re.fullmatch(r"[0-9]{1,4}", detail) else None,
        language=detail if kind == "language" else None,
    )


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


def _read_all(shape: type[_Shape], values: object) -> list[_Shape]:
    read = (_read(shape, each) for each in values) if isinstance(values, list) else ()
    return [each for each in read if each]


def _read(shape: type[_Shape], value: object) -> _Shape | None:
    try:
        # Through JSON again, which also refuses half a surrogate pair: that could not be stored.
        return shape.model_validate_json(json.dumps(value))
    except (ValidationError, RecursionError):
        return None
