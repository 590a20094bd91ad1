"""Reads back a rubric that a later release may have stored."""

from typing import Annotated, Any

from pydantic import (
    BeforeValidator,
    PrivateAttr,
    SerializerFunctionWrapHandler,
    ValidationError,
    WrapSerializer,
)

from onrecord.rubrics.schema.rubric import Rubric


def _as_stored(value: object) -> Rubric:
    return Rubric.model_validate(value, extra="ignore")


StoredRubric = Annotated[Rubric, BeforeValidator(_as_stored)]
"""For whatever reads a rubric back. In what a person wrote, an unknown key is a slip. In a record,
a payload or the catalog it is a later release's field, so it is ignored, at any depth."""


class _LaterRubric(Rubric):
    """One that a later release stored with fields of its own, kept as it was written."""

    _written: object = PrivateAttr()


def _as_carried(value: object) -> Rubric:
    try:
        return Rubric.model_validate(value)
    except ValidationError:
        rubric = _LaterRubric.model_validate(value, extra="ignore")
        rubric._written = value
        return rubric


def _as_written(rubric: Rubric, dump: SerializerFunctionWrapHandler) -> Any:
    return rubric._written if isinstance(rubric, _LaterRubric) else dump(rubric)


CarriedRubric = Annotated[Rubric, BeforeValidator(_as_carried), WrapSerializer(_as_written)]
"""A stored rubric that may be stored again, and must then still have the later release's fields."""
