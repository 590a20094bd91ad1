"""Versions of a rubric: stored, compared on recorded cases, promoted and rolled back."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from onrecord.assessors.models import check_model
from onrecord.catalog.catalog import Catalog
from onrecord.catalog.versions import Candidate, Promotion, Version
from onrecord.client import terms as checking
from onrecord.client.arguments import person, remark
from onrecord.client.cases import Cases
from onrecord.client.inputs import well_formed
from onrecord.client.resolver import Resolver, RubricSource, is_name
from onrecord.errors import InputError, NotFoundError
from onrecord.gate.changes import Harness
from onrecord.gate.lineage import BASELINE, Lineage, Versions, comparison_of
from onrecord.gate.report import Comparison, Undone
from onrecord.intake.redaction import redact_text
from onrecord.judging import changes
from onrecord.policy.events import Mode
from onrecord.policy.versions import POLICIES
from onrecord.policy.views import Case
from onrecord.rubrics.loading import dump_rubric, parse_rubric, shipped_source
from onrecord.rubrics.schema import Rubric
from onrecord.settings import Settings

LIMIT = 100
MAX_LIMIT = 10_000
MAX_CALLS = 1000
MAX_SAMPLE = 200_000


@dataclass
class RubricVersions:
    _settings: Settings
    _catalog: Catalog
    _lineage: Lineage
    _warn: Callable[[str], None]
    _cases: Cases
    _resolver: Resolver

    async def propose(
        self,
        source: str,
        *,
        by: str,
        model: str | None = None,
        instructions: str | None = None,
        note: str | None = None,
    ) -> Version:
        """Stores a rubric's text, never a path, as a candidate. Nothing live changes."""
        rubric = await asyncio.to_thread(parse_rubric, well_formed(source))
        candidate = Candidate(
            rubric=rubric,
            source=well_formed(source),
            model=model and self._resolver.model(model),
            instructions=instructions,
            author=person(by),
            note=remark(note),
        )
        self._check(candidate)
        await asyncio.to_thread(self._lineage.in_force, rubric, by)  # So that it is numbered first.
        return await asyncio.to_thread(self._lineage.store, candidate)

    async def gate(
        self,
        candidate: RubricSource | Version,
        *,
        by: str,
        baseline: RubricSource | Version | None = None,
        model: str | None = None,
        prompt: str | None = None,
        policy: int | None = None,
        withdraw: Iterable[str] = (),
        irreversible: Iterable[str] = (),
        limit: int = LIMIT,
        max_calls: int = MAX_CALLS,
        on_progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> Comparison:
        """Runs a candidate and the baseline on the latest `limit` closed cases, and records it.

        A bare name is the rubric's newest version or, when the model, the prompt, the policy or the
        tools are what changes, the rubric in force. No tool is called and nothing is sent.
        """
        from onrecord.gate.comparing import Entrant, compare
        from onrecord.gate.models import Models

        if not 1 <= limit <= MAX_LIMIT or max_calls < 0:
            raise InputError(f"the limit is 1 to {MAX_LIMIT:,} cases, and the cap 0 or more calls")
        if policy is not None and policy not in POLICIES:
            raise InputError(f"the policy versions are {', '.join(map(str, POLICIES))}")
        by, lineage, model = person(by), self._lineage, model and self._resolver.model(model)
        tools: dict[str, Literal["withdrawn", "irreversible"]] = {}
        tools |= dict.fromkeys(irreversible, "irreversible")
        tools |= dict.fromkeys(withdraw, "withdrawn")
        newest = not (model or prompt or policy or tools)
        wanted = await asyncio.to_thread(self._find, candidate, by, newest=newest)
        if model and model != wanted.model:
            fields = {name: getattr(wanted, name) for name in ("rubric", "source", "instructions")}
            wanted = Candidate(**fields, model=model, author=by, origin="file")
            await asyncio.to_thread(
                self._resolver.assessor, model
            )  # A missing calibration stores nothing.
        self._check(wanted, tools)
        old = await asyncio.to_thread(self._baseline, baseline, wanted.rubric, by)
        new = wanted if isinstance(wanted, Version) else None
        new = new or await asyncio.to_thread(lineage.store, wanted)

        published = await asyncio.to_thread(lineage.promoted_models, new.name)
        models = Models(self._resolver.assessor, self._settings.model, published, max_calls)
        # A version that drops the baseline's model hands every case to the deployment's.
        own = new.model or (self._settings.model if old and old.model else None)
        report = await compare(
            [row.case for row in await asyncio.to_thread(lineage.closed_cases, new.name, limit)],
            self._cases.read,
            Entrant(old.number, Harness(rubric=old.rubric, model=old.model)) if old else None,
            Entrant(
                new.number,
                Harness(rubric=new.rubric, model=own, prompt=prompt, policy=policy, tools=tools),
            ),
            models,
            by,
            on_progress,
            await asyncio.to_thread(self._undone, old, new) if old else (),
        )
        for name, error in models.errors.items():
            self._warn(f"the gate could not use {name}: {error}")
        return await asyncio.to_thread(lineage.record, report)

    async def comparison(self, rubric: str, id: int) -> Comparison:
        """One that `gate` recorded."""
        stored = await asyncio.to_thread(self._catalog.versions.comparison, id)
        if stored.name != rubric:
            raise NotFoundError(f"rubric {rubric[:100]!r} has no comparison {id}")
        return comparison_of(stored)

    async def promote(
        self, rubric: str, version: int, *, by: str, acknowledge: str | None = None
    ) -> Promotion:
        """Makes a version the one that new cases get. Running cases keep theirs.

        It needs a comparison against what is in force, unless this is the first version, it has no
        examples and no case has closed. If the comparison was flagged, `acknowledge` must say why
        it is promoted anyway.
        """
        promote = self._lineage.promote
        return await asyncio.to_thread(promote, rubric, version, person(by), remark(acknowledge))

    async def rollback(
        self, rubric: str, *, by: str, reason: str | None = None, live: int | None = None
    ) -> Promotion:
        """Undoes the latest promotion that stands. With `live`, only if it was of that version."""
        await self.versions(rubric)
        undo = self._catalog.versions.rollback
        return await asyncio.to_thread(undo, rubric, person(by), reason=remark(reason), live=live)

    async def versions(self, rubric: str) -> Versions:
        """Every version and comparison, and the log of promotions and rollbacks."""
        return await asyncio.to_thread(self._lineage.versions, rubric)

    async def version(self, rubric: str, number: int | None = None) -> Version:
        """By default, the live one."""
        if number is not None:
            return await asyncio.to_thread(self._catalog.versions.get, rubric, number)
        if live := await asyncio.to_thread(self._catalog.versions.live, rubric):
            return live
        raise NotFoundError(f"rubric {rubric[:100]!r} has no live version")

    async def try_rubric(
        self,
        rubric: RubricSource,
        sample: str,
        *,
        mode: Mode = "interview",
        model: str | None = None,
    ) -> Case:
        """What a case would make of this text. Nothing is stored, and no tool is called."""
        from onrecord.gate.trying import try_on

        if not sample.strip() or len(sample) > MAX_SAMPLE:
            raise InputError(f"a sample needs some text, of at most {MAX_SAMPLE:,} characters")
        rubric, model = await self._resolver.resolve(rubric, model)
        sample = redact_text(well_formed(sample)) if self._settings.redact else well_formed(sample)
        terms = checking.new_terms("sample", rubric, model, mode=mode)
        return await try_on(terms, sample, await asyncio.to_thread(self._resolver.assessor, model))

    def _find(self, source: RubricSource | Version, by: str, *, newest: bool) -> Candidate:
        """A stored version, or else what a file would be stored as."""
        if isinstance(source, Version):
            return source
        lineage, name = self._lineage, str(source) if is_name(source) else None
        stored = lineage.newest(name) if name else None
        if name and stored and (newest or not (lineage.named(name) or shipped_source(name))):
            return stored
        if isinstance(found := self._resolver.load(source), Version):
            return found
        live = self._catalog.versions.live(found.name)
        return Candidate(
            rubric=found,
            source=(shipped_source(name) if name else _text_of(source)) or dump_rubric(found),
            model=live.model if live else None,
            instructions=live.instructions if live else None,
            author=by,
            origin="file",
        )

    def _undone(self, baseline: Version, candidate: Version) -> list[Undone]:
        """The scores cannot show this, since guidance and instructions may move none of them."""
        found = []
        for each in self._catalog.suggestions.list(candidate.name, status="accepted"):
            change = changes.CHANGE.validate_python(each.change)
            was, is_now = (
                changes.is_in(change, each.criterion, side.rubric, side.instructions)
                for side in (baseline, candidate)
            )
            if each.version and was and not is_now:
                found.append(Undone(version=each.version, criterion=each.criterion))
        return found

    def _baseline(
        self, given: RubricSource | Version | None, candidate: Rubric, by: str
    ) -> Version | None:
        if given is None:
            return self._lineage.in_force(candidate, by)
        found = self._find(given, by, newest=False)
        if found.rubric.name != candidate.name:
            raise InputError(
                f'the baseline is rubric "{found.rubric.name}" and the candidate is '
                f'"{candidate.name}"; versions of a rubric share its name'
            )
        if isinstance(found, Version):
            return found
        return self._lineage.store(found.model_copy(update={"origin": BASELINE}))

    def _check(self, candidate: Candidate, tools: Iterable[str] = ()) -> None:
        """Refuses what no case could be started with."""
        rubric = candidate.rubric
        checking.checked(checking.new_terms("", rubric, "", mode="judge"))
        if candidate.model is not None:
            check_model(candidate.model, self._settings, credentials=False)
        if unknown := sorted(set(tools) - {call.tool for call in rubric.tool_calls}):
            raise InputError(f'rubric "{rubric.name}" calls no tool named {unknown[0][:100]!r}')


def _text_of(source: RubricSource) -> str | None:
    """A YAML file's own text, so that its comments are kept."""
    if not isinstance(source, Rubric) and Path(source).suffix.lower() in (".yaml", ".yml"):
        with suppress(OSError, UnicodeDecodeError):
            return Path(source).read_text(encoding="utf-8-sig")
    return None
