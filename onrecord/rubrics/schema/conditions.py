"""Refuses an `if` that could never be met."""

from graphlib import CycleError, TopologicalSorter

from onrecord.rubrics.schema.criteria import Criterion, State


def check_conditions(criteria: tuple[Criterion, ...]) -> None:
    by_id = {each.id: each for each in criteria}
    for criterion in criteria:
        for id, wanted in criterion.applies_if.items():
            if id not in by_id:
                raise ValueError(f'"{criterion.id}" depends on "{id}", which is not a criterion')
            spec, possible = by_id[id].value, [each.value for each in State]
            if spec and spec.type == "boolean":
                possible += ["true", "false", "yes", "no"]
            possible += [each.casefold() for each in spec.options] if spec else []
            if not wanted or any(each.casefold() not in possible for each in wanted):
                raise ValueError(
                    f'"{criterion.id}" depends on an answer that "{id}" cannot have; '
                    f"use one of {', '.join(possible)}"
                )
    try:
        TopologicalSorter({id: each.applies_if for id, each in by_id.items()}).prepare()
    except CycleError as error:
        raise ValueError(
            f"criteria depend on each other: {' and '.join(error.args[1][1:])}"
        ) from None
