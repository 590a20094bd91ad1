"""The embedded stack: Temporal's dev server, SeaweedFS, a worker and the web server.

Every command calls `ensure`, so the modules here import SDKs only when something must be started.
"""

from onrecord.workers.stack.control import ServiceStatus, StackStatus, down, scrub, status
from onrecord.workers.stack.starting import await_web, ensure

__all__ = ["ServiceStatus", "StackStatus", "await_web", "down", "ensure", "scrub", "status"]
