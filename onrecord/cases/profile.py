"""What a closed case made of someone's answers, for that person to read, correct and keep.

It has their own words under the rubric's labels: no verdict, no bar and no internal evidence.
"""

import html
import re
from typing import Literal

from onrecord.cases import findings
from onrecord.cases.case_record import CaseRecord
from onrecord.cases.findings import Point
from onrecord.frozen import Frozen
from onrecord.languages import SOURCE
from onrecord.outline import Outline, Section, Span
from onrecord.policy.state import CaseState
from onrecord.policy.verdicts import SCORED
from onrecord.rubrics.schema import Translation, Wording

_PAGE = """<!doctype html>
<html lang="{language}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
body {{ max-width: 40rem; margin: 2rem auto; padding: 0 1.25rem; font: 1.1rem/1.5 Georgia, serif; }}
h2 {{ margin: 1.5rem 0 .25rem; font: 600 .9rem system-ui, sans-serif; }}
ul {{ margin: 0; padding: 0; list-style: none; }}
</style>
{body}</html>
"""


class Entry(Frozen):
    number: int
    """Pages use this, because a criterion's id may tell what is being looked for."""
    criterion: str
    label: str
    value: str | None
    words: tuple[str, ...]
    corrected_by: Literal["respondent", "staff"] | None

    @property
    def lines(self) -> list[str]:
        return [*filter(None, [self.value]), *self.words]


class Profile(Frozen):
    title: str
    name: str | None
    language: str
    entries: tuple[Entry, ...]

    def outline(self) -> Outline:
        sections = [Section(lines=((Span(text=self.name),),))] if self.name else []
        sections += (
            Section(heading=each.label, lines=tuple((Span(text=line),) for line in each.lines))
            for each in self.entries
            if each.lines
        )
        return Outline(title=self.title, sections=tuple(sections))

    def page(self) -> str:
        """One file that a browser prints and a word processor opens."""
        title, body = html.escape(self.title), self.outline().html()
        return _PAGE.format(language=self.language, title=title, body=body)


def has_profile(state: CaseState) -> bool:
    """While the case is open, the answers themselves can be corrected."""
    is_over = state.closure is not None and state.closure.outcome != "cancelled"
    return state.rubric.profile and state.terms.mode == "interview" and is_over


def profile(record: CaseRecord) -> Profile | None:
    if not has_profile(record.state):
        return None
    case, rubric = record.view(), record.state.rubric
    translation = rubric.translations.get(case.language, Translation())
    numbers = {each.id: number for number, each in enumerate(record.state.all_criteria, 1)}

    def entry(point: Point) -> Entry:
        label = translation.criteria.get(point.criterion, Wording()).label or point.label
        found = case.criteria[point.criterion].value
        quotes = [each for each in point.quotes if not each.internal and point.state in SCORED]
        is_theirs = bool(quotes) and len(quotes) == len(point.quotes)
        is_staffs = bool(found and found.by == "staff")
        # Values are put into words only in English. Elsewhere their own words say it better.
        shows_value = is_staffs or (is_theirs and case.language == SOURCE)
        words = tuple(each.text.strip() for each in findings.widest(quotes))
        return Entry(
            number=numbers[point.criterion],
            criterion=point.criterion,
            label=label or re.sub(r"[_.-]+", " ", point.criterion).strip().capitalize(),
            value=point.value_in_words if shows_value and not point.restated else None,
            words=(point.restated,) if point.restated else words,
            corrected_by="respondent" if point.restated else "staff" if is_staffs else None,
        )

    topics = {id for id, each in case.criteria.items() if each.scored or each.required}
    return Profile(
        title=translation.title or rubric.title or rubric.name,
        name=record.name,
        language=case.language,
        entries=tuple(entry(e) for e in findings.points(record, case) if e.criterion in topics),
    )
