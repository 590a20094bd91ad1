"""Turns a request into the exact words that a model is given. Pure, so a record can be re-read.

A snapshot names its prompt version, so a released folder under `prompts/` never changes, and nor
does the layout that this module gives it. To reword anything, add a folder, with the files
that differ from the version before.
"""

import hashlib
import json
import tomllib
from functools import cache
from importlib.resources import files

from pydantic import JsonValue

from onrecord.assessors.base import ModelError
from onrecord.frozen import Frozen
from onrecord.policy.requests import Ballot, Passage, Request
from onrecord.rubrics.schema import Criterion

PROMPT_VERSION = "2"

# In a header these could pass for the end of a tag or a line.
_ESCAPES = {ord(each): f"\\u{ord(each):04x}" for each in "<>\x85\u2028\u2029"}
# Listed, so that a field added to `Choice` later cannot change an old prompt.
_CHOICE_FIELDS = {
    "id",
    "action",
    "tool",
    "criterion",
    "text",
    "state",
    "required",
    "weight",
    "times_asked",
}


class Block(Frozen):
    text: str
    cached: bool = False
    """Whether a later call is likely to repeat the prompt up to the end of this block."""


class Prompt(Frozen):
    system: str
    blocks: tuple[Block, ...]
    """The user message, in parts. At most four are `cached`, which is both providers' limit."""
    output_schema: dict[str, JsonValue] | None = None

    @property
    def user(self) -> str:
        return "".join(block.text for block in self.blocks)


def render(request: Request) -> Prompt:
    """What changes least goes first, so that providers can reuse the prefix.

    Turns of an interview share the criteria and add to the evidence, so the criteria lead. Isolated
    calls share the evidence and differ in their one criterion, so there the criterion comes last.
    """
    version, is_interview = request.setup.prompt, request.purpose == "interview"
    phrases = tomllib.loads(_file(version, "phrases.toml"))
    isolated = len(request.criteria) == 1
    has_excerpts = not all(passage.whole for passage in request.passages)

    criteria = _tagged("criteria", [_criterion(each, is_interview) for each in request.criteria])
    about = phrases["rubric" if request.description else "no_description"]
    head = [about.format(description=_json(request.description))]
    tail = []
    if not request.passages:
        tail.append(phrases["no_evidence"])
    if has_excerpts:
        tail.append(phrases["excerpts"])
    (tail if isolated else head).append(criteria)
    is_a_turn = is_interview and version != "1"
    if is_a_turn and request.faq:
        asked = enumerate(request.faq, 1)
        head.append(_tagged("faq", [{"number": n, **each.model_dump()} for n, each in asked]))
    has_values = version != "1" and any(each.value for each in request.criteria)
    if has_values and request.today:
        tail.append(phrases["today"].format(today=f"{request.today:%A} {request.today}"))
    if is_a_turn:
        tail.append(_tagged("turn", [_turn(request)]))
    section = "second_look" if request.second_look and version != "1" else request.purpose
    problems = phrases["flaws"]  # The gate can pair a policy with a prompt that is older.
    flaws: list[JsonValue] = [
        {
            "criterion": each.id,
            "problem": problems.get(request.flaws[each.id], problems["no_quote"]),
        }
        for each in request.criteria
        if each.id in request.flaws
    ]
    if flaws:
        tail += [phrases["repair"], _tagged("repair", flaws)]

    # Writing to a cache costs extra, so only what will be read again is marked. OpenAI matches
    # only at marks, so the last few are kept: one of them ended the previous turn's evidence.
    reread = (is_interview or isolated) and not has_excerpts and not flaws
    evidence = [
        Block(text=_fence(each, request), cached=reread and left <= 3)
        for left, each in zip(range(len(request.passages), 0, -1), request.passages, strict=True)
    ]
    return Prompt(
        system=_file(version, "assess.md")
        + _file(version, f"{section}.md")
        + (_file(version, "values.md") if has_values else ""),
        blocks=(
            Block(text="\n\n".join(head) + "\n\n", cached=isolated or not flaws),
            *evidence,
            Block(text="\n\n".join([*tail, phrases["turn" if is_a_turn else "task"]])),
        ),
        output_schema=_verdict_schema(version, with_questions=is_interview, with_values=has_values),
    )


