"""Writing a bundle or a backup, so that nobody ever finds half of one."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from onrecord.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that only its owner can read, and that takes the place of `path` once complete."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is a folder or a device. Name a file.")
        descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".onrecord-")
        try:
            with os.fdopen(descriptor, "w+b") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            Path(name).replace(path)
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
