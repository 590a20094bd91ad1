"""From a name in a request to a rubric or a model. No such name reaches the file system."""

import re
from functools import cache
from importlib.resources import files

from onrecord.catalog.versions import Versions
from onrecord.errors import InputError, NotFoundError
from onrecord.rubrics.loading import parse_rubric, shipped_names
from onrecord.rubrics.schema import Rubric

_NUMBERED = re.compile(r"(.+)@([0-9]{1,9})")
_MODEL = re.compile(r"local|(openai|anthropic):[!-~]{1,200}")


def named_rubric(versions: Versions, name: str) -> tuple[Rubric, str | None]:
    """`NAME@3`, else the live version, else a shipped rubric; with the model published for it."""
    numbered = _NUMBERED.fullmatch(name)
    version = versions.get(numbered[1], int(numbered[2])) if numbered else versions.live(name)
    if version:
        return version.rubric, version.model
    if name in shipped_names():
        return _shipped(name), None
    raise NotFoundError(f"no rubric is published as {name[:100]!r}; GET /v1/rubrics lists them")


def named_model(name: str | None) -> str | None:
    if name is not None and not _MODEL.fullmatch(name):
        raise InputError(
            "a request's model is local, openai:NAME or anthropic:NAME. "
            "For local:PATH, make it the deployment's own model."
        )
    return name


@cache
def _shipped(name: str) -> Rubric:
    # Not `load_rubric`, which prefers a file of that name in the server's folder.
    source = files("onrecord.rubrics") / "shipped" / f"{name}.yaml"
    return parse_rubric(source.read_bytes(), source.name)
