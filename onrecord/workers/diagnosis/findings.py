"""The result of a check, and running one so that whatever goes wrong becomes a result."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from typing import Literal

from temporalio.service import RPCError

from onrecord.errors import OnrecordError
from onrecord.frozen import Frozen

Status = Literal["ok", "fixed", "warning", "failed", "skipped"]


class Finding(Frozen):
    status: Status
    detail: str
    fix: str | None = None


def ok(detail: str, *, fixed: bool = False) -> Finding:
    return Finding(status="fixed" if fixed else "ok", detail=detail)


def warning(detail: str, fix: str) -> Finding:
    return Finding(status="warning", detail=detail, fix=fix)


def failed(detail: str, fix: str) -> Finding:
    return Finding(status="failed", detail=detail, fix=fix)


@dataclass
class Examination:
    """One round of checks."""

    skip: Collection[str] = ()
    findings: dict[str, Finding] = field(default_factory=dict)

    async def check(
        self,
        name: str,
        look: Callable[[], Awaitable[Finding]],
        fix: str,
        *,
        needs: Collection[str] = (),
    ) -> None:
        """`fix` is the advice for an error. `needs` are the checks that must have passed."""
        unmet = [each for each in needs if not self.passed(each)]
        if name in self.skip or unmet:
            reason = "As asked." if name in self.skip else f"It needs {unmet[0]} first."
            self.findings[name] = Finding(status="skipped", detail=reason)
            return
        try:
            self.findings[name] = await look()
        except OnrecordError as error:
            self.findings[name] = failed(str(error).removesuffix(" Run `onrecord doctor`."), fix)
        except RPCError as error:
            self.findings[name] = failed(f"Temporal said {error.status.name}: {error}", fix)
        except TimeoutError:
            self.findings[name] = failed("No answer came in time.", fix)
        except Exception as error:  # The other checks must still be reported.
            reason = str(error).partition("\n")[0]
            self.findings[name] = failed(f"{type(error).__name__}: {reason}", fix)

    def passed(self, name: str) -> bool:
        found = self.findings.get(name)
        return found is not None and found.status not in ("failed", "skipped")


def threaded(look: Callable[[], Finding]) -> Callable[[], Awaitable[Finding]]:
    return lambda: asyncio.to_thread(look)
