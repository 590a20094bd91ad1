"""What today's code makes of the files that people write."""

import os
from unittest.mock import patch

from onrecord import Settings, load_rubric
from onrecord.assessors.declared import AssessorTable
from onrecord.judging.targets import HttpTarget, ModelTarget
from onrecord.outbound import channels, toolset
from onrecord.outbound.declarations import parse

TABLES = {
    "assessors": {"python": AssessorTable},
    "channels": channels._KINDS,
    "targets": {"http": HttpTarget, "model": ModelTarget},
    "tools": toolset._KINDS,
}
_VARIABLES = {"FICTIONAL_SECRET": "whsec_" + "A" * 44, "FICTIONAL_URL": "https://example.com/hook"}


def rubric_in(path):
    rubric = load_rubric(path)
    return {"digest": rubric.sha256(), "fields": rubric.model_dump(mode="json", by_alias=True)}


def settings_in(path):
    """The settings that the file gives, and its tables with their defaults filled in."""
    with patch.dict(os.environ, _VARIABLES, clear=True):
        settings = Settings.load(config=path, home=path.parent)
        found = settings.model_dump(mode="json", exclude_unset=True, exclude={"config", "home"})
        for section, kinds in TABLES.items():
            for name, table in getattr(settings, section).items():
                parsed = parse(section, name, table, kinds, shared=("rubrics",))
                found[section][name] |= parsed.model_dump(mode="json", by_alias=True)
    return found
