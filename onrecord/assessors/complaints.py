"""A provider's error body, and the parts of it that are safe to show."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

# As programmers write codes: rate_limit_exceeded, INVALID_ARGUMENT, DeploymentNotFound.
_CODE = re.compile(r"[a-z]+(_[a-z]+){1,7}|[A-Z]+(_[A-Z]+){1,7}|([A-Z][a-z]+){2,8}")
_LONGEST_CODE = 64
_OPTIONS = (
    "max_completion_tokens|max_output_tokens|max_tokens|store|response_format|output_config|"
    "reasoning_effort|prompt_cache_options|cache_control"
)
_PARAMETER = re.compile(rf"({_OPTIONS}|model|messages|input|instructions|text|reasoning)\b")
# Servers that have no field for the parameter quote it, or begin with it.
_MENTION = re.compile(rf"""(?:^|['"`]|supplied: )({_OPTIONS})(?:['"`:.]|$)""")


@dataclass(frozen=True)
class Complaint:
    codes: tuple[str, ...] = ()
    """The most specific first."""
    message: str = field(default="", repr=False)
    """It may quote evidence, so it is only ever searched."""
    parameter: str | None = None
    """One of the names that we send, and never the provider's own text."""

    @classmethod
    def read(cls, body: object) -> Self:
        if isinstance(body, list) and body:  # Gemini's is in a list.
            body = body[0]
        if isinstance(body, Mapping):
            body = body.get("error", body)
        if not isinstance(body, Mapping):
            return cls(message=str(body))
        details = body.get("details")
        specific = details.get("error_code") if isinstance(details, Mapping) else None
        codes = (specific, *map(body.get, ("error_code", "code", "type", "status")))
        message = str(body.get("message") or body.get("detail") or "")
        named = _PARAMETER.match(str(body.get("param"))) or _MENTION.search(message)
        return cls(
            codes=tuple(each for each in codes if isinstance(each, str)),
            message=message,
            parameter=named[1] if named else None,
        )

    def shown(self) -> str:
        """Such as ` (unsupported_parameter, about max_tokens)`, or nothing."""
        codes = [c for c in self.codes if len(c) <= _LONGEST_CODE and _CODE.fullmatch(c)]
        parts = codes[:1] + ([f"about {self.parameter}"] if self.parameter else [])
        return f" ({', '.join(parts)})" if parts else ""
