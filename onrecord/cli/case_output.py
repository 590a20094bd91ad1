"""Prints the case that a command returns, as JSON or as a scorecard."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from onrecord.cli.running import print_json, with_client

if TYPE_CHECKING:
    from onrecord.client import Client
    from onrecord.policy.views import Case


def print_case(work: "Callable[[Client], Awaitable[Case]]", as_json: bool) -> "Case":
    """Runs a command whose result is a case."""
    case = with_client(work)
    if as_json:
        print_json(case)
    else:
        from onrecord.cli.scorecard import show_case

        show_case(case)
    return case
