"""The plots, as SVG. `python -m onrecord.evals.plots REPORT.json...` draws several reports."""

import math
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from onrecord.evals.comparison import Arm
from onrecord.evals.report import Report
from onrecord.evals.tables import ARMS

_MOST_CRITERIA = 25


class Mark(NamedTuple):
    name: str
    arm: Arm


class Panel(NamedTuple):
    title: str
    most: int
    """The end of the axis of questions."""
    curve: Sequence[tuple[float, float]]
    marks: list[Mark]


def templates() -> Environment:
    return Environment(
        loader=PackageLoader("onrecord.evals"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def accuracy_by_criterion(report: Report) -> str:
    criteria = sorted(report.assessment.criteria, key=lambda each: -each.labels)[:_MOST_CRITERIA]
    return templates().get_template("criteria.svg").render(criteria=criteria)


def questions_against_gaps(reports: Sequence[Report]) -> str:
    """A panel for each set. Reports on the same set, with different models, share one."""
    by_set = defaultdict(list)
    for report in reports:
        if report.interviews and report.interviews.curve:
            title = report.dataset + (f", {report.split}" if report.split else "")
            by_set[f"{title} ({report.interviews.cases} cases)"].append((report, report.interviews))
    panels = []
    for title, runs in by_set.items():
        first = runs[0][1]
        marks = [Mark(ARMS["fixed"], first.arms["fixed"]), Mark(ARMS["gold"], first.arms["gold"])]
        for report, interviews in runs:
            model = "local, calibrated" if report.model.startswith("local:") else report.model
            marks.append(Mark(f"Ours, {model}", interviews.arms["ours"]))
            if prompt := interviews.arms.get("prompt"):
                marks.append(Mark(f"{ARMS['prompt']}, {model}", prompt))
        longest = max(mark.arm.questions.value for mark in marks if mark.arm.questions)
        panels.append(Panel(title, max(1, math.ceil(longest)), first.curve, marks))
    names = list(dict.fromkeys(mark.name for panel in panels for mark in panel.marks))
    return templates().get_template("gaps.svg").render(panels=panels, names=names) if panels else ""


if __name__ == "__main__":
    given = [Report.model_validate_json(Path(each).read_bytes()) for each in sys.argv[1:]]
    print(questions_against_gaps(given))
