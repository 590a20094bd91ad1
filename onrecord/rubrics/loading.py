"""Load a rubric from a file, from text, or by its shipped name."""

from pathlib import Path

from pydantic import ValidationError
from ruamel.yaml import YAML, YAMLError

from onrecord.errors import RubricError
from onrecord.rubrics.dumping import dump_rubric
from onrecord.rubrics.schema import Rubric
from onrecord.tables.text import decode

__all__ = ["dump_rubric", "load_rubric", "parse_rubric", "shipped_names"]

_SHIPPED = Path(__file__).parent / "shipped"


def shipped_names() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.yaml"))


def load_rubric(source: str | Path | Rubric) -> Rubric:
    if isinstance(source, Rubric):
        return source
    path = _SHIPPED / f"{source}.yaml" if source in shipped_names() else Path(source)
    if not path.is_file():
        raise RubricError(f"{source}: no such file; shipped: {', '.join(shipped_names())}")
    return parse_rubric(decode(path.read_bytes(), str(path)), str(path))


def parse_rubric(text: str, name: str = "rubric.yaml") -> Rubric:
    try:
        return Rubric.model_validate(YAML(typ="safe", pure=True).load(text))
    except (YAMLError, ValidationError) as error:
        raise RubricError(f"{name}: {error}") from None
