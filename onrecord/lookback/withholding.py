"""An account for a reader who may not see internal evidence."""

from typing import TypeVar

from onrecord.lookback.account import Account, Provenance
from onrecord.lookback.turns import Turn, what_is_missing
from onrecord.policy.verdicts import Quote, Verdict
from onrecord.policy.views import CriterionResult

WITHHELD = "[internal evidence, withheld]"

V = TypeVar("V", Verdict, CriterionResult)


def without_internal(account: Account) -> Account:
    """Internal items keep their ids, so the reader can tell that something was left out.

    An assessor that has read them could give them away in anything that it writes, so its
    reasoning goes too. What named people wrote stays.
    """
    internal = {item.id for item in account.evidence if item.internal}
    # A mail that was held may be a stranger's, or staff's reply to a notice.
    sources = ((each, each.quote.evidence if each.quote else "") for each in account.result.raised)
    raised = tuple(each for each, id in sources if id not in internal and not id.startswith("held"))
    account = account.model_copy(
        update={"result": account.result.model_copy(update={"raised": raised})}
    )
    if not internal:
        return account

    def quotes(given: tuple[Quote, ...]) -> tuple[Quote, ...]:
        blank = {"start": 0, "end": 0, "text": WITHHELD, "place": None}
        kept = (q.model_copy(update=blank) if q.evidence in internal else q for q in given)
        return tuple(dict.fromkeys(kept))

    def turn(given: Turn) -> Turn:
        if not (chain := given.chain):
            return given
        missing = what_is_missing(chain.state) if chain.claimed else chain.missing
        changes = {"quotes": quotes(chain.quotes), "missing": missing, "claimed": False}
        return given.model_copy(update={"chain": chain.model_copy(update=changes)})

    def item(given: Provenance) -> Provenance:
        hidden = {"name": WITHHELD, "source": None}
        return given.model_copy(update=hidden) if given.internal else given

    def verdict(given: V) -> V:
        value, changes = given.value, dict[str, object](reasoning=None, missing=None)
        if value and value.quote and value.quote.evidence in internal:
            changes["value"] = None
        if isinstance(given, Verdict):
            changes["question"] = None
        elif given.original:
            changes["original"] = verdict(given.original)
        return given.model_copy(update=changes | {"quotes": quotes(given.quotes)})

    result = account.result
    criteria = {id: verdict(each) for id, each in result.criteria.items()}
    values = {id: each for id, each in result.values.items() if criteria[id].value}
    # A tool's arguments may hold values.
    approval = result.approval and result.approval.model_copy(update={"arguments": None})
    listed = tuple(
        each.model_copy(update={"name": WITHHELD}) if each.internal else each
        for each in result.evidence
    )
    return account.model_copy(
        update={
            "withheld": True,
            "result": result.model_copy(
                update={
                    "criteria": criteria,
                    "values": values,
                    "evidence": listed,
                    "approval": approval,
                }
            ),
            "decisions": tuple(map(turn, account.decisions)),
            # With a request's digest, a guess at what was withheld could be confirmed.
            "snapshots": tuple(s.model_copy(update={"exchanges": ()}) for s in account.snapshots),
            "evidence": tuple(map(item, account.evidence)),
        }
    )
