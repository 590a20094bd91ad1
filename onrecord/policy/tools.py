"""What the policy knows about tools. Their definitions stay with the deployment."""

from onrecord.frozen import Stored


class ToolInfo(Stored):
    fingerprint: str
    """A digest of the live definition. Dispatch refuses a tool whose digest has moved."""
    irreversible: bool
    approvers: tuple[str, ...] = ()
    internal: bool = True
    """Whether results are hidden from the respondent."""
    timeout: float = 30
