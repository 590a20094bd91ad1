"""Turns the written examples in `examples/` into labelled rows for each classifier."""

import hashlib
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.resources import files
from typing import NamedTuple

from onrecord.assessors.local.classifiers import NO_CRITERION, NO_QUESTION
from onrecord.assessors.local.hypotheses import statement
from onrecord.assessors.local.models import Pair

_KINDS = ("detail", "condition", "signal")
_CLOSED = ("yes meets", "no meets", "either", "if any")
_SUPPORT = {
    "meets": "meets",
    "opposite": "opposite",
    "vague": "short",
    "unsure": "short",
    "lacks": "lacks",
    "silent": "silent",
}
_MARKS = {"": "meets", "-": "opposite", "~": "short", "!": "lacks"}
_ACTS = {
    "meets": "answers",
    "reply": "answers",
    "opposite": "answers",
    "denial": "answers",
    "unsure": "vague",
    "vague": "vague",
    "lacks": "unknown",
    "unclear": "asks_meaning",
}


class Row(NamedTuple):
    pair: Pair
    label: str
    group: str
    """Rows that come from the same writing share a group, and are held out together."""
    assumed: bool = False
    """Nobody wrote this label: a sentence about one criterion is taken to be silent on another."""


@dataclass
class _Topic:
    """One criterion, in its several wordings, with what was written about it."""

    trade: str
    kind: str
    wordings: list[str]
    lines: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def under(self, *keys: str) -> list[str]:
        return [each for key in keys for each in self.lines[key]]

    @property
    def questions(self) -> list[str]:
        return self.under("asks", *_CLOSED)


def kinds() -> Iterator[Row]:
    """What sort of thing a criterion wants."""
    for kind, wordings in _lines("criteria.txt"):
        yield from (Row(Pair(each, ""), kind, each) for each in wordings)
    for topic in _topics():
        kind = "detail" if topic.kind == "detail" else "condition"
        yield from (Row(Pair(each, ""), kind, topic.trade) for each in topic.wordings)


def acts() -> Iterator[Row]:
    """What some words do, as a reply to a question. The hypothesis is the question's criterion."""
    topics = [topic for topic in _topics() if topic.questions]

    def reply(text: str, topic: _Topic) -> Pair:
        dice = _dice(text, topic.wordings[0])
        return Pair(text, statement(dice.choice(topic.wordings)), dice.choice(topic.questions))

    messages = _messages()
    for act, texts in messages.items():
        closed = [topic for topic in topics if topic.under(*_CLOSED)]
        for text in texts:
            if act == "foreign":
                yield Row(Pair(text, NO_CRITERION, NO_QUESTION), "answers", text)
                continue
            for words in dict.fromkeys([text, _carelessly(text)]):
                among = closed if act in ("yes", "no") else topics
                topic = max(among, key=lambda each: _digest(words, each.wordings[0]))
                yield Row(reply(words, topic), act, text)

    for topic in topics:
        dice, trade = _dice(topic.wordings[0]), topic.trade
        for key, act in _ACTS.items():
            for text in topic.under(key):
                words = _carelessly(text) if _dice(text).random() < 0.3 else text
                yield Row(reply(words, topic), act, trade)
        for word in ("yes", "no") if topic.under(*_CLOSED) else ():
            text = _dice(word, *topic.wordings).choice(messages[word][:6])
            yield Row(reply(text, topic), word, trade)
        beside = _beside(topic, topics, "meets")
        astray = [*topic.under("silent")[:1], dice.choice(beside)]
        if topic.under("reply") and all(map(_has_digit, topic.under("reply"))):
            astray += dice.sample(
                [e for e in _beside(topic, topics, "reply") if not _has_digit(e)], 2
            )
        yield from (Row(reply(text, topic), "tells", trade) for text in astray)
        for text in _beside(topic, topics, "lacks")[:1] if dice.random() < 0.4 else ():
            yield Row(reply(text, topic), "unknown", trade)
        # An answer is still an answer when something else is told in the same breath.
        for text in topic.under("meets")[:1]:
            yield Row(reply(_joined(text, dice.choice(beside), dice), topic), "answers", trade)


def supports() -> Iterator[Row]:
    """What some words show about a criterion, alone or as a reply to its question."""
    topics, messages = _topics(), _messages()
    idle = [text for act in ("chats", "digresses", "vague", "asks_other") for text in messages[act]]
    for topic in topics:
        beside = _beside(topic, topics, "meets", "opposite", "lacks")
        for wording in topic.wordings:
            claim, dice, trade = statement(wording), _dice(wording), topic.trade
            for key, label in _SUPPORT.items():
                for text in topic.under(key):
                    words = _carelessly(text) if _dice(text, wording).random() < 0.2 else text
                    yield Row(Pair(words, claim), label, trade)
            for text in dice.sample(beside, 3):
                yield Row(Pair(text, claim), "silent", trade, True)
            yield Row(Pair(dice.choice(idle), claim), "silent", trade)
            for text in topic.under("lacks")[:1]:
                both = _joined(text, _dice(text).choice(beside), _dice(text))
                yield Row(Pair(both, claim), "lacks", trade)
            for text in topic.under("meets")[:1]:
                yield Row(Pair(_joined(text, dice.choice(beside), dice), claim), "meets", trade)
                others = _joined(dice.choice(beside), dice.choice(beside), dice)
                yield Row(Pair(others, claim), "silent", trade, True)
        # Out of its place, a terse reply to some other question shows nothing.
        terse = _beside(topic, topics, "reply", "denial")
        for text in _dice(topic.wordings[-1]).sample(terse, min(2, len(terse))):
            yield Row(Pair(text, statement(topic.wordings[-1])), "silent", topic.trade, True)
        # A bare "I don't know" is about whatever was asked, and so about no criterion by itself.
        bare = _dice(*topic.wordings).choice(messages["unknown"][:12] + messages["declines"][:6])
        yield Row(Pair(bare, statement(topic.wordings[0])), "silent", topic.trade)
        if topic.kind == "condition":
            yield from _replies(topic, messages, beside)
    yield from _texts()


