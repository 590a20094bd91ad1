"""What each role may do. Routes ask for a permission, never for a role."""

from typing import Literal, get_args

from onrecord.catalog.tokens import Role
from onrecord.frozen import Frozen
from onrecord.teams import Team

Permission = Literal[
    "read",  # Lists, results with their quotes, hand-offs, stats and rubrics.
    "converse",  # Start, screen, answer, add evidence, invite and cancel.
    "rate",  # Say whether a score was fair.
    "inspect",  # Whole evidence, explain, verify and replay; every operator page.
    "steer",  # Take over, hand back, extend, resend and rejudge.
    "override",
    "approve",
    "export",
    "decode",  # Read payloads in Temporal's UI.
    "hold",
    "erase",
    "publish",  # Write rubrics, and so choose which tools a case may call.
    "audit",  # Read the access log.
    "monitor",  # Read the metrics.
]

PERMISSIONS: dict[Role, frozenset[Permission]] = {
    "integrator": frozenset({"read", "converse", "rate"}),
    "approver": frozenset({"read", "inspect", "rate", "approve", "override"}),
    "auditor": frozenset({"read", "inspect", "export", "decode", "audit", "monitor"}),
    "operator": frozenset(get_args(Permission)) - {"approve", "erase", "audit"},
    "admin": frozenset(get_args(Permission)),
}


class Person(Frozen):
    """Someone, or some program, whose name has been authenticated."""

    name: str
    roles: tuple[Role, ...]
    rubrics: Team = None
    csrf: str | None = None
    """What a browser's forms must send back. `None` for a bearer token, which needs none."""

    def can(self, permission: Permission) -> bool:
        return any(permission in PERMISSIONS[role] for role in self.roles)


def roles_with(permission: Permission) -> list[Role]:
    return [role for role, granted in PERMISSIONS.items() if permission in granted]
