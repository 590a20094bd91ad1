"""The respondent's receipt: the store's signed word on where a case's record had got to."""

from typing import Literal

from onrecord.record.links import CaseId, Link
from onrecord.record.signing import Count, Hex32, Lineage, Signed, Signer, Succession, Time


class CaseReceipt(Signed):
    """It holds no text, and stands alone: `store` is the key to pin, and leads to `signer`."""

    purpose = "receipt"

    format: Literal[1] = 1
    store: Hex32
    successions: tuple[Succession, ...]
    case: CaseId
    count: Count
    head: Hex32
    at: Time
    """The time of the last entry, so that the same record always gives the same receipt."""

    @classmethod
    def of(cls, last: Link, signer: Signer, lineage: Lineage) -> "CaseReceipt":
        receipt = cls(
            store=lineage.store,
            successions=lineage.successions,
            signer=signer.public_key,
            case=last.header.case,
            count=last.head.sequence + 1,
            head=last.head.digest,
            at=last.header.at,
        )
        return signer.sign(receipt)

    def check(self) -> None:
        self.check_signature()
        Lineage(self.store, self.successions, self.signer)
