"""The embedded stack: Temporal's dev server, SeaweedFS and a worker, in the background.

Every command calls `ensure`, so the modules here import SDKs only when something must be started.
"""

from onrecord.workers.stack.control import ServiceStatus, StackStatus, down, scrub, status
from onrecord.workers.stack.starting import ensure

__all__ = ["ServiceStatus", "StackStatus", "down", "ensure", "scrub", "status"]
