"""What many operations take."""

from typing import Annotated

from fastapi import Header, Path, Query
from pydantic import ConfigDict, Field

from onrecord.frozen import Frozen

MAX_WAIT = 120
MAX_PAGE = 1000

CaseId = Annotated[str, Path(description="A case's id.")]
Wait = Annotated[
    float,
    Query(
        ge=0,
        le=MAX_WAIT,
        description="Seconds to wait for the case to stop `working`. "
        "When they are up, the case is returned as it is.",
    ),
]
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=500,
        description="Stands in for the body's `key`, `message_id` or, in a screening, `subject`, "
        "if that is absent.",
    ),
]
Id = Annotated[str, Field(max_length=200)]
"""Of a part of a case. Having a limit also makes Pydantic refuse half a surrogate pair."""
Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]
Cursor = Annotated[str | None, Query(description="From the page before.")]


class Body(Frozen):
    # A misspelt `internal` must not make evidence visible, and a `by` must not seem to count.
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)
