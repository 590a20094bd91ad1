"""Scores finished work. Each judge of it is a sealed case of its own."""

import asyncio
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from onrecord.client import naming
from onrecord.client import terms as checking
from onrecord.client.cases import Cases
from onrecord.client.inputs import Input, Retrieved, well_formed
from onrecord.client.launcher import Launcher
from onrecord.client.messenger import Messenger
from onrecord.client.resolver import Resolver, RubricSource
from onrecord.client.streams import Streams, stream_name
from onrecord.client.submissions import Submissions
from onrecord.errors import DamagedError, ErasedError, InputError, NotFoundError
from onrecord.intake.chats import MAX_SPEAKERS
from onrecord.intake.redaction import redact_text
from onrecord.judging import judgements, targets
from onrecord.judging.casting import Cast
from onrecord.judging.judgements import Judgement
from onrecord.judging.panels import MAX_JUDGES
from onrecord.judging.work import as_reference, as_work, conversation, prompt_of, work_of
from onrecord.policy.events import Terms
from onrecord.policy.evidence import Source
from onrecord.record.entries import CASE_ID
from onrecord.record.records import Records
from onrecord.settings import Settings

Work = Input | Iterable[Input]
"""A document or transcript, followed by any references; or the id of a case."""

# Fields of a case's context, which no model sees. They let a judgement be read again later.
_JUDGES, _PANEL_OF, _RERUN_OF, _TARGET = "judges", "panel_of", "rerun_of", "target"
_SPEAKERS = "speakers"


