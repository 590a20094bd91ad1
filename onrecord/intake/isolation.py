"""Running a parser in a child process, where a slow, greedy or crashing one harms nothing else.

This bounds time and memory. It is not a security sandbox.
"""

import math
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pkgutil import resolve_name
from typing import cast

from onrecord import extras
from onrecord.errors import OnrecordError, UnreadableError
from onrecord.intake import limits
from onrecord.intake.detection import Parsed
from onrecord.intake.extraction import Extraction

_READERS: dict[Parsed, str] = {
    "pdf": "pdf:read_pdf",
    "docx": "docx:read_docx",
    "xlsx": "xlsx:read_xlsx",
    "xls": "xls:read_xls",
    "odf": "opendocument:read_opendocument",
    "rtf": "rtf:read_rtf",
    "html": "webpage:read_html",
    "email": "mail:read_email",
    "mail": "mail:read_uncut",
    "msg": "outlook:read_msg",
    "picture": "pictures:read_picture",
}
_REFUSED = 3
_NOT_INSTALLED = 4
# The parent's environment holds credentials, and no parser needs them.
_INHERITED = ("PATH", "HOME", "TMPDIR", "TEMP", "SYSTEMROOT", "LD_LIBRARY_PATH", "PYTHONHOME")


def read_isolated(kind: Parsed, data: bytes, charset: str | None, seconds: float) -> Extraction:
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    # Each of numpy's threads reserves address space, which counts against the memory limit.
    environment |= {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    bounds = [str(limits.PARSE_MEMORY_BYTES), str(math.ceil(max(seconds, 0)) + 1)]
    label = charset if charset and charset.isprintable() and len(charset) < 50 else ""
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__, kind, label, *bounds],
            input=data,
            stdout=subprocess.PIPE,
            # Parsers' complaints quote the document, so they must not reach a log.
            stderr=subprocess.DEVNULL,
            env=environment,
            timeout=max(seconds, 0),
        )
    except subprocess.TimeoutExpired:
        raise UnreadableError(
            f"reading it took more than the limit of {limits.PARSE_SECONDS:g} seconds; "
            "split it, or send its text"
        ) from None
    if child.returncode == 0:
        return Extraction.model_validate_json(child.stdout)
    if child.returncode == _REFUSED:
        raise UnreadableError(child.stdout.decode())
    if child.returncode == _NOT_INSTALLED:
        extras.require("documents")
        raise OnrecordError(
            f"the {kind.upper()} reader cannot load {child.stdout.decode()}; reinstall onrecord"
        )
    raise UnreadableError(
        f"it crashed the {kind.upper()} reader, so it is damaged or needs too much memory; "
        "save it again, or send its text"
    )


def parse(kind: Parsed, data: bytes, charset: str | None = None) -> Extraction:
    """What the child runs. Each format's libraries load only when they are needed."""
    read: Callable[..., Extraction] = resolve_name(f"onrecord.intake.{_READERS[kind]}")
    return read(data, charset) if kind == "html" else read(data)


def _limit_self(memory: int, seconds: int) -> None:
    if sys.platform == "win32":
        return
    import resource

    # The CPU limit ends a child whose parent was killed. A core file would hold the document.
    caps = {resource.RLIMIT_AS: memory, resource.RLIMIT_CPU: seconds, resource.RLIMIT_CORE: 0}
    for name, cap in caps.items():
        with suppress(ValueError, OSError):  # macOS has no address-space limit.
            resource.setrlimit(name, (cap, cap))


def _answer(kind: Parsed, charset: str) -> tuple[int, str]:
    try:
        return 0, parse(kind, sys.stdin.buffer.read(), charset or None).model_dump_json()
    except UnreadableError as error:
        return _REFUSED, str(error)
    except ModuleNotFoundError as error:
        return _NOT_INSTALLED, str(error.name)
    except MemoryError:
        return _REFUSED, "reading it needs more memory than the limit; split it, or send its text"
    except RecursionError:
        return _REFUSED, "its parts are nested too deeply; save it again, or send its text"
    except Exception as error:
        cause = f"it is a damaged {kind.upper()} file ({type(error).__name__})"
        return _REFUSED, f"{cause}; save it again, or send its text"


def _main(kind: str, charset: str, memory: str, seconds: str) -> int:
    _limit_self(int(memory), int(seconds))
    output, sys.stdout = sys.stdout.buffer, sys.stderr  # Some libraries print.
    status, answer = _answer(cast(Parsed, kind), charset)
    output.write(answer.encode())
    output.flush()
    return status


if __name__ == "__main__":
    sys.exit(_main(*sys.argv[1:]))
