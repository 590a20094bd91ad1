"""A report as one HTML file, which loads nothing and runs nothing."""

from markupsafe import Markup

from onrecord.evals import plots, tables
from onrecord.evals.report import Report

_MOST_FAILURES = 500


def render_page(report: Report) -> str:
    return (
        plots.templates()
        .get_template("report.html")
        .render(
            report=report,
            heading=tables.heading(report),
            tables=list(tables.tables(report)),
            notes=list(tables.notes(report)),
            # The plots come from templates that escape what they are given.
            criteria_plot=Markup(plots.accuracy_by_criterion(report)),
            gaps_plot=Markup(plots.questions_against_gaps([report])),
            most=_MOST_FAILURES,
        )
    )
