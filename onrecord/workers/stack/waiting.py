"""Waiting for something slow, or for another command."""

from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


@contextmanager
def spinner(message: str) -> Iterator[None]:
    """Show that something is under way, on stderr: animated on a terminal, else one line."""
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    console = Console(stderr=True)
    text = Text(f"{message}...")
    if console.is_terminal:
        with Live(Spinner("dots", text), console=console, transient=True, redirect_stdout=False):
            yield
    else:
        console.print(text, soft_wrap=True)
        yield


@contextmanager
def exclusive(path: Path) -> Iterator[None]:
    """Hold a lock that the system releases even if this process is killed."""
    from filelock import FileLock, Timeout

    lock = FileLock(path)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        with spinner("Waiting for another onrecord command"):
            lock.acquire()
    try:
        yield
    finally:
        lock.release()


def complete(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine from blocking code, even if this thread already has an event loop."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, coroutine).result()
    return asyncio.run(coroutine)
