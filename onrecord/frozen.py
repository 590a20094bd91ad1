"""The base of every value that crosses a module boundary."""

import hashlib

import rfc8785
from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    # Validation errors reach logs and Temporal failures, so they must not quote their input.
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    def sha256(self) -> str:
        """A digest of the fields that differ from their defaults, so new fields leave it alone."""
        fields = self.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        return hashlib.sha256(rfc8785.dumps(fields)).hexdigest()


class Stored(Frozen):
    """A value that is sealed or carried by a workflow, perhaps by an older release than made it.

    It keeps the fields that it does not know, so that writing it again loses none.
    """

    model_config = ConfigDict(extra="allow")
