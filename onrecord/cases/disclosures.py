"""Notes in the record what a respondent was told about the AI and their data."""

from datetime import UTC, datetime

from onrecord.cases.case_record import CaseRecord
from onrecord.policy.amendments import Disclosed
from onrecord.policy.messages import Via
from onrecord.record.records import Records


def disclosure_note(
    records: Records, record: CaseRecord, text: str, language: str, via: Via
) -> tuple[Disclosed, str] | None:
    """The amendment and its operation, once for each wording.

    The first release could not read it, so there is none under policy 1.
    """
    told = (each.text for each in record.amendments if isinstance(each, Disclosed))
    if record.policy.version == 1 or text in told:
        return None
    digest = records.keyed_digest("disclosure", f"{record.case}/{text}".encode())
    disclosed = Disclosed(at=datetime.now(UTC), text=text, language=language, via=via)
    return disclosed, f"disclosed-{digest[:16]}"
