"""The plain baseline: a generative model that is told to ask until it has enough."""

import json
from contextlib import suppress
from importlib.resources import files

from pydantic import JsonValue

from onrecord.assessors.writing import Writer
from onrecord.cases.in_memory import with_retries
from onrecord.evals.datasets import LabelledCase
from onrecord.evals.questionnaire import form
from onrecord.evals.respondent import Respondent
from onrecord.evals.spending import Stopped


async def prompted_interview(
    case: LabelledCase, interviewer: Writer, matcher: Writer, most: int
) -> tuple[Respondent, bool]:
    """Also says whether an unusable reply ended it. `matcher` works for the respondent."""
    respondent, criteria = Respondent(case), {each.id: each for each in case.criteria}
    while len(respondent.exchanges) < most:
        seen: JsonValue = {
            "purpose": case.rubric().description,
            "needed": [_need(each.text, each.levels, each.bar) for each in form(case)],
            "given": [{"name": each.name, "text": each.text} for each in case.evidence],
            "conversation": [
                {"question": each.question, "answer": each.answer} for each in respondent.exchanges
            ],
        }
        usable, question = await _field(interviewer, "ask", seen, "question")
        if not question:
            return respondent, not usable
        topics: JsonValue = [{"id": each.id, "text": each.text} for each in case.criteria]
        _, id = await _field(matcher, "match", {"question": question, "topics": topics}, "topic")
        respondent.reply(criteria.get(id or ""), question)
    return respondent, False


def _need(text: str, levels: dict[int, str], bar: int | None) -> str:
    """The baseline is told the bar too, or it would be judged by a rule that it never saw."""
    return f"{text} Enough is: {levels[bar]}" if bar is not None and bar in levels else text


async def _field(
    writer: Writer, prompt: str, given: JsonValue, name: str
) -> tuple[bool, str | None]:
    """Whether the reply was usable, and its one field."""
    system = (files("onrecord.evals") / "prompts" / f"{prompt}.md").read_text(encoding="utf-8")
    schema: dict[str, JsonValue] = {
        "type": "object",
        "properties": {name: {"type": ["string", "null"]}},
        "required": [name],
        "additionalProperties": False,
    }
    user = json.dumps(given, ensure_ascii=False)
    result, _ = await with_retries(lambda: writer.write(system, user, schema), attempts=4)
    if not isinstance(result, tuple):
        raise Stopped(str(result))  # An outage must not be counted against the baseline.
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        if isinstance(value := json.loads(result[0])[name], str | None):
            return True, value and value.strip().encode(errors="replace").decode()
    return False, None
