"""Reads what a verifier kept from outside the store: receipts, checkpoints and certificates."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from email import message_from_bytes, policy
from pathlib import Path

from pydantic import JsonValue, ValidationError

from onrecord.errors import InputError, UnreadableError
from onrecord.record.checkpoints import Checkpoint
from onrecord.record.cipher import Flaw
from onrecord.record.expectations import Expectations
from onrecord.record.receipts import CaseReceipt
from onrecord.record.stamps import read_certificates
from onrecord.tables.decoding import decode_file

File = str | os.PathLike[str]

_MAX_BYTES = 64 << 20


def expectations(
    public_key: str | None = None,
    head: str | None = None,
    receipt: File | None = None,
    checkpoints: File | Sequence[File] = (),
    authority: File | None = None,
) -> Expectations:
    files = [checkpoints] if isinstance(checkpoints, str | os.PathLike) else checkpoints
    return Expectations(
        public_key,
        head,
        _receipt(Path(receipt)) if receipt else None,
        tuple(dict.fromkeys(each for file in files for each in _checkpoints(Path(file)))),
        read_certificates(Path(authority)) if authority else (),
    )


def _receipt(path: Path) -> CaseReceipt:
    """The signature covers the canonical form, so spacing and line ends do not matter."""
    try:
        receipt = CaseReceipt.model_validate_json(decode_file(_read(path), str(path)))
        receipt.check()
    except ValidationError:
        raise UnreadableError(f"{path} is not a receipt, or is not the whole of one.") from None
    except Flaw as flaw:
        raise UnreadableError(f"{path} has been changed since it was issued: it {flaw}.") from None
    return receipt


def _checkpoints(path: Path) -> list[Checkpoint]:
    found = []
    for text in _texts(path):
        try:
            found += Checkpoint.find("".join(f"{line.strip()}\n" for line in text.splitlines()))
        except Flaw as flaw:
            raise UnreadableError(f"A checkpoint in {path} {flaw}.") from None
    if not found:
        raise UnreadableError(
            f'{path} holds no whole checkpoint. One has six lines: the first starts "onrecord/", '
            'and the last "— onrecord/".'
        )
    return found


def _texts(path: Path) -> Iterator[str]:
    """A checkpoint is kept as it arrived: as text, in a mail, or in JSON from a webhook."""
    if path.suffix.lower() == ".eml":
        for part in message_from_bytes(_read(path), policy=policy.default).walk():
            if part.get_content_type() == "text/plain":
                yield part.get_content()
        return
    yield (text := decode_file(_read(path), str(path)))
    with suppress(ValueError, RecursionError):
        yield from _strings(json.loads(text))


def _strings(value: JsonValue) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise UnreadableError(f"{path}: {error.strerror}.") from None
    if len(data) > _MAX_BYTES:
        raise InputError(f"{path} is larger than {_MAX_BYTES >> 20} MiB. Split it.")
    return data
