"""The limit on quotes, under the name by which the local assessor imports it."""

from onrecord.policy.verdicts import MAX_QUOTES

__all__ = ["MAX_QUOTES"]
