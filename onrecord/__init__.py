"""Durable, rubric-driven interviews and decisions that can prove what they saw.

The names here, and the errors in `onrecord.errors`, are the public Python surface, which
docs/integrating.md defines. Every other module is internal. The names load on first use, so that
importing the package loads no SDK.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onrecord.assessors.base import ModelError
    from onrecord.assessors.own import Assessor, Selector
    from onrecord.cases.handoff import Handoff
    from onrecord.cases.profile import Profile
    from onrecord.cases.transcript import Transcript
    from onrecord.catalog.access_log import Access
    from onrecord.catalog.paging import Page
    from onrecord.catalog.rows import CaseRow, FailedSend, Results
    from onrecord.catalog.stats import Stats
    from onrecord.catalog.streams import Pinned
    from onrecord.catalog.suggestions import Suggestion
    from onrecord.catalog.tokens import Link, Token
    from onrecord.catalog.versions import Promotion, Version
    from onrecord.client import Client
    from onrecord.client.erasures import ErasurePlan
    from onrecord.client.inputs import File, Live, Text, Upload, Url
    from onrecord.client.personal_data import PersonalData
    from onrecord.client.plugin import Plugin
    from onrecord.client.rosters import Invitation
    from onrecord.client.screenings import Screened
    from onrecord.client.streams import Stream
    from onrecord.client.suggestions import Review
    from onrecord.errors import OnrecordError
    from onrecord.gate.lineage import Versions
    from onrecord.gate.report import Comparison
    from onrecord.judging.corrections import LabelledSet
    from onrecord.judging.history import History
    from onrecord.judging.judgements import Judgement
    from onrecord.lookback.account import Account
    from onrecord.lookback.comparison import Rejudged
    from onrecord.lookback.diff import Diff
    from onrecord.lookback.replay import Replay
    from onrecord.lookback.seeing import Seen
    from onrecord.lookback.verifying import verify_bundle
    from onrecord.outbound.tools import PythonTool, ToolOutput
    from onrecord.policy.amendments import Rated
    from onrecord.policy.evidence import Item
    from onrecord.policy.requests import Ballot, Choice, Passage, Pick, Request, Setup
    from onrecord.policy.verdicts import ActClaim, Citation, Claim, Quote, Reply, Usage
    from onrecord.policy.views import ApprovalRequest, Case, CriterionResult
    from onrecord.record.entries import Checkpointed, Erasure
    from onrecord.record.removals import Removal
    from onrecord.record.verification import Verification
    from onrecord.rubrics.loading import load_rubric
    from onrecord.rubrics.schema import Criterion, Rubric, State
    from onrecord.settings import Settings
    from onrecord.subjects import BadRow, Subject, read_subjects
    from onrecord.workflows.child import start_case
    from onrecord.workflows.interface import Ending

_MODULES = {
    "assessors.base": ("ModelError",),
    "assessors.own": ("Assessor", "Selector"),
    "cases.handoff": ("Handoff",),
    "cases.profile": ("Profile",),
    "cases.transcript": ("Transcript",),
    "catalog.access_log": ("Access",),
    "catalog.paging": ("Page",),
    "catalog.rows": ("CaseRow", "FailedSend", "Results"),
    "catalog.stats": ("Stats",),
    "catalog.streams": ("Pinned",),
    "catalog.suggestions": ("Suggestion",),
    "catalog.tokens": ("Link", "Token"),
    "catalog.versions": ("Promotion", "Version"),
    "client": ("Client",),
    "client.erasures": ("ErasurePlan",),
    "client.inputs": ("File", "Live", "Text", "Upload", "Url"),
    "client.personal_data": ("PersonalData",),
    "client.plugin": ("Plugin",),
    "client.rosters": ("Invitation",),
    "client.screenings": ("Screened",),
    "client.streams": ("Stream",),
    "client.suggestions": ("Review",),
    "errors": ("OnrecordError",),
    "gate.lineage": ("Versions",),
    "gate.report": ("Comparison",),
    "judging.corrections": ("LabelledSet",),
    "judging.history": ("History",),
    "judging.judgements": ("Judgement",),
    "lookback.account": ("Account",),
    "lookback.comparison": ("Rejudged",),
    "lookback.diff": ("Diff",),
    "lookback.replay": ("Replay",),
    "lookback.seeing": ("Seen",),
    "lookback.verifying": ("verify_bundle",),
    "outbound.tools": ("PythonTool", "ToolOutput"),
    "policy.amendments": ("Rated",),
    "policy.evidence": ("Item",),
    "policy.requests": ("Ballot", "Choice", "Passage", "Pick", "Request", "Setup"),
    "policy.verdicts": ("ActClaim", "Citation", "Claim", "Quote", "Reply", "Usage"),
    "policy.views": ("ApprovalRequest", "Case", "CriterionResult"),
    "record.entries": ("Checkpointed", "Erasure"),
    "record.removals": ("Removal",),
    "record.verification": ("Verification",),
    "rubrics.loading": ("load_rubric",),
    "rubrics.schema": ("Criterion", "Rubric", "State"),
    "settings": ("Settings",),
    "subjects": ("BadRow", "Subject", "read_subjects"),
    "workflows.child": ("start_case",),
    "workflows.interface": ("Ending",),
}

__all__ = [
    "Access",
    "Account",
    "ActClaim",
    "ApprovalRequest",
    "Assessor",
    "BadRow",
    "Ballot",
    "Case",
    "CaseRow",
    "Checkpointed",
    "Choice",
    "Citation",
    "Claim",
    "Client",
    "Comparison",
    "Criterion",
    "CriterionResult",
    "Diff",
    "Ending",
    "Erasure",
    "ErasurePlan",
    "FailedSend",
    "File",
    "Handoff",
    "History",
    "Invitation",
    "Item",
    "Judgement",
    "LabelledSet",
    "Link",
    "Live",
    "ModelError",
    "OnrecordError",
    "Page",
    "Passage",
    "PersonalData",
    "Pick",
    "Pinned",
    "Plugin",
    "Profile",
    "Promotion",
    "PythonTool",
    "Quote",
    "Rated",
    "Rejudged",
    "Removal",
    "Replay",
    "Reply",
    "Request",
    "Results",
    "Review",
    "Rubric",
    "Screened",
    "Seen",
    "Selector",
    "Settings",
    "Setup",
    "State",
    "Stats",
    "Stream",
    "Subject",
    "Suggestion",
    "Text",
    "Token",
    "ToolOutput",
    "Transcript",
    "Upload",
    "Url",
    "Usage",
    "Verification",
    "Version",
    "Versions",
    "load_rubric",
    "read_subjects",
    "start_case",
    "verify_bundle",
]


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # A type checker that saw this would accept any name at all.

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