def render_ballot(ballot: Ballot) -> Prompt:
    version = ballot.setup.prompt
    budget = tomllib.loads(_file(version, "phrases.toml"))["budget"].format(
        questions=ballot.questions_left, tool_calls=ballot.tool_calls_left
    )
    choices: list[JsonValue] = [
        choice.model_dump(mode="json", include=_CHOICE_FIELDS, exclude_none=True)
        for choice in ballot.choices
    ]
    return Prompt(
        system=_file(version, "select.md"),
        blocks=(Block(text=f"{_tagged('ballot', choices)}\n\n{budget}"),),
        output_schema=json.loads(_file(version, "pick.json")),
    )


def _verdict_schema(
    version: str, *, with_questions: bool, with_values: bool
) -> dict[str, JsonValue]:
    """It names no criterion: a schema is part of the cached prefix, and has limits on its size."""
    schema = json.loads(_file(version, "verdicts.json"))
    if with_values:
        verdict = schema["properties"]["verdicts"]["items"]
        verdict["properties"] |= dict.fromkeys(
            ("words", "normal"), verdict["properties"]["missing"]
        )
        verdict["required"] += ["words", "normal"]
    if not with_questions and version != "1":
        schema |= {"properties": {"verdicts": schema["properties"]["verdicts"]}}
        schema["required"] = ["verdicts"]
    elif not with_questions:
        verdict = schema["properties"]["verdicts"]["items"]
        del verdict["properties"]["question"]
        verdict["required"].remove("question")
    return dict(schema)


def _turn(request: Request) -> JsonValue:
    """It changes with every turn, so it comes after all that a provider can cache."""
    standing: dict[str, JsonValue] = {
        id: each.state.value + ("" if each.score is None else f" at {each.score:g}")
        for id, each in request.standing.items()
    }
    return {
        "new": [*request.fresh],
        "heard": [*request.heard],
        "language": request.language,
        "standing": standing,
        "draft": [*request.draft],
    }


def _criterion(criterion: Criterion, is_interview: bool) -> JsonValue:
    shown: dict[str, JsonValue] = {"id": criterion.id, "text": criterion.text}
    if criterion.levels:
        shown["levels"] = {str(level): text for level, text in sorted(criterion.levels.items())}
        shown["bar"] = criterion.sufficient_at
    if spec := criterion.value:  # Not its limits, which a drafted question could give away.
        shown["value"] = spec.model_dump(
            mode="json", include={"type", "options"}, exclude_defaults=True
        )
    if criterion.question and is_interview:
        shown["question"] = criterion.question
    return shown


def _fence(passage: Passage, request: Request) -> str:
    """The text goes in untouched, so that quotes match it, under a mark that it does not hold."""
    is_judged, text = request.purpose == "judge", passage.text
    header: dict[str, JsonValue] = {
        "id": passage.evidence,
        "kind": passage.kind,
        # A file's name can give away who wrote the work, which a judge must not know.
        "name": None if is_judged else passage.name,
        "asked": passage.asked,
        "about": passage.criterion,
        "excerpt_from": None if passage.whole else passage.start,
    }
    if request.setup.prompt != "1":
        if is_judged:
            header["role"] = "work" if passage.evidence == "e1" else "reference"
        spans = ((max(0, a - passage.start), max(0, b - passage.start)) for a, b in passage.context)
        header["context"] = "\n".join(text[a:b].strip() for a, b in spans).strip() or None
        text = "\n".join(part.text for part in passage.quotable())
    shown = _json({key: value for key, value in header.items() if value is not None})
    # Drawn from the text itself: no text can hold its own digest, and the prefix stays the same.
    mark = hashlib.sha256((shown + text).encode(errors="replace")).hexdigest()[:20]
    return f"<evidence-{mark} {shown.translate(_ESCAPES)}>\n{text}\n</evidence-{mark}>\n\n"


def _tagged(tag: str, lines: list[JsonValue]) -> str:
    return "\n".join([f"<{tag}>", *map(_json, lines), f"</{tag}>"])


def _json(value: JsonValue) -> str:
    return json.dumps(value, ensure_ascii=False)


@cache
def _file(version: str, name: str) -> str:
    folder = files("onrecord.assessors") / "prompts"
    if version not in {each.name for each in folder.iterdir()}:
        raise ModelError("rejected", f"Prompt version {version!r} is unknown. Upgrade onrecord.")
    file = folder / version / name
    return (
        file.read_text(encoding="utf-8") if file.is_file() else _file(str(int(version) - 1), name)
    )
