"""Room on the disk that holds the home folder, where the embedded stack and SQLite write."""

import shutil

from onrecord.errors import UnavailableError
from onrecord.settings import Settings

# The embedded store stops taking writes at 100 MiB, and a case may bring a 50 MB upload.
LEAST_FREE_BYTES = 200_000_000


def holds_data(settings: Settings) -> bool:
    """The embedded stack's own processes are given a bucket, so SQLite is the sign."""
    return settings.embedded or settings.database_url is None


def require_room(settings: Settings) -> int:
    """Returns the bytes that are free. A small write proves nothing: it may fit in an old file."""
    folder = next(each for each in (settings.home, *settings.home.parents) if each.exists())
    free = shutil.disk_usage(folder).free
    if free < LEAST_FREE_BYTES:
        raise UnavailableError(
            f"The disk that holds {settings.home} is full: {free // 10**6} MB are free, and "
            f"onrecord needs {LEAST_FREE_BYTES // 10**6} MB."
        )
    return free
