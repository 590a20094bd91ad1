"""Whether the name on an action was authenticated or only typed, and where it was sent from."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from onrecord.policy.messages import Named

_authenticated = ContextVar[tuple[str, Named] | None]("authenticated", default=None)
on_the_page = ContextVar("on_the_page", default=False)
"""True while a respondent's own page is being served."""


@contextmanager
def authenticated(name: str, how: Named) -> Iterator[None]:
    """The web server handles a request inside this, so that no route has to pass it on."""
    token = _authenticated.set((name.strip(), how))
    try:
        yield
    finally:
        _authenticated.reset(token)


def how_named(action: object) -> Named | None:
    """For a message's body or an amendment. `None` if it bears no name."""
    if (by := getattr(action, "by", None)) is None:
        return None
    known = _authenticated.get()
    return known[1] if known and known[0] == by else "typed"
