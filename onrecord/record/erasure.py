"""Erasure, in two halves that can each run again: seal it, then destroy the key."""

from contextlib import suppress
from datetime import UTC, datetime

from onrecord.errors import ErasedError, InputError, NotFoundError, RefusedError
from onrecord.record.cipher import Flaw
from onrecord.record.entries import ERASURE, Erasure
from onrecord.record.keyfiles import KeyFile, Tombstone
from onrecord.record.reading import damaged
from onrecord.record.retention import is_held
from onrecord.record.sealer import Draft, Sealer
from onrecord.record.store import Case, Store, gone

_MAX_CHARACTERS = 10_000
_MAX_COPIES = 10_000


def begin(store: Store, sealer: Sealer, case: str, *, by: str, reason: str | None) -> None:
    if not by.strip():
        raise InputError("An erasure needs the name of the person who ordered it.")
    if max(len(by), len(reason or "")) > _MAX_CHARACTERS:
        raise InputError(f"An erasure's name and reason hold {_MAX_CHARACTERS:,} characters each.")
    held = RefusedError(f"{case} is under a legal hold. Release the hold before erasing it.")
    if not store.unwrapped(case, fresh=True).file.gone and is_held(store, case):
        raise held
    erasure = Erasure(at=datetime.now(UTC), by=by, reason=reason)
    details = store.keyring.wrap(erasure.model_dump_json().encode(), f"erasure/{case}")

    def change(file: KeyFile) -> KeyFile:
        if file.erasure:
            return file
        if file.held and not file.gone:
            raise held
        return file.but(erasure=Tombstone(at=erasure.at, details=details))

    # The tombstone comes before the entry: it is the write that a racing hold wins or loses.
    store.files.update(case, change)
    _seal(store, sealer, case)


def destroy_key(store: Store, sealer: Sealer, case: str) -> None:
    # Again, in case the first half crashed: a key that goes without this entry is damage.
    _seal(store, sealer, case)
    store.files.update(case, lambda file: file.but(key=None))


def note_copy(store: Store, case: str, copy: str) -> None:
    def change(file: KeyFile) -> KeyFile:
        if file.gone:
            raise gone(case, file)
        if copy in file.copies:
            return file
        if len(file.copies) >= _MAX_COPIES:
            raise RefusedError(f"{case} has been copied {_MAX_COPIES:,} times, which is the limit.")
        return file.but(copies=(*file.copies, copy))

    store.unwrapped(case)
    copied = store.unwrapped(copy).file
    try:
        store.files.update(case, change)
    except ErasedError:
        # The copy will never start, and no erasure may know of it, so no subject may lead to it.
        store.forget_subject(copy, copied)
        raise


def living_copies(store: Store, case: str) -> list[str]:
    living = []
    # The list grows, since a copy that has been purged may have copies that have not.
    copies = list(store.unwrapped(case, fresh=True).file.copies)
    for copy in copies:
        with suppress(ErasedError, NotFoundError):  # A restore leaves out keys that are not needed.
            file = store.unwrapped(copy, fresh=True).file
            if file.key:
                living.append(copy)
            else:
                copies += [each for each in file.copies if each not in copies]
    return living


def look_up(store: Store, case: str) -> Erasure | None:
    file = store.unwrapped(case, fresh=True).file
    if file.erasure is None:
        return None
    erasure = Erasure(at=file.erasure.at)
    if file.erasure.details:
        try:
            details = store.keyring.unwrap(file.erasure.details, f"erasure/{case}")
        except Flaw as flaw:
            raise damaged(case, "the tombstone", flaw) from None
        erasure = Erasure.model_validate_json(details)
    return erasure.model_copy(update={"key_destroyed": file.key is None})


def _seal(store: Store, sealer: Sealer, case: str) -> None:
    found = store.unwrapped(case, fresh=True)
    if found.file.erasure is None:
        raise RefusedError(f"{case}: no erasure has begun, so its key stays.")
    if found.key:
        erasing = Case(found.key, found.file, store.chain(case, light=found.file.light))
        sealer.seal_erasure(erasing, Draft(ERASURE, ERASURE, found.file.erasure.at, b"{}"))
