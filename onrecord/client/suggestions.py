"""Reads a run of scores, and suggests what to change. Only a person makes the change."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from onrecord.assessors.writing import Writer
from onrecord.catalog.catalog import Catalog
from onrecord.catalog.rows import ScoreRow
from onrecord.catalog.suggestions import Proposal, Suggestion, SuggestionStatus
from onrecord.catalog.versions import Candidate, Version
from onrecord.client.arguments import person
from onrecord.client.cases import Cases
from onrecord.client.judgements import abstaining_panels
from onrecord.errors import DamagedError, ErasedError, NotFoundError, RefusedError
from onrecord.frozen import Frozen
from onrecord.gate.lineage import Lineage
from onrecord.judging import changes, history, patterns, proposals
from onrecord.judging.history import History, VersionHistory
from onrecord.judging.patterns import MIN_RUNS, Pattern
from onrecord.judging.prompting import UnusableWording, writer_for
from onrecord.rubrics.loading import dump_rubric
from onrecord.settings import Settings

RUNS = 500
"""How many of a rubric's latest cases are read, unless a caller says otherwise."""


class Review(Frozen):
    """What the history of one version of a rubric suggests."""

    rubric: str
    digest: str
    stream: str | None
    runs: int
    latest_only: bool
    """There are too few runs for a pattern, so the latest was used alone."""
    summary: str
    suggestions: tuple[Suggestion, ...]
    """Open ones. What a person has decided is not raised again until most of its runs are new."""


