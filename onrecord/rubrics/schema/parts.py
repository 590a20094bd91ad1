"""What every part of a rubric is built from."""

from datetime import date
from typing import Annotated

from pydantic import BeforeValidator, ConfigDict, Field, StringConstraints, WithJsonSchema

from onrecord.frozen import Frozen

Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$", max_length=100)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]
Language = Annotated[str, StringConstraints(pattern=r"^[a-z]{2,3}$")]
Share = Annotated[float, Field(ge=0, le=1)]


class Part(Frozen):
    model_config = ConfigDict(
        extra="forbid",
        validate_by_name=True,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
        allow_inf_nan=False,
    )


def _as_text(value: object) -> object:
    """A limit or a condition is kept as it was typed, since its type says how to read it."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float | date) else value


def _as_several(value: object) -> object:
    return value if isinstance(value, list | tuple) else (value,)


Typed = Annotated[
    Text, BeforeValidator(_as_text), WithJsonSchema({"type": ["string", "number", "boolean"]})
]
OneOrMore = Annotated[
    tuple[Typed, ...],
    BeforeValidator(_as_several),
    WithJsonSchema({"type": ["string", "number", "boolean", "array"]}),
]