@dataclass
class Judgements:
    _settings: Settings
    _records: Records
    _cases: Cases
    _resolver: Resolver
    _messenger: Messenger
    _submissions: Submissions
    _launcher: Launcher
    _streams: Streams

    async def judge(
        self,
        rubric: RubricSource,
        work: Work,
        *,
        prompt: str | None = None,
        speaker: str | Sequence[str] = (),
        model: str | None = None,
        panel: Sequence[str] = (),
        trials: int = 1,
        min_score: float | str | None = None,
        target: str | None = None,
        instructions: str | None = None,
        stream: str | None = None,
        subject: str | None = None,
        variant: str | None = None,
        key: str | None = None,
        wait: bool = True,
    ) -> Judgement:
        """Judges each criterion on its own, `trials` times by `model` or by each of `panel`.

        `prompt` is what a document answers. `speaker` says whose words in a conversation are
        judged, or is `all`; it is needed where the labels do not tell. A `target` is given the
        work's prompt, with any `instructions`, and its reply is judged beside the original. A
        target can be a URL, so never pass one that came from a stranger. The same `key` again
        judges nothing anew.
        """
        min_score = judgements.parse_min_score(min_score)
        if model and panel:
            raise InputError("give one model, or a panel of them, and not both")
        if instructions and not target:
            raise InputError("instructions are for a target, so name one")
        if not 1 <= trials * max(1, len(panel)) <= MAX_JUDGES:
            raise InputError(f"the panel times the trials must come to 1 to {MAX_JUDGES} judges")
        rubric, model = await self._resolver.resolve(rubric, model)
        models = [
            each and self._resolver.model(each) for each in panel or [model] for _ in range(trials)
        ]
        stream = None if stream is None else stream_name(stream)
        scope = f":judge {rubric.name} {stream!r}"
        terms = await self._resolver.terms(
            rubric,
            models[0],
            key=key,
            scope=scope,
            mode="judge",
            variant=variant,
            subject=subject,
            stream=stream,
        )
        if key is None or not await asyncio.to_thread(self._records.exists, terms.case):
            terms, given = await self._take(terms, work, prompt, speaker)
            for each in dict.fromkeys(models):
                await asyncio.to_thread(self._resolver.ready_models, _but(terms, model=each))
            # Before anything is stored, so that a target which fails leaves no half of a result.
            again = await self._rerun(given, target, instructions) if target else None
            if await self._convene(terms, models, given) and target and again:
                context = {_RERUN_OF: terms.case, _TARGET: targets.label(target)}
                rerun = self._copy(terms, stream=None, context=context)
                await self._convene(checking.checked(rerun), models, again)
        return await self.judgement(terms.case, min_score=min_score, wait=wait)

    async def send_to_stream(
        self,
        stream: str,
        work: Work,
        *,
        prompt: str | None = None,
        speaker: str | Sequence[str] = (),
        min_score: float | str | None = None,
        subject: str | None = None,
        key: str | None = None,
        wait: bool = True,
    ) -> Judgement:
        """Judges an output with the rubric and the model that are pinned to its stream."""
        rubric, model = await self._streams.pinned(stream)
        return await self.judge(
            rubric,
            work,
            prompt=prompt,
            speaker=speaker,
            model=model,
            min_score=min_score,
            stream=stream,
            subject=subject,
            key=key,
            wait=wait,
        )

    async def judgement(
        self, case: str, *, min_score: float | str | None = None, wait: bool = False
    ) -> Judgement:
        """Reads a judgement from its cases' records, with its panel and its rerun."""
        least, terms = judgements.parse_min_score(min_score), (await self._cases.state(case)).terms
        if terms.mode != "judge":
            raise NotFoundError(f"{case} is no judgement; `onrecord judge RUBRIC CASE` makes one")
        copies = await self._copies(case)
        others = (e.case for e in copies if e.rehearsal and e.context.get(_PANEL_OF) == case)
        judges = await asyncio.gather(
            *map(self._messenger.wait if wait else self._cases.show, [case, *others])
        )
        judgement = judgements.conclude(
            judges,
            int(terms.context[_JUDGES]) if terms.context.get(_PANEL_OF) == case else 1,
            stream=terms.stream,
            target=terms.context.get(_TARGET),
            speakers=json.loads(terms.context.get(_SPEAKERS, "{}")),
        )
        for each in copies:
            if each.context.get(_RERUN_OF) == case:
                judgement = judgements.beside(judgement, await self.judgement(each.case, wait=wait))
        return judgements.checked(judgement, least)

    async def _take(
        self, terms: Terms, work: Work, prompt: str | None, speaker: str | Sequence[str]
    ) -> tuple[Terms, list[Retrieved]]:
        if isinstance(work, str) and CASE_ID.fullmatch(work):
            record = await self._cases.read(work)
            terms = _but(terms, previous=work, subject=terms.subject or record.state.terms.subject)
            source = Source(kind="case", locator=work)
            documents = await asyncio.to_thread(work_of, record)
            given = [Retrieved((each,), "document", source=source) for each in documents]
        elif not (given := await self._submissions.retrieve(work)):
            raise InputError("there is no work to judge")

        listed = [speaker] if isinstance(speaker, str) else speaker
        named = [" ".join(well_formed(each).split()) for each in listed if each.strip()]

        def cleaned() -> tuple[list[Retrieved], Cast]:
            (first, *attached), asked = given[0].documents, prompt and well_formed(prompt)
            work, cast = as_work(first, asked, named)
            documents = [(work, *map(as_reference, attached))]
            documents += [tuple(map(as_reference, each.documents)) for each in given[1:]]
            pairs = zip(given, documents, strict=True)
            return [replace(each, documents=own, kind="document") for each, own in pairs], cast

        ready, cast = await asyncio.to_thread(cleaned)
        if cast:
            # Those that are judged come first, in case a long list has to be cut.
            shown = sorted(cast, key=lambda label: cast[label] != "judged")[:MAX_SPEAKERS]
            labels = {redact_text(label)[:60]: cast[label] for label in shown}
            terms = _but(terms, context={_SPEAKERS: json.dumps(labels, ensure_ascii=False)})
        return terms, ready

    async def _rerun(
        self, given: Sequence[Retrieved], name: str, instructions: str | None
    ) -> list[Retrieved]:
        """The prompt with the target's reply, and the same references."""
        target = targets.find_target(name, self._settings)
        prompt = prompt_of(given[0].documents[0], instructions and well_formed(instructions))
        if self._settings.redact:  # The target is sent what the record will hold.
            prompt = tuple(t.model_copy(update={"text": redact_text(t.text)}) for t in prompt)
        reply = await targets.run(target, prompt, self._settings)
        return [Retrieved((conversation((*prompt, *reply), "rerun"),), "document"), *given[1:]]

    async def _convene(
        self, terms: Terms, models: Sequence[str], given: Sequence[Retrieved]
    ) -> bool:
        """Every judge after the first is a rehearsal, so the work counts as one run."""
        context = {_PANEL_OF: terms.case, _JUDGES: str(len(models))} if models[1:] else {}
        if not await self._seat(_but(terms, context=terms.context | context), given):
            return False
        for model in models[1:]:
            await self._seat(self._copy(terms, model=model, rehearsal=True, context=context), given)
        return True

    async def _seat(self, terms: Terms, given: Sequence[Retrieved]) -> bool:
        """False if someone with the same key got there first."""
        if terms.previous:
            await asyncio.to_thread(self._note_copy, terms.previous, terms)
        return await self._launcher.launch(
            terms, await asyncio.to_thread(self._launcher.prepare, terms, given)
        )

    def _copy(self, terms: Terms, **changes: object) -> Terms:
        return _but(
            terms,
            case=naming.case_id(self._records, ":judge", None),
            previous=terms.case,
            **changes,
        )

    def _note_copy(self, original: str, copy: Terms) -> None:
        """Before the copy holds any text, so that erasing the original always reaches it."""
        self._records.create(copy.case, light=copy.rubric.record == "light", subject=copy.subject)
        self._records.note_copy(original, copy.case)

    async def _copies(self, case: str) -> list[Terms]:
        found = []
        for copy in await asyncio.to_thread(self._records.copies_of, case):
            with suppress(ErasedError, NotFoundError):
                found.append((await self._cases.state(copy)).terms)
        return found


async def abstaining_panels(cases: Cases, judges: Iterable[str]) -> set[str]:
    """The first judge of each panel that gave no score. `judges` are the panels' other judges."""
    panels: dict[tuple[str, int], list[str]] = {}
    for case in judges:
        with suppress(DamagedError, ErasedError, NotFoundError):
            if _PANEL_OF in (context := (await cases.state(case)).terms.context):
                panels.setdefault((context[_PANEL_OF], int(context[_JUDGES])), []).append(case)
    abstained = set()
    for (first, size), others in panels.items():
        with suppress(DamagedError, ErasedError, NotFoundError):
            seated = [await cases.show(each) for each in (first, *others)]
            if judgements.conclude(seated, size).abstention:
                abstained.add(first)
    return abstained


def _but(terms: Terms, **changes: object) -> Terms:
    return terms.model_copy(update=changes)
