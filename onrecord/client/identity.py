"""Whether the name on an action was authenticated, or only typed."""

from contextvars import ContextVar

from onrecord.policy.messages import Named

_authenticated = ContextVar[tuple[str, Named] | None]("authenticated", default=None)


def authenticated(name: str, how: Named) -> None:
    """The web server calls this for the request in hand. It lasts as long as that task."""
    _authenticated.set((name.strip(), how))


def how_named(action: object) -> Named | None:
    """For a message's body or an amendment. `None` if it bears no name."""
    if (by := getattr(action, "by", None)) is None:
        return None
    known = _authenticated.get()
    return known[1] if known and known[0] == by else "typed"
