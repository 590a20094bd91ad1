"""A tool that is a Python function."""

import asyncio
import contextvars
import functools
import importlib
import inspect
import re
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from types import ModuleType
from typing import Literal

from pydantic import Field, JsonValue, field_validator
from pydantic_core import to_json

from onrecord.errors import SettingsError
from onrecord.outbound.calls import DEFAULT_MAX_BYTES, DEFAULT_TIMEOUT, Terms, ToolError, ToolOutput


@dataclass(frozen=True)
class PythonTool:
    """A function declared in code. The fields mean what the keys of a `[tools]` table mean."""

    function: Callable[..., object]
    _: KW_ONLY
    irreversible: bool
    approvers: Sequence[str] = ()
    idempotent: bool = False
    internal: bool = True
    timeout: float = DEFAULT_TIMEOUT
    max_bytes: int = DEFAULT_MAX_BYTES


class PythonTable(Terms):
    kind: Literal["python"]
    function: str = Field(description='write "module:function" or "path/to/file.py:function"')

    @field_validator("function")
    @classmethod
    def _names_a_place_and_a_function(cls, function: str) -> str:
        if not re.fullmatch(r".+:\w+", function):
            raise ValueError('write "module:function" or "path/to/file.py:function"')
        return function


@dataclass(frozen=True)
class Loaded:
    function: Callable[..., object]
    source: bytes


class Loader:
    """Finds functions, and keeps each with the source that it was made from."""

    def __init__(self, folder: Path, section: str = "tools", page: str = "docs/actions.md") -> None:
        self._folder, self._section, self._page = folder, section, page
        self._files: dict[Path, tuple[bytes, ModuleType]] = {}
        self._imported: dict[str, Loaded] = {}

    def load(self, name: str, reference: str) -> Loaded:
        place, _, attribute = reference.rpartition(":")
        try:
            if place.endswith(".py"):
                source, module = self._run(self._folder / Path(place).expanduser())
                return Loaded(_function(module, attribute), source)
            # An import is not repeated, so later edits on disk are not what would run.
            if reference not in self._imported:
                function = _function(importlib.import_module(place), attribute)
                self._imported[reference] = Loaded(function, source_of(function))
            return self._imported[reference]
        except (Exception, SystemExit) as error:
            raise SettingsError(
                f"[{self._section}.{name}] function: cannot load {reference} "
                f"({type(error).__name__}: {error}). A module must be installed; a file's path "
                f"starts at {self._folder}.\nSee {self._page}."
            ) from None

    def _run(self, path: Path) -> tuple[bytes, ModuleType]:
        source = path.read_bytes()
        if path not in self._files or self._files[path][0] != source:
            # Compiled from the very bytes that are fingerprinted: importlib would read the file
            # again, or use bytecode cached before an edit made in the same second.
            module = ModuleType("onrecord_tools_" + re.sub(r"\W", "_", str(path)))
            module.__file__ = str(path)
            sys.modules[module.__name__] = module  # Dataclasses look their module up there.
            exec(compile(source, path, "exec"), module.__dict__)
            self._files[path] = source, module
        return self._files[path]


def _function(module: ModuleType, attribute: str) -> Callable[..., object]:
    function: object = getattr(module, attribute, None)
    if not callable(function):
        raise LookupError(f"it has no function named {attribute}")
    return function


def source_of(function: Callable[..., object]) -> bytes:
    """The function's name and its whole file, since constants and callees decide what it does."""
    target = inspect.unwrap(function)
    while isinstance(target, functools.partial):
        target = inspect.unwrap(target.func)
    if not hasattr(target, "__qualname__"):
        target = type(target)
    name: bytes = target.__qualname__.encode()
    with suppress(OSError, TypeError):
        return name + Path(inspect.getfile(target)).read_bytes()
    with suppress(OSError, TypeError):  # A notebook's cell has source but no file.
        return name + inspect.getsource(target).encode()
    code = getattr(target, "__code__", None)
    return name + repr(code and (code.co_code, code.co_consts, code.co_names)).encode()


async def call_python(
    tool: PythonTable, function: Callable[..., object], arguments: dict[str, JsonValue], key: str
) -> ToolOutput:
    call = _bind(function, arguments, key)
    deadline = asyncio.timeout(tool.timeout)
    try:
        async with deadline:
            result = call() if inspect.iscoroutinefunction(function) else await _in_thread(call)
            if inspect.isawaitable(result):
                result = await result
    except (Exception, SystemExit) as error:
        if deadline.expired():
            raise tool.timed_out() from None
        frame = traceback.extract_tb(error.__traceback__)[-1]
        detail = f"it raised {type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
        if isinstance(error, ConnectionError | TimeoutError):
            raise tool.outcome_unknown("failed", detail) from None
        raise ToolError("failed", False, detail) from None
    return _output(result)


def _bind(
    function: Callable[..., object], arguments: dict[str, JsonValue], key: str
) -> Callable[[], object]:
    try:
        signature = inspect.signature(function)
    except ValueError:  # Some functions written in C have none.
        return functools.partial(function, **arguments)
    for keywords in ({**arguments, "idempotency_key": key}, arguments):
        with suppress(TypeError):
            signature.bind(**keywords)
            return functools.partial(function, **keywords)
    takes = ", ".join(signature.parameters) or "none"
    raise ToolError("refused", False, f"the arguments do not fit the function's ({takes})")


async def _in_thread(call: Callable[[], object]) -> object:
    """A thread cannot be stopped, so one that hangs must hold up neither a pool nor the exit."""
    future: Future[object] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(call())
        except StopIteration:  # An asyncio future refuses to carry it, and would never finish.
            future.set_exception(RuntimeError())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True).start()
    return await asyncio.wrap_future(future)


def _output(result: object) -> ToolOutput:
    match result:
        case ToolOutput():
            return result
        case bytes():
            return ToolOutput(data=result, media_type="application/octet-stream")
        case str():
            return ToolOutput(data=result.encode(errors="replace"), media_type="text/plain")
    try:
        data = to_json(result, indent=2, inf_nan_mode="strings")
    except Exception:  # Serialising runs the result's own code, which can raise anything.
        detail = f"it ran, but its {type(result).__name__} is not text, bytes or JSON"
        raise ToolError("failed", False, detail) from None
    return ToolOutput(data=data, media_type="application/json")
