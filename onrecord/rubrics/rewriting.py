"""Writes a changed rubric into the YAML that it came from, so that its comments and order stay."""

import re
from contextlib import suppress
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from onrecord.errors import RubricError
from onrecord.rubrics.dumping import dump_rubric, tidied, write_yaml
from onrecord.rubrics.loading import parse_rubric
from onrecord.rubrics.schema import Rubric

_COMMENT = re.compile(r"(?:^|[ \t])(#.*)", re.MULTILINE)
_ADRIFT = "# Comments from lines that have changed or gone:"


def rewritten(source: str, rubric: Rubric) -> str:
    """YAML for `rubric`. It is `source` itself if that is the same rubric.

    A comment that cannot stay where it was goes to the end.
    """
    if (old := _loaded(source)) == rubric:
        return source
    text = dump_rubric(rubric)
    if old is None:
        return text
    # An alias, or a spelling that only our loader knows, can lead the merge astray.
    with suppress(YAMLError, TypeError, ValueError, RecursionError):
        yaml = YAML(pure=True)
        yaml.preserve_quotes = True
        merged = write_yaml(_merged(yaml.load(source), tidied(old), tidied(rubric)))
        text = merged if _loaded(merged) == rubric else text
    stated = old.model_dump_json()
    comments = dict.fromkeys(each.rstrip() for each in _COMMENT.findall(source))
    adrift = [each for each in comments if each not in text and each.rstrip("\"'") not in stated]
    with_comments = "\n".join([text, *dict.fromkeys([_ADRIFT, *adrift]), ""])
    return with_comments if adrift and _loaded(with_comments) == rubric else text


def _loaded(source: str) -> Rubric | None:
    try:
        return parse_rubric(source) if source.strip() else None
    except RubricError:
        return None


def _merged(written: Any, old: Any, new: Any) -> Any:
    """`written` is how the file says `old`. It is changed in place, since it holds the comments."""
    if old == new:
        return written
    if all(isinstance(each, dict) for each in (written, old, new)):
        for key in old.keys() - new.keys():
            written.pop(key, None)
        for key, value in new.items():
            if key in written:
                written[key] = _merged(written[key], old.get(key), value)
            else:
                written[key] = value
        return written
    if all(isinstance(each, list) for each in (written, old, new)) and len(written) == len(old):
        known = {_id(was): (line, was) for line, was in zip(written, old, strict=True) if _id(was)}
        items = [_merged(*known[_id(each)], each) if _id(each) in known else each for each in new]
        written.clear()
        written.extend(items)
        return written
    return new


def _id(item: object) -> object:
    return item.get("id") if isinstance(item, dict) else None
