"""Wording jobs, such as suggestions and rubric drafts, which only a generative model can do."""

from typing import Protocol, runtime_checkable

from pydantic import JsonValue

from onrecord.policy.verdicts import Usage


@runtime_checkable
class Writer(Protocol):
    """A provider's assessor is a writer, and `local` and `custom:` are not: ask `isinstance`."""

    async def write(
        self, system: str, user: str, schema: dict[str, JsonValue] | None = None
    ) -> tuple[str, Usage]:
        """One call. The text is empty if the model refused or was cut short.

        `schema` must suit strict mode: closed objects, every field required, no bounds. The text
        then comes unwrapped but unchecked, and some servers ignore schemas, so validate it.
        """
