"""A team is the rubrics that a token, a sign-in or a channel is limited to.

The web server handles a request inside `limited_to`, and the catalog and the client's services ask
`current` for themselves, so no route has a limit to pass on or to forget. Tasks and
`asyncio.to_thread` inherit the limit. A `ThreadPoolExecutor` does not: filter before using one.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fnmatch import fnmatchcase

from onrecord.errors import InputError, OutsideTeamError

Team = tuple[str, ...] | None
"""Names of rubrics, in which `*` stands for any run of characters. `None` is every rubric."""

MAX_PATTERNS = 200
_PATTERN = re.compile(r"[\w*][\w.*-]{0,99}")

_current = ContextVar[Team]("team", default=None)


def parse(given: str | Iterable[str] | None) -> Team:
    """An empty list is refused, since it could be meant as everything or as nothing."""
    if given is None:
        return None
    patterns = tuple(dict.fromkeys([given] if isinstance(given, str) else given))
    if not 0 < len(patterns) <= MAX_PATTERNS:
        raise InputError(f"name 1 to {MAX_PATTERNS} rubrics, or leave the limit out to allow all")
    for each in patterns:
        if not _PATTERN.fullmatch(each) or each.endswith((".yaml", ".yml")):
            raise InputError(
                f"{each[:100]!r} is not a rubric's name, or a pattern such as 'hiring-*'. Give "
                "each by itself, as its `name` has it, with no file or version."
            )
    return None if any(not each.strip("*") for each in patterns) else patterns


def covers(team: Team, rubric: str) -> bool:
    return team is None or any(fnmatchcase(rubric, each) for each in team)


def describe(team: Team) -> str:
    return "every rubric" if team is None else ", ".join(team)


@contextmanager
def limited_to(team: Team) -> Iterator[None]:
    token = _current.set(team)
    try:
        yield
    finally:
        _current.reset(token)


def current() -> Team:
    return _current.get()


def allows(rubric: str) -> bool:
    """Takes `NAME` or `NAME@VERSION`."""
    return covers(current(), rubric.partition("@")[0])


def visible(rubrics: Iterable[str]) -> list[str]:
    return [each for each in rubrics if allows(each)]


def check(rubric: str) -> None:
    """The refusal depends on the name alone, so it does not tell whether the rubric exists."""
    if not allows(rubric):
        raise OutsideTeamError(
            f"Your access is limited to {describe(current())}, which leaves out {rubric[:100]!r}."
        )


def granted(given: str | Iterable[str] | None) -> Team:
    """The team of a token or sign-in that the caller makes: by default theirs, and never wider."""
    if given is None:
        return current()
    team = parse(given)
    # As a name, a pattern's `*` is matched only by a `*`, which matches all that it stands for.
    for each in team or ("*",):
        check(each)
    return team
