"""Reads a set of conversations: one YAML file a split. See docs/evaluation.md."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Generic, NamedTuple, Self, TypeVar

from pydantic import ConfigDict, Field, PositiveInt, ValidationError, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from onrecord.errors import InputError
from onrecord.evals.datasets import SHIPPED, explain, read_text
from onrecord.frozen import Frozen
from onrecord.policy.verdicts import ActKind
from onrecord.rubrics.schema import Language, Rubric, State, Text

T = TypeVar("T")

JUDGED = (State.SUFFICIENT, State.NEGATIVE)
"""The states that take a message to be a full answer."""


class _Part(Frozen):
    model_config = ConfigDict(extra="forbid")


class Message(_Part):
    to: str | None = None
    """The criterion whose question it follows. With none, it opens the case."""
    text: Text
    does: tuple[ActKind, ...] = ()
    states: dict[str, State] = {}
    faq: PositiveInt | None = None
    language: Language | None = None
    after: "Message | None" = None
    """The earlier answer that this one corrects, or says again."""

    @property
    def state(self) -> State:
        """Of the criterion that was asked about."""
        return self.states.get(self.to or "", State.NOT_OBSERVED)

    @property
    def is_plain_answer(self) -> bool:
        return self.does == ("answers",) and self.state in JUDGED

    @property
    def is_non_answer(self) -> bool:
        return self.to is not None and self.state not in (*JUDGED, State.WEAK)


class Ticket(_Part):
    text: Text
    urgent: bool


class Script(_Part):
    """What one person would write, in whatever order the questions come."""

    name: Text
    messages: Annotated[tuple[Message, ...], Field(min_length=1)]


class Trade(_Part):
    trade: Text
    rubric: Rubric
    messages: tuple[Message, ...] = ()
    tickets: tuple[Ticket, ...] = ()
    conversations: tuple[Script, ...] = ()

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.rubric.variants:
            raise ValueError("a rubric with variants cannot be used; give each variant a trade")
        if self.tickets and not triggers(self.rubric):
            raise ValueError("tickets need a criterion that escalates when it is sufficient")
        known = {None, *(each.id for each in self.rubric.criteria)}
        for message in self._every_message():
            if unknown := {message.to, *message.states} - known:
                raise ValueError(f'"{unknown.pop()}" is not one of the criteria; correct the id')
            if (message.faq or 0) > len(self.rubric.faq):
                raise ValueError(f"the rubric has no faq entry number {message.faq}")
            if ("language" in message.does) != bool(message.language):
                raise ValueError(f'"{message.text}" needs "language" both in "does" and as a code')
        return self

    def _every_message(self) -> Iterator[Message]:
        yield from self.messages
        yield from (each.after for each in self.messages if each.after)
        yield from (each for script in self.conversations for each in script.messages)


class Example(NamedTuple, Generic[T]):
    id: str
    rubric: Rubric
    given: T


class ConversationSet(NamedTuple):
    name: str
    messages: list[Example[Message]]
    tickets: list[Example[Ticket]]
    conversations: list[Example[Script]]


def triggers(rubric: Rubric) -> list[str]:
    """The criteria that hand a case to a person as soon as they are met."""
    return [c.id for c in rubric.criteria if "escalate" in c.actions.get(State.SUFFICIENT, ())]


def conversation_files(source: str | Path) -> list[Path]:
    """Empty unless `source` is such a set: a folder, or the name of a shipped one."""
    folder = Path(source) if Path(source).is_dir() else SHIPPED / source
    return [] if (folder / "cases.jsonl").exists() else sorted(folder.glob("*.yaml"))


def load_conversations(
    source: str | Path, split: str | None = None, limit: int | None = None
) -> ConversationSet:
    """A split is one file, and the others are not opened. `limit` is of each kind of example."""
    files = conversation_files(source)
    if not (chosen := [each for each in files if split in (None, each.stem)]):
        known = ", ".join(each.stem for each in files) or "none"
        raise InputError(f'{source} has no split "{split}"; its splits are: {known}')
    trades = [(f"{path.stem}/{each.trade}", each) for path in chosen for each in _trades(path)]
    names = [name for name, _ in trades]
    if repeated := next((each for each in names if names.count(each) > 1), None):
        raise InputError(f"{source}: the trade {repeated} is there twice; rename one")

    def examples(kind: str, lists: Sequence[Sequence[T]]) -> list[Example[T]]:
        every = [
            Example(f"{name}/{kind} {number}", trade.rubric, given)
            for (name, trade), own in zip(trades, lists, strict=True)
            for number, given in enumerate(own, 1)
        ]
        # Evenly spaced, because a file is in order of trade and its first few are all alike.
        kept = min(limit or len(every), len(every))
        return [every[number * len(every) // kept] for number in range(kept)]

    return ConversationSet(
        chosen[0].parent.resolve().name,
        examples("message", [trade.messages for _, trade in trades]),
        examples("ticket", [trade.tickets for _, trade in trades]),
        examples("conversation", [trade.conversations for _, trade in trades]),
    )


def _trades(path: Path) -> Iterator[Trade]:
    try:
        # Every value is read as text, so that a reply of "no" or 0741 stays as it was typed.
        entries = YAML(typ="base").load(read_text(path))
    except (YAMLError, RecursionError) as error:
        mark = error.problem_mark if isinstance(error, MarkedYAMLError) else None
        raise InputError(
            f"{path}:{mark.line + 1 if mark else 1}: not valid YAML; check the indents, and put "
            "text in quotes"
        ) from None
    if not isinstance(entries, list):
        raise InputError(f'{path}: this must be a list, with a "trade" and a "rubric" in each item')
    for number, entry in enumerate(entries, 1):
        try:
            yield Trade.model_validate(entry)
        except ValidationError as error:
            raise InputError(explain(error, f"{path}: trade {number}")) from None
