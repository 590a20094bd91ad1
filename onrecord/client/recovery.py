"""Resumes a case whose workflow was terminated or lost."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

from temporalio.common import WorkflowIDReusePolicy

from onrecord.cases.case_record import CaseRecord
from onrecord.client.cases import Cases
from onrecord.client.histories import Histories
from onrecord.client.launcher import Launcher
from onrecord.client.messenger import Messenger
from onrecord.errors import InputError, RefusedError
from onrecord.policy.messages import Message
from onrecord.policy.views import Case
from onrecord.workflows.interface import Run


@dataclass
class Recovery:
    _warn: Callable[[str], None]
    _cases: Cases
    _histories: Histories
    _messenger: Messenger
    _launcher: Launcher

    async def recover(self, case: str) -> Case:
        """Resumes an open case from its record, after Temporal lost or terminated its workflow.

        Messages that were acknowledged and not yet sealed come from the old run's history.
        """
        record = await self._cases.read(case)
        if record.state.closure:
            raise RefusedError(f"{case} has closed, so there is nothing to recover")
        lost = record.interruption()
        state = reduce(record.policy.apply, lost, record.state)
        inbox = await self._unsealed(record)
        run = Run(origin=state, inbox=inbox, head=record.events[-1][0], unsealed=lost)
        if not await self._launcher.launch(state.terms, run, WorkflowIDReusePolicy.ALLOW_DUPLICATE):
            raise RefusedError(f"Temporal is still running {case}, so there is nothing to recover")
        return await self._messenger.rest(case)

    async def _unsealed(self, record: CaseRecord) -> tuple[Message, ...]:
        inbox: list[Message] = []
        for message, at, admitted in await self._histories.arrivals(record.case):
            if message.id in record.state.messages or any(message.id == e.id for e in inbox):
                continue
            # An answer belongs to the question that was open when it came.
            earlier = [each.after for each in record.moments() if each.event.at < at]
            then = earlier[-1] if earlier else record.state
            try:
                inbox.append(message if admitted else record.policy.admit(then, inbox, message, at))
            except (InputError, RefusedError) as error:
                self._warn(f"a {message.body.type} in the old history was refused: {error}")
        return tuple(inbox)
