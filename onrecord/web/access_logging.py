"""Enters a request in the access log before it is served, and its outcome when it is answered."""

import asyncio
import logging
from dataclasses import dataclass, field

from cachetools import TTLCache
from fastapi import Request

from onrecord.catalog.access_log import AccessLog, AccessOutcome
from onrecord.errors import OnrecordError
from onrecord.record.entries import CASE_ID

logger = logging.getLogger("onrecord.web")

_REPEAT_SECONDS = 60

_Read = tuple[str, str, str | None]


@dataclass
class _Entered:
    """What one request has in the log."""

    entries: list[int] = field(default_factory=list)
    reads: list[_Read] = field(default_factory=list)
    outcome: AccessOutcome | None = None


class AccessLogger:
    def __init__(self, log: AccessLog) -> None:
        self._log = log
        self._served: TTLCache[_Read, bool] = TTLCache(10_000, _REPEAT_SECONDS)

    async def enter(
        self, request: Request, name: str, action: str, case: str | None, *, always: bool
    ) -> None:
        """Polling would bury the log, so a read that was served is not entered for a minute."""
        read = (name, request.scope["path"], case)
        if (case and not CASE_ID.fullmatch(case)) or (not always and read in self._served):
            return
        entered = _entered(request)
        entered.entries.append(await asyncio.to_thread(self._log.append, name, action, case))
        if not always:
            entered.reads.append(read)

    async def conclude(self, request: Request, name: str | None, action: str, status: int) -> None:
        """What was asked for has happened by now, so a failure here must not change the answer."""
        entered = _entered(request)
        outcome = entered.outcome or _outcome(status)
        case = request.path_params.get("case")
        try:
            if name and case and status >= 400 and not entered.entries:
                # Turned away before its route ran, as for a missing role.
                await self.enter(request, name, action, case, always=True)
            if entered.entries:
                await asyncio.to_thread(self._log.conclude, entered.entries, outcome, status)
        except OnrecordError as error:
            logger.warning("the access log lacks the outcome of %s: %s", action, error)
        if outcome == "done":
            self._served.update(dict.fromkeys(entered.reads, True))


def log_outcome(request: Request, outcome: AccessOutcome) -> None:
    """For an answer whose status does not tell, such as a redirect after a refusal."""
    _entered(request).outcome = outcome


def _outcome(status: int) -> AccessOutcome:
    if status >= 400:
        return "error" if status >= 500 else "refused"
    return "accepted" if status == 202 else "done"


def _entered(request: Request) -> _Entered:
    if not hasattr(request.state, "access"):
        request.state.access = _Entered()
    entered: _Entered = request.state.access
    return entered
