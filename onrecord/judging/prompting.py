"""Asks a generative model for wording. Whatever goes wrong, the caller has a template."""

import json
from functools import cache
from importlib.resources import files
from typing import TypeVar

from pydantic import JsonValue

from onrecord.assessors.base import ModelError
from onrecord.assessors.models import assessor_for, check_model
from onrecord.assessors.writing import Writer
from onrecord.errors import OnrecordError
from onrecord.frozen import Frozen
from onrecord.settings import Settings

_Shape = TypeVar("_Shape", bound=Frozen)

STRING: JsonValue = {"type": "string"}


class UnusableWording(OnrecordError):
    """The model failed, or wrote something that did not pass."""


class Level(Frozen):
    level: int
    text: str


def writer_for(model: str, settings: Settings) -> Writer | None:
    """`None` for a model that cannot write."""
    check_model(model, settings, credentials=True)
    if model.partition(":")[0] == "local":
        return None  # Without loading it.
    assessor = assessor_for(model, settings)
    return assessor if isinstance(assessor, Writer) else None


async def ask(
    writer: Writer, prompt: str, facts: JsonValue, schema: dict[str, JsonValue], shape: type[_Shape]
) -> _Shape:
    try:
        given = json.dumps(facts, ensure_ascii=False, indent=1)
        text, _ = await writer.write(prompt_text(prompt), given, schema)
        return shape.model_validate_json(text)
    except ModelError as error:
        raise UnusableWording(str(error).rstrip(".")) from None
    except ValueError:
        raise UnusableWording("its reply could not be read") from None


def closed(**properties: JsonValue) -> dict[str, JsonValue]:
    """An object's schema, as providers' strict modes want it."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


LEVELS: JsonValue = {"type": "array", "items": closed(level={"type": "integer"}, text=STRING)}


@cache
def prompt_text(name: str) -> str:
    return (files("onrecord.judging") / "prompts" / f"{name}.md").read_text("utf-8").strip()
