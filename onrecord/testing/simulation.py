"""A case in memory, with a clock that a test moves."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Self, TypeVar

from onrecord.assessors import base
from onrecord.assessors.models import assessor_for
from onrecord.assessors.own import Assessor, OwnModel, Selector
from onrecord.cases.in_memory import InMemoryCase, submit
from onrecord.cases.playing import Replies, check_criteria, play
from onrecord.cases.transcript import Transcript, transcript
from onrecord.client import terms as checking
from onrecord.errors import InputError, RefusedError
from onrecord.frozen import Frozen
from onrecord.policy import messages
from onrecord.policy.amendments import NoticeKind
from onrecord.policy.events import Mode
from onrecord.policy.evidence import Submission
from onrecord.policy.receipts import Option
from onrecord.policy.state import CaseState
from onrecord.policy.tools import ToolInfo
from onrecord.policy.views import Case
from onrecord.rubrics.loading import load_rubric
from onrecord.rubrics.schema import Rubric
from onrecord.settings import Settings
from onrecord.testing.assessor import ScriptedAssessor

T = TypeVar("T")


class Notice(Frozen):
    """Something that a channel would have been given to send."""

    at: datetime
    kind: NoticeKind


class _UnderTest(OwnModel):
    def _explained(self, error: BaseException) -> base.ModelError:
        """A test wants the traceback of a bug, which a worker keeps out of its log."""
        if isinstance(error, TimeoutError | ConnectionError):
            return super()._explained(error)
        raise error


def _model(given: str | Assessor | Selector, method: str) -> base.Assessor:
    if isinstance(given, str):
        return assessor_for(given, Settings.load())
    if isinstance(given, type) or not hasattr(given, method):
        raise InputError(f"{given!r} is neither a model's name nor an instance with `{method}`")
    return _UnderTest(given, "scripted", Settings.model_fields["model_timeout"].default)


def _document(text: str) -> messages.Submit:
    if not isinstance(text, str):
        raise InputError(f"a simulation takes a document as a str, not a {type(text).__name__}")
    return submit(text, "document")


class _Instant(InMemoryCase):
    """It starts no thread and never sleeps."""

    async def _blocking(self, work: Callable[..., T], *given: object) -> T:
        return work(*given)

    async def _pause(self, seconds: float) -> None:
        self.now += timedelta(seconds=seconds)


class Simulation:
    """One case under the real policy. Nothing is stored, sent or called. Begin with `start`."""

    def __init__(self, driver: InMemoryCase) -> None:
        self._driver = driver

    @classmethod
    async def start(
        cls,
        rubric: str | Path | Rubric,
        *,
        opening: str | None = None,
        documents: Sequence[str] = (),
        model: str | Assessor | None = None,
        selector: str | Selector | None = None,
        mode: Mode = "interview",
        variant: str | None = None,
        language: str | None = None,
        context: Mapping[str, str] | None = None,
        tools: Mapping[str, str | None] | None = None,
        irreversible: Sequence[str] = (),
        now: datetime | None = None,
    ) -> Self:
        """Runs the case up to its first question.

        `opening` is the respondent's first message, and `documents` are texts. `model` is a
        model's name or an assessor, and by default a `ScriptedAssessor`. It also picks, unless
        there is a `selector`. `tools` has the text that each tool returns, or `None` for one that
        fails; those in `irreversible` need approval.
        """
        if now and now.utcoffset() is None:
            raise InputError("`now` needs a time zone")
        terms = checking.new_terms(
            "simulation",
            rubric if isinstance(rubric, Rubric) else load_rubric(rubric),
            model if isinstance(model, str) else "scripted",
            mode=mode,
            variant=variant,
            language=language,
            context=dict(context or {}),
        )
        if isinstance(model, ScriptedAssessor):
            check_criteria(terms.rubric, (f.criterion for f in model.findings if f.criterion))
        returns = dict(tools or {})

        def result(_: CaseState, option: Option) -> Sequence[Submission] | None:
            if (text := returns[option.tool or ""]) is None:
                return None
            (item,) = submit(text, "tool_result", option.tool).items
            return [item.model_copy(update={"internal": True})]

        driver = _Instant(
            checking.checked(terms),
            _model(ScriptedAssessor() if model is None else model, "assess"),
            selector=None if selector is None else _model(selector, "select"),
            tools={n: ToolInfo(fingerprint=n, irreversible=n in irreversible) for n in returns},
            results=result,
            now=now or datetime.now(UTC),
        )
        for text in [documents] if isinstance(documents, str) else documents:
            driver.receive(_document(text))
        if opening:
            driver.receive(submit(opening))
        await driver.run()
        return cls(driver)

    @property
    def case(self) -> Case:
        return self._driver.record.view().model_copy(update={"head": None})

    @property
    def now(self) -> datetime:
        return self._driver.now

    @property
    def transcript(self) -> Transcript:
        return transcript(self._driver.record)

    @property
    def notices(self) -> list[Notice]:
        """What channels would have been given to send, oldest first."""
        record = self._driver.record
        return [
            Notice(at=moment.event.at, kind=kind)
            for moment in record.moments()
            for kind in record.policy.notices_for(moment.after, moment.event)
        ]

    async def answer(self, text: str) -> Case:
        return await self._send(submit(text))

    async def play(self, replies: Replies) -> Case:
        """Answers each question from `replies`, by criterion, for as long as it has one."""
        await play(self._driver, replies)
        return self.case

    async def skip(self) -> Case:
        return await self._send(messages.Skip())

    async def add(self, document: str) -> Case:
        return await self._send(_document(document))

    async def approve(self, *, by: str) -> Case:
        return await self._review(True, by)

    async def deny(self, *, by: str) -> Case:
        return await self._review(False, by)

    async def advance(self, *, days: float = 0, hours: float = 0, minutes: float = 0) -> Case:
        """Moves the clock on. Reminders, retries and the deadline each happen at their own time."""
        if (by := timedelta(days=days, hours=hours, minutes=minutes)) < timedelta():
            raise InputError("the clock cannot go back")
        await self._driver.wait(self.now + by)
        return self.case

    async def _review(self, approved: bool, by: str) -> Case:
        if (request := self.case.approval) is None:
            raise RefusedError("nothing is waiting for approval")
        return await self._send(messages.Review(receipt=request.id, approved=approved, by=by))

    async def _send(self, body: messages.Body) -> Case:
        await self._driver.send(body)
        return self.case


async def simulate(
    rubric: str | Path | Rubric,
    *,
    replies: Replies | None = None,
    opening: str | None = None,
    documents: Sequence[str] = (),
    model: str | Assessor | None = None,
    variant: str | None = None,
    now: datetime | None = None,
) -> Case:
    """The case once it has closed, or is waiting for a reply that `replies` does not have."""
    simulation = await Simulation.start(
        rubric, opening=opening, documents=documents, model=model, variant=variant, now=now
    )
    return await simulation.play(replies or {})
