"""Conditions that keep a query to the rubrics of the caller's team, if they have one."""

from typing import Any

from sqlalchemy import Boolean, ColumnElement, exists, func, or_, true
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from onrecord import teams
from onrecord.catalog.tables import cases, forgotten


def within(rubric: ColumnElement[str]) -> ColumnElement[bool]:
    """For a column of rubrics' names."""
    if (team := teams.current()) is None:
        return true()
    names = [each for each in team if "*" not in each]
    matches = [_Matches(rubric, each) for each in team if "*" in each]
    return or_(*matches, *([rubric.in_(names)] if names else []))


def case_within(case: ColumnElement[str]) -> ColumnElement[bool]:
    """For a column of case ids. A case stays its team's after it has been erased."""
    if teams.current() is None:
        return true()
    known = (cases.c, forgotten.c)
    return or_(*(exists().where(each.case_id == case, within(each.rubric)) for each in known))


class _Matches(FunctionElement[bool]):
    """A name and a pattern. Letter case counts, which SQLite's LIKE would ignore."""

    type = Boolean()
    inherit_cache = True


@compiles(_Matches, "sqlite")
def _as_glob(matches: _Matches, compiler: SQLCompiler, **options: Any) -> str:
    name, pattern = (compiler.process(each, **options) for each in matches.clauses)
    return f"({name} GLOB {pattern})"


@compiles(_Matches, "postgresql")
def _as_like(matches: _Matches, compiler: SQLCompiler, **options: Any) -> str:
    name, pattern = matches.clauses
    escaped = func.replace(func.replace(pattern, "_", "!_"), "*", "%")
    return f"({compiler.process(name.like(escaped, escape='!'), **options)})"
