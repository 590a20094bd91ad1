"""Encrypts what Temporal stores about a case under that case's key."""

import asyncio
from collections.abc import Sequence
from typing import Any, Self

from temporalio import activity
from temporalio.api.common.v1 import Payload
from temporalio.contrib.pydantic import PydanticPayloadConverter
from temporalio.converter import (
    ActivitySerializationContext,
    DataConverter,
    DefaultFailureConverterWithEncodedAttributes,
    PayloadCodec,
    PayloadConverter,
    SerializationContext,
    WithSerializationContext,
    WorkflowSerializationContext,
)

from onrecord.activities.liveness import waiting_for_the_store
from onrecord.errors import DamagedError, InputError
from onrecord.record.cipher import MAX_PLAINTEXT, CaseKey, Flaw, KeySource
from onrecord.record.entries import CASE_ID
from onrecord.record.labels import is_readable

ENCODING = b"binary/onrecord-1"
_CASE = "onrecord-case"
_READABLE = "onrecord-readable"
_WORKFLOW_METADATA = b"temporal.api.sdk.v1.WorkflowMetadata"
"""The SDK's answer to the UI: the handlers' names, and the current details that a case has set."""


def case_of(payload: Payload) -> str | None:
    """The case whose key a payload is under, for a codec endpoint to authorise against."""
    if payload.metadata.get("encoding") != ENCODING:
        return None
    return payload.metadata.get(_CASE, b"").decode(errors="replace")


class CaseCodec(PayloadCodec, WithSerializationContext):
    """Encodes for workflows whose id is a case id, or a case id, a slash and anything else.

    Other workflows' payloads go to the codec `others`, or pass through. Decoding needs no context:
    a payload names its case.
    """

    def __init__(
        self, keys: KeySource, case: str | None = None, others: PayloadCodec | None = None
    ) -> None:
        self._keys = keys
        self._case = case
        self._others = others

    def with_context(self, context: SerializationContext) -> Self:
        case = ""
        if isinstance(context, WorkflowSerializationContext | ActivitySerializationContext):
            case = (context.workflow_id or "").partition("/")[0]
        others = self._others
        if isinstance(others, WithSerializationContext):
            others = others.with_context(context)
        return type(self)(self._keys, case if CASE_ID.fullmatch(case) else None, others)

    async def encode(self, payloads: Sequence[Payload]) -> list[Payload]:
        if self._case is None and self._others:
            return await self._others.encode(payloads)
        return [await self._encode(payload) for payload in payloads]

    async def decode(self, payloads: Sequence[Payload]) -> list[Payload]:
        if self._others and not any(case_of(p) or _READABLE in p.metadata for p in payloads):
            return await self._others.decode(payloads)
        return [await self._decode(payload) for payload in payloads]

    async def _encode(self, payload: Payload) -> Payload:
        is_details = payload.metadata.get("messageType") == _WORKFLOW_METADATA
        if self._case is None or _READABLE in payload.metadata or is_details:
            return payload
        data = payload.SerializeToString()
        # Compression can bring under Temporal's limit what could then never be decoded.
        if len(data) > MAX_PLAINTEXT["payload"]:
            raise InputError(f"A payload of {len(data):,} bytes is too large. Send it as a file.")
        key = await self._key(self._case)
        return Payload(
            metadata={"encoding": ENCODING, _CASE: self._case.encode()},
            data=key.encrypt("payload", data),
        )

    async def _decode(self, payload: Payload) -> Payload:
        case = case_of(payload)
        if case is None:
            return payload
        key = await self._key(case)
        try:
            return Payload.FromString(key.decrypt("payload", payload.data))
        except Flaw as flaw:
            raise DamagedError(f"{case}: a payload in its history {flaw}.") from None

    async def _key(self, case: str) -> CaseKey:
        if key := self._keys.cached_key(case):
            return key
        if activity.in_activity():  # A result that cannot be encoded is lost, and was paid for.
            return await waiting_for_the_store(lambda: self._keys.key(case))
        return await asyncio.to_thread(self._keys.key, case)


class _PayloadConverter(PayloadConverter):
    """Carries the mark of `readable` from a value's type, which a codec never sees, to metadata."""

    # Shared, because the SDK makes a new converter for each payload, and this one has caches.
    _pydantic = PydanticPayloadConverter()

    def from_payloads(
        self, payloads: Sequence[Payload], type_hints: list[type] | None = None
    ) -> list[Any]:
        return self._pydantic.from_payloads(payloads, type_hints)

    def to_payloads(self, values: Sequence[Any]) -> list[Payload]:
        payloads = self._pydantic.to_payloads(values)
        for value, payload in zip(values, payloads, strict=True):
            if is_readable(value):
                payload.metadata[_READABLE] = b"1"
        return payloads


def data_converter(keys: KeySource, others: PayloadCodec | None = None) -> DataConverter:
    """`keys` is a `Records`, or a readable `Bundle` to replay its histories with no server."""
    return DataConverter(
        payload_converter_class=_PayloadConverter,
        payload_codec=CaseCodec(keys, others=others),
        failure_converter_class=DefaultFailureConverterWithEncodedAttributes,
    )