@dataclass
class Suggestions:
    _settings: Settings
    _catalog: Catalog
    _lineage: Lineage
    _warn: Callable[[str], None]
    _cases: Cases

    async def score_history(
        self, rubric: str, *, stream: str | None = None, limit: int = RUNS
    ) -> History:
        """The scores of a rubric's latest closed cases, by version and criterion."""
        rows = await self._score_rows(rubric, None, stream, limit)
        stored = await asyncio.to_thread(self._catalog.versions.list, rubric)
        log = await asyncio.to_thread(self._catalog.versions.log, rubric)
        found = history.history(rubric, stream, rows, stored, log)
        labelled = [await self._labelled(each) for each in found.versions]
        return found.model_copy(update={"versions": tuple(labelled)})

    async def suggest(
        self,
        rubric: str,
        *,
        stream: str | None = None,
        digest: str | None = None,
        model: str | None = None,
    ) -> Review:
        """Looks for patterns in one version's runs: by default, the version that was used last.

        Templates word the suggestions, unless `model` names one that can write.
        """
        writer = writer_for(model, self._settings) if model else None
        if not (rows := await self._score_rows(rubric, digest, stream, RUNS)):
            raise NotFoundError(
                f"rubric {rubric[:100]!r} has scored nothing{' there' if stream or digest else ''} "
                "yet; `onrecord judge` scores a piece of work"
            )
        digest = rows[-1].digest
        rows = [row for row in rows if row.digest == digest]
        listed = await self.suggestions(rubric)
        earlier = [each for each in listed if each.digest == digest]
        criteria = changes.every((await self._cases.state(rows[-1].case)).rubric)
        found = patterns.find(rows, {each.id for each in criteria if each.required})
        raised = [await self._propose(each, rows[-1], stream, earlier, writer) for each in found]
        current = tuple(each for each in raised if each and each.status == "open")
        for each in earlier:
            in_view = each.stream == stream or (stream is None and each.kind == "low")
            if each.status == "open" and in_view and each not in current:
                await asyncio.to_thread(self._catalog.suggestions.withdraw, each.id)
        runs = len({row.case for row in rows})
        return Review(
            rubric=rubric,
            digest=digest,
            stream=stream,
            runs=runs,
            latest_only=runs < MIN_RUNS,
            summary=_summary(runs, len(current), len(found) - len(current)),
            suggestions=current,
        )

    async def suggestions(
        self, rubric: str | None = None, *, status: SuggestionStatus | None = None
    ) -> tuple[Suggestion, ...]:
        """The latest 200, newest first."""
        return await asyncio.to_thread(self._catalog.suggestions.list, rubric, status=status)

    async def accept_suggestion(self, id: str, *, by: str) -> Suggestion:
        """Stores a candidate version with the change in it. Nothing live changes."""
        by, suggestion = person(by), await asyncio.to_thread(self._catalog.suggestions.get, id)
        state = await self._cases.state(suggestion.cases[-1])
        criterion = state.criterion(suggestion.criterion or "")
        change = changes.CHANGE.validate_python(suggestion.change)
        stored = await asyncio.to_thread(self._catalog.versions.list, suggestion.rubric)
        base = await asyncio.to_thread(self._to_build_on, suggestion.rubric, stored)
        now = changes.counterpart(change, criterion, base.rubric) if base else criterion
        if base and now is None:
            raise RefusedError(
                f"{changes.named(criterion)} is not the same in version {base.number} as in the "
                "runs that this rests on. Dismiss it, or make the change in the editor."
            )
        same = base or next((v for v in reversed(stored) if v.digest == suggestion.digest), None)
        rubric, instructions = changes.apply(
            change,
            now or criterion,
            base.rubric if base else state.rubric,
            same.instructions if same else None,
        )
        candidate = Candidate(
            rubric=rubric,
            source=same.source if same and same.rubric == rubric else dump_rubric(rubric),
            model=same.model if same else None,
            instructions=instructions,
            author=by,
            note=suggestion.wording,
            origin=id,
        )
        # What the candidate would replace is stored first, to be compared with and rolled back to.
        await asyncio.to_thread(self._lineage.in_force, rubric, by)
        return await asyncio.to_thread(self._catalog.suggestions.accept, id, by, candidate)

    async def dismiss_suggestion(self, id: str, *, by: str) -> Suggestion:
        """Declines it. It comes back only when most of its runs are new."""
        return await asyncio.to_thread(self._catalog.suggestions.dismiss, id, person(by))

    async def _score_rows(
        self, rubric: str, digest: str | None, stream: str | None, limit: int
    ) -> list[ScoreRow]:
        rows = await asyncio.to_thread(self._catalog.index.scores, rubric, digest, stream, limit)
        # Only a panel's first judge is a run, and its score is none if the panel gave none.
        others = {row.case for row in rows if row.rehearsal and row.mode == "judge"}
        abstained = await abstaining_panels(self._cases, others)
        return [row for row in history.runs_only(rows) if row.case not in abstained]

    async def _labelled(self, version: VersionHistory) -> VersionHistory:
        labels = {id: id for id in version.criteria}
        with suppress(DamagedError, ErasedError, NotFoundError):
            rubric = (await self._cases.state(version.runs[-1].case)).rubric
            labels |= {each.id: each.label or each.text for each in changes.every(rubric)}
        return version.model_copy(update={"labels": labels})

    def _to_build_on(self, rubric: str, stored: Sequence[Version]) -> Version | None:
        """What is live with the suggestions accepted since, so that promoting undoes nothing."""
        log = self._catalog.versions.log(rubric)
        accepted = self._catalog.suggestions.list(rubric, status="accepted")
        made, tried = {each.version for each in accepted}, {each.version for each in log}
        live = next((each for each in stored if log and each.number == log[0].version), None)
        waiting = (each for each in stored if each.number in made - tried)
        if (newest := next(waiting, None)) is None:
            return live
        # One that was made before the latest promotion holds that too only if it was built on it.
        is_current = not log or newest.created_at > log[0].at
        follows = live and live.number in made and live.number < newest.number
        return newest if is_current or (follows and log[0].action == "promote") else live

    async def _propose(
        self,
        pattern: Pattern,
        of: ScoreRow,
        stream: str | None,
        earlier: Sequence[Suggestion],
        writer: Writer | None,
    ) -> Suggestion | None:
        stream = pattern.stream or stream
        about = (pattern.kind, pattern.criterion, stream)
        same = [each for each in earlier if (each.kind, each.criterion, each.stream) == about]
        decided = {case for each in same if each.status != "open" for case in each.cases}
        if len(decided.intersection(pattern.cases)) * 2 >= len(pattern.cases):
            return None
        state = await self._cases.state(pattern.cases[-1])
        criterion = state.criterion(pattern.criterion)
        finding = proposals.finding(pattern, criterion)
        old = next((each for each in same if each.status == "open"), None)
        if old and old.cases == pattern.cases and old.wording.startswith(finding) and not writer:
            return old
        change = proposals.by_template(pattern, criterion, state.rubric)
        try:
            if writer:
                change = await proposals.by_model(writer, pattern, criterion, state.rubric)
        except UnusableWording as error:
            self._warn(f'a template worded the change to "{criterion.id}", not the model: {error}')
        if old:  # New words get a new id, so that nobody accepts what they have not read.
            await asyncio.to_thread(self._catalog.suggestions.withdraw, old.id)
        proposal = Proposal(
            rubric=of.rubric,
            digest=of.digest,
            stream=stream,
            criterion=pattern.criterion,
            kind=pattern.kind,
            wording=f"{finding}\n{changes.describe(change, criterion)}",
            change=change.model_dump(mode="json"),
            cases=pattern.cases,
        )
        return await asyncio.to_thread(self._catalog.suggestions.add, proposal)


def _summary(runs: int, raised: int, decided: int) -> str:
    if runs < MIN_RUNS:
        count = "is only 1 run" if runs == 1 else f"are only {runs} runs"
        text = f"There {count}, and a pattern needs {MIN_RUNS}, so the latest was used alone."
    else:
        text = f"{runs} runs were read."
    if not raised:
        text += " Nothing new calls for a change." if decided else " Nothing calls for a change."
    return text
