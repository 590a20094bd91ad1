"""Problems that no single value shows, each reported at the line to change."""

from onrecord.rubrics import places, scalars
from onrecord.rubrics.checks import Trail, pattern_problem, schema_problems
from onrecord.rubrics.nodes import Fields, Items, Node, Problems, Scalar, excerpt
from onrecord.rubrics.phrasing import Place
from onrecord.rubrics.schema import Check, Hours


def check_criteria(root: Fields, problems: Problems) -> None:
    variants, shared = _entries(root.get("variants")), _entries(root.get("criteria"))
    _refuse_repeats("variant", variants, problems)
    for own in [_entries(variant.get("criteria")) for variant in variants[:100]] or [[]]:
        criteria = sorted([*shared, *own], key=lambda each: each.line)
        _refuse_repeats("criterion", criteria, problems)
        _refuse_mixed_weights(criteria, problems)


def check_check(check: Check, node: Fields, place: Place, problems: Problems) -> None:
    if check.pattern is not None and (problem := pattern_problem(check.pattern)):
        typed = _follow(node, ["pattern"])
        problems.add(typed.line, f"{(place / 'pattern').has(typed)}; {problem}")
    if check.json_schema is not None:
        for trail, problem in schema_problems(check.json_schema):
            typed = _follow(node, ["schema", *trail])
            key = ".".join(["schema", *(each for each in trail if isinstance(each, str))])
            problems.add(typed.line, f"{(place / key).has(typed)}; {problem}")


def check_hours(hours: Hours, node: Fields, place: Place, problems: Problems) -> None:
    try:
        places.zone(hours.zone)
    except ValueError as error:
        typed = _follow(node, ["zone"])
        problems.add(typed.line, f"{(place / 'zone').has(typed)}; {error}")
    for number, entry in enumerate(hours.holidays):
        try:
            places.days_off(entry, ())
        except ValueError as error:
            typed = Scalar(_follow(node, ["holidays", number]).line, entry, "quoted")
            problems.add(typed.line, f"{(place / 'holidays').has(typed)}; {error}")


def _entries(node: Node | None) -> list[Fields]:
    items = node.items if isinstance(node, Items) else (node,)
    return [item for item in items if isinstance(item, Fields)]


def _refuse_repeats(noun: str, entries: list[Fields], problems: Problems) -> None:
    lines: dict[str, int] = {}
    for entry in entries:
        if isinstance(id := entry.get("id"), Scalar) and id.text:
            if id.text in lines:
                problems.add(
                    id.line,
                    f'{noun} id "{excerpt(id.text)}" is also on line {lines[id.text]}; '
                    "give each its own id",
                )
            lines.setdefault(id.text, id.line)


def _refuse_mixed_weights(criteria: list[Fields], problems: Problems) -> None:
    """30% is 0.3, so beside it a weight of 2, or the default of 1, is surely not what was meant."""
    weights = [(each, each.get("weight")) for each in criteria if _is_scored(each)]
    percentages = [each for _, each in weights if isinstance(each, Scalar) and "%" in each.text]
    for criterion, weight in weights if percentages else ():
        if weight is None or (isinstance(weight, Scalar) and "%" not in weight.text):
            problems.add(
                (weight or criterion).line,
                f"this criterion has {'a plain' if weight else 'no'} weight, and the one on line "
                f"{percentages[0].line} is a percentage; use percentages for all or for none",
            )


def _is_scored(criterion: Fields) -> bool:
    scored = criterion.get("scored")
    try:
        return not isinstance(scored, Scalar) or scalars.boolean(scored.text)
    except ValueError:
        return True


def _follow(node: Node, trail: Trail) -> Node:
    """The deepest node on the trail."""
    for step in trail:
        if isinstance(node, Items) and isinstance(step, int):
            node = node.items[step]
        elif isinstance(node, Fields) and (child := node.get(str(step))):
            node = child
    return node
