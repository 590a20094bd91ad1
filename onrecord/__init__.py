"""Durable, rubric-driven interviews and decisions that can prove what they saw.

The names here, and the errors in `onrecord.errors`, are the public Python surface: docs/python.md
defines it. Every other module is internal. The names load on first use, so that importing the
package loads no SDK.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onrecord.client import Client
    from onrecord.client.inputs import File, Live, Text, Upload, Url
    from onrecord.client.plugin import Plugin
    from onrecord.errors import OnrecordError
    from onrecord.lookback.verifying import verify_bundle
    from onrecord.outbound.tools import PythonTool, ToolOutput
    from onrecord.policy.views import Case
    from onrecord.rubrics.loading import load_rubric
    from onrecord.rubrics.schema import Rubric, State
    from onrecord.settings import Settings
    from onrecord.subjects import BadRow, Subject, read_subjects
    from onrecord.workflows.child import start_case

_MODULES = {
    "client": ("Client",),
    "client.inputs": ("File", "Live", "Text", "Upload", "Url"),
    "client.plugin": ("Plugin",),
    "errors": ("OnrecordError",),
    "lookback.verifying": ("verify_bundle",),
    "outbound.tools": ("PythonTool", "ToolOutput"),
    "policy.views": ("Case",),
    "rubrics.loading": ("load_rubric",),
    "rubrics.schema": ("Rubric", "State"),
    "settings": ("Settings",),
    "subjects": ("BadRow", "Subject", "read_subjects"),
    "workflows.child": ("start_case",),
}

__all__ = [
    "BadRow",
    "Case",
    "Client",
    "File",
    "Live",
    "OnrecordError",
    "Plugin",
    "PythonTool",
    "Rubric",
    "Settings",
    "State",
    "Subject",
    "Text",
    "ToolOutput",
    "Upload",
    "Url",
    "load_rubric",
    "read_subjects",
    "start_case",
    "verify_bundle",
]


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