def _texts() -> Iterator[Row]:
    """Each text against every criterion of its trade, alone and run together with another."""
    criteria: dict[str, dict[str, list[str]]] = defaultdict(dict)
    texts: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)
    trade = ""
    for key, values in _lines("texts.txt"):
        if key.startswith("#"):
            trade = key
        elif key.startswith("="):
            texts[trade][values[0]] = {each[-1]: _MARKS[each[:-1]] for each in key.split()[1:]}
        else:
            criteria[trade][key] = values
    for trade, labelled in texts.items():
        for text, labels in labelled.items():
            dice = _dice(text)
            other = dice.choice([each for each in labelled if each != text])
            both = f"{text.rstrip('.')}. {other}"
            for letter, wordings in criteria[trade].items():
                label, second = labels.get(letter), labelled[other].get(letter)
                for wording in wordings if label else [dice.choice(wordings)]:
                    yield Row(Pair(text, statement(wording)), label or "silent", trade)
                if not (label and second) and dice.random() < 0.35:
                    pair = Pair(both, statement(dice.choice(wordings)))
                    yield Row(pair, label or second or "silent", trade)


def _replies(topic: _Topic, messages: dict[str, list[str]], beside: list[str]) -> Iterator[Row]:
    own = [wording for wording in topic.wordings if wording.endswith("?")]
    for question in [*topic.questions, *own]:
        dice, turned = _dice(question), question in topic.under("no meets")
        replies = [(text, "meets") for text in topic.under("meets")[:1]]
        replies += [(text, "opposite") for text in topic.under("opposite")[:1]]
        replies += [(text, "short") for text in topic.under("unsure")]
        replies += [(text, "silent") for text in [*topic.under("silent")[:1], dice.choice(beside)]]
        if not turned:
            replies += [(text, "meets") for text in topic.under("reply")]
            replies += [(text, "opposite") for text in topic.under("denial")]
        if question not in topic.under("asks"):
            for word, label in [("yes", "meets"), ("no", "opposite")]:
                meant = {"meets": "opposite", "opposite": "meets"}[label] if turned else label
                replies += [(text, meant) for text in dice.sample(messages[word][:16], 1 + turned)]
        for text, label in replies:
            claim = statement(dice.choice(topic.wordings))
            yield Row(Pair(text, claim, question), label, topic.trade)


def _beside(topic: _Topic, topics: list[_Topic], *keys: str) -> list[str]:
    """What was written about the trade's other criteria."""
    others = (each for each in topics if each.trade == topic.trade and each is not topic)
    return [text for each in others for text in each.under(*keys)]


def _joined(first: str, second: str, dice: random.Random) -> str:
    first, second = dice.sample([first, second], 2)
    return first.rstrip(".") + dice.choice([", ", " and ", ", and ", ". "]) + second


def _carelessly(text: str) -> str:
    """As someone types on a phone: no capitals or marks, and a slip in one longer word."""
    dice = _dice(text, "slip")
    words = text.lower().replace("'", "").rstrip(".?!").split() or [text]
    if long := [place for place, word in enumerate(words) if len(word) > 4 and word.isalpha()]:
        word = words[place := dice.choice(long)]
        at = dice.randrange(1, len(word) - 2)
        slips = [word[at + 1], word[at + 1] + word[at], word[at] * 2 + word[at + 1]]
        words[place] = word[:at] + dice.choice(slips) + word[at + 2 :]
    return " ".join(words)


def _dice(*seeds: str) -> random.Random:
    """Seeded by the text, so that a new example leaves most other rows as they were."""
    return random.Random(_digest(*seeds))


def _digest(*seeds: str) -> bytes:
    return hashlib.sha256(ascii(seeds).encode()).digest()


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _messages() -> dict[str, list[str]]:
    messages: dict[str, list[str]] = defaultdict(list)
    for act, texts in _lines("messages.txt"):
        messages[act] += texts
    return messages


def _topics() -> list[_Topic]:
    topics: list[_Topic] = []
    trade = ""
    for key, texts in [*_lines("interviews.txt"), *_lines("documents.txt")]:
        if key.startswith("#"):
            trade = key
        elif key in _KINDS:
            topics.append(_Topic(trade, key, texts))
        else:
            topics[-1].lines[key] += texts
    return topics


def _lines(name: str) -> Iterator[tuple[str, list[str]]]:
    text = (files("onrecord.assessors.local") / "examples" / name).read_text(encoding="utf-8")
    for line in filter(None, text.splitlines()):
        key, _, texts = line.partition(": ")
        yield key, texts.split(" | ")
