"""Which code is running, for the record to name."""

import hashlib
from functools import cache
from pathlib import Path

from onrecord.extras import release


@cache
def build() -> str:
    """The release and a digest of the package's files, since a version alone survives a patch."""
    root, digest = Path(__file__).parent, hashlib.sha256()
    names = (path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file())
    for name in sorted(name for name in names if "__pycache__" not in name):
        digest.update(
            f"{hashlib.sha256((root / name).read_bytes()).hexdigest()}  {name}\n".encode()
        )
    return f"{release()}+{digest.hexdigest()[:16]}"
