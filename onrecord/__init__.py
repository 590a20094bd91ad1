"""Durable, rubric-driven interviews and decisions that can prove what they saw.

The names here, and the errors in `onrecord.errors`, are the public Python surface. They load on
first use, so that importing the package loads no SDK.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onrecord.client import Client
    from onrecord.client.inputs import File, Live, Text, Upload, Url
    from onrecord.errors import OnrecordError
    from onrecord.policy.views import Case
    from onrecord.rubrics.loading import load_rubric
    from onrecord.rubrics.schema import Rubric, State
    from onrecord.settings import Settings

_MODULES = {
    "client": ("Client",),
    "client.inputs": ("File", "Live", "Text", "Upload", "Url"),
    "errors": ("OnrecordError",),
    "policy.views": ("Case",),
    "rubrics.loading": ("load_rubric",),
    "rubrics.schema": ("Rubric", "State"),
    "settings": ("Settings",),
}

__all__ = [
    "Case",
    "Client",
    "File",
    "Live",
    "OnrecordError",
    "Rubric",
    "Settings",
    "State",
    "Text",
    "Upload",
    "Url",
    "load_rubric",
]


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
