"""Writes a checkpoint, has it stamped, and sends it outside. No case waits for any of it."""

import asyncio
import logging
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from cryptography import x509
from temporalio import activity
from temporalio.exceptions import ApplicationError

from onrecord import extras
from onrecord.activities import checkpoint_payloads as payloads
from onrecord.activities.checkpoint_payloads import Carrying, Checkpointing, Stamping, Written
from onrecord.activities.liveness import heartbeating, is_last_attempt
from onrecord.catalog.index import Index
from onrecord.errors import InputError, OnrecordError, SettingsError
from onrecord.outbound import retries
from onrecord.outbound.channels import Channels, SendError
from onrecord.outbound.declarations import check_url
from onrecord.outbound.notices import Notice
from onrecord.outbound.timestamps import ask_authority
from onrecord.record.cipher import Flaw
from onrecord.record.entries import Checkpointed
from onrecord.record.log import MAX_STAMP_BYTES
from onrecord.record.records import Records
from onrecord.record.stamps import StampRequest, first_stamp, read_certificates
from onrecord.settings import Settings

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Authority:
    url: str
    certificates: tuple[x509.Certificate, ...]

    @classmethod
    def from_settings(cls, settings: Settings) -> Self | None:
        if settings.timestamp_url is None:
            return None
        extras.require("timestamps")
        url, path = settings.timestamp_url.get_secret_value(), settings.timestamp_certificate
        try:
            check_url(url)
            return cls(url, read_certificates(path) if path else ())
        except ValueError as error:
            raise SettingsError(f'setting "timestamp_url": {error}') from None
        except InputError as error:
            raise SettingsError(f'setting "timestamp_certificate": {error}') from None


@dataclass(frozen=True)
class Checkpoints:
    records: Records
    index: Index
    channels: Channels
    authority: Authority | None

    @activity.defn(name=payloads.WRITE)
    async def write(self, asked: Checkpointing) -> Written:
        run = activity.info().workflow_run_id or ""
        async with heartbeating():
            written = await asyncio.to_thread(
                self.records.checkpoint, run, moved=self._moved, full=asked.full
            )
        for case in written.lost:
            logger.error("%s is missing or was cut short; run `onrecord verify --all`", case)
        return Written(
            checkpoint=written,
            to_stamp=self.authority is not None,
            channels=self.channels.names_for("checkpoint"),
        )

    @activity.defn(name=payloads.STAMP)
    async def stamp(self, number: int) -> Stamping:
        async with heartbeating():
            try:
                return Stamping(at=await self._stamp(number))
            except SendError as error:
                problem = str(error)
            except Flaw as flaw:
                problem = f"its reply {flaw}"
        logger.warning("The authority did not stamp checkpoint %d: %s", number, problem)
        if is_last_attempt():
            return Stamping(problem=problem)
        pause = retries.pause_after(activity.info().attempt)
        raise ApplicationError(problem, next_retry_delay=pause)

    @activity.defn(name=payloads.SEND)
    async def send(self, carrying: Carrying) -> None:
        async with heartbeating():
            try:
                await self.channels.send(carrying.channel, _notice(carrying.checkpoint))
            except SendError as error:
                logger.warning("Checkpoint %d was not sent: %s", carrying.checkpoint.number, error)
                pause = retries.pause_after(activity.info().attempt, error.retry_after)
                raise ApplicationError(
                    str(error), non_retryable=not error.retryable, next_retry_delay=pause
                ) from None

    async def _stamp(self, number: int) -> datetime:
        if self.authority is None:
            raise SendError(True, None, "this worker has no timestamp_url")
        log, roots = self.records.log, self.authority.certificates
        batch = await asyncio.to_thread(log.existing, number)
        stored = await asyncio.to_thread(lambda: list(log.stamps(number)))
        try:
            if earlier := first_stamp(stored, batch.checkpoint, roots):
                return earlier.at
        except Flaw as flaw:
            logger.warning("What is stored as the stamp of checkpoint %d %s", number, flaw)
        request = StampRequest(batch.checkpoint)
        reply = await ask_authority(self.authority.url, request.data, limit=MAX_STAMP_BYTES)
        stamp = request.accept(reply, roots)
        await asyncio.to_thread(log.add_stamp, batch, stamp.data)
        return stamp.at

    def _moved(self, since: datetime) -> list[str] | None:
        try:
            return self.index.open_cases_updated(since)
        except OnrecordError as error:
            logger.warning("Open cases' latest turns wait for the next checkpoint: %s", error)
            return None


def _notice(checkpoint: Checkpointed) -> Notice:
    store = checkpoint.note.partition("\n")[0].removeprefix("onrecord/")
    return Notice(
        id=f"checkpoint-{store[:16]}-{checkpoint.number}",
        kind="checkpoint",
        case=None,
        at=checkpoint.at,
        subject=f"Checkpoint {checkpoint.number}",
        text=(
            "Keep this where the store's operator cannot change it. With it, "
            "`onrecord verify --all --checkpoint FILE` shows whether a record was dropped or "
            f"rewritten since.\n\n{checkpoint.note}"
        ),
        data={"checkpoint": checkpoint.model_dump(mode="json", include={"number", "size", "note"})},
    )
