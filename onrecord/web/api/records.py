"""Looking into a case's record."""

from typing import Annotated

from fastapi import APIRouter, Query

from onrecord.lookback.account import Account
from onrecord.lookback.diff import Diff
from onrecord.lookback.replay import Replay
from onrecord.lookback.seeing import Seen
from onrecord.policy.evidence import Item
from onrecord.record.receipts import CaseReceipt
from onrecord.web.access import TheClient, requires
from onrecord.web.api.parameters import CaseId

router = APIRouter(prefix="/cases/{case}", tags=["records"])
_inspect = requires("inspect")
Snapshot = Annotated[int | None, Query(description="Its number. By default, the last.")]


@router.get("/explain", dependencies=[_inspect])
async def explain(client: TheClient, case: CaseId) -> Account:
    """What the case decided and why, and what the model, code and people each did."""
    return await client.explain(case)


@router.get("/seen", dependencies=[_inspect])
async def seen(client: TheClient, case: CaseId, snapshot: Snapshot = None) -> Seen:
    """The evidence exactly as a snapshot gave it, with quotes marked."""
    return await client.seen(case, snapshot)


@router.get("/evidence/{id}", dependencies=[_inspect])
async def evidence(client: TheClient, case: CaseId, id: str) -> Item:
    """One item with its text."""
    return await client.evidence(case, id)


@router.get("/receipt", dependencies=[requires("read")])
async def receipt(client: TheClient, case: CaseId) -> CaseReceipt:
    """A signed receipt to pass to the respondent of a closed case. It holds no text."""
    return CaseReceipt.model_validate_json(await client.receipt(case))


@router.post("/replay", dependencies=[_inspect])
async def replay(client: TheClient, case: CaseId) -> Replay:
    """Derives every decision from the record again. It calls no model."""
    return await client.replay(case)


@router.post("/diff", dependencies=[_inspect])
async def diff(client: TheClient, case: CaseId, snapshot: Snapshot = None) -> Diff:
    """What a snapshot held against its sources now. No file on the server is read."""
    return await client.diff(case, snapshot=snapshot, local_files=False)
