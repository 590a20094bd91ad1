"""Turns the written examples in `examples/` into labelled rows for each classifier."""

import hashlib
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.resources import files
from typing import NamedTuple

from onrecord.assessors.local.classifiers import NO_CRITERION, NO_QUESTION
from onrecord.assessors.local.hypotheses import statement
from onrecord.assessors.local.mentions import Mention, mentions
from onrecord.assessors.local.models import Models, Pair
from onrecord.rubrics.schema import Criterion, ValueSpec

_KINDS = ("detail", "condition", "signal")
_CLOSED = ("yes meets", "no meets", "either", "if any", "none will do")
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
    "agrees": "answers",
    "disagrees": "answers",
}
_ASIDES = (
    "asks_why",
    "declines",
    "defers",
    "frustrated",
    "other_matter",
    "wants_person",
    "withdraws",
)
_WAYS = {
    "yes meets": "yes",
    "no meets": "no",
    "either": "either",
    "if any": "tell",
    "none will do": "none",
}


class Row(NamedTuple):
    given: Pair | Mention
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
    for way, (wording, _) in _lines("questions.txt"):
        yield Row(
            Pair(wording, ""), "condition" if way in ("yes", "no", "bar") else "detail", wording
        )
    for topic in (each for each in _topics() if each.kind in _KINDS):
        kind = "detail" if topic.kind == "detail" else "condition"
        yield from (Row(Pair(each, ""), kind, topic.trade) for each in topic.wordings)


def ways() -> Iterator[Row]:
    """How a reply to a question settles its criterion."""
    for way, (wording, question) in _lines("questions.txt"):
        yield Row(Pair(wording, "", question), way, wording)
    for topic in _topics():
        for key, way in (_WAYS | {"asks": "tell" if topic.kind == "detail" else "bar"}).items():
            for question in topic.under(key)[:2]:
                yield from (Row(Pair(e, "", question), way, topic.trade) for e in topic.wordings)


def stances() -> Iterator[Row]:
    """Which side a reply takes on a yes/no question."""
    topics, messages = _topics(), _messages()
    questions: list[str] = []
    for key, texts in _lines("stances.txt"):
        if key == "asks":
            questions = texts
        for text in texts if key != "asks" else ():
            yield Row(Pair(text, "", _dice(text).choice(questions)), key, questions[0])
    for topic in topics:
        for key in ("yes meets", "no meets", "either"):
            for question in topic.under(key)[:1]:
                dice, replies = _dice(question), _sides(topic, key)
                for word in ("yes", "no"):
                    replies[word] += dice.sample(messages[word], 2)
                replies["unsure"] = [*topic.under("unsure"), dice.choice(messages["vague"])]
                replies["beside"] = [*topic.under("silent"), dice.choice(messages["digresses"])]
                replies["beside"] += [dice.choice(_beside(topic, topics, "meets", "reply"))]
                for side, texts in replies.items():
                    yield from (Row(Pair(each, "", question), side, topic.trade) for each in texts)


def _sides(topic: _Topic, key: str) -> dict[str, list[str]]:
    sides = {"yes": topic.under("agrees"), "no": topic.under("disagrees")}
    if key == "yes meets":
        sides["yes"] += topic.under("meets", "reply")
        sides["no"] += topic.under("opposite", "denial")
    elif key == "no meets":
        sides["yes"] += topic.under("opposite")
        sides["no"] += topic.under("meets")
    return sides


def alarms() -> Iterator[Row]:
    """Real alarms, what only sounds like one, and the trade's ordinary troubles."""
    topics, messages = _topics(), _messages()
    for topic in (each for each in topics if each.kind == "signal"):
        dice = _dice(topic.wordings[0], "alarm")
        ordinary = [
            e
            for each in _trade(topic, topics)
            if each.kind != "signal"
            for e in each.under("meets", "reply", "opens", *_ASIDES)
        ]
        calm = [
            *topic.under("silent", "opposite", "vague", "unsure"),
            *dice.sample(ordinary, min(6, len(ordinary))),
        ]
        calm += [dice.choice(messages[act]) for act in ("foreign", "chats")]
        # Another emergency is not this one.
        others = [
            e for t in topics if t.kind == "signal" and t is not topic for e in t.under("meets")
        ]
        for text in dice.sample(others, 3):
            yield Row(Pair(text, statement(topic.wordings[0])), "calm", topic.trade, True)
        for label, texts in (("raised", topic.under("meets")), ("calm", calm)):
            for text in texts:
                wordings = (
                    topic.wordings if label == "raised" else [_dice(text).choice(topic.wordings)]
                )
                yield from (Row(Pair(text, statement(e)), label, topic.trade) for e in wordings)


def entries() -> Iterator[Row]:
    """Each question of a trade against each entry of its FAQ."""
    topics = [each for each in _topics() if each.kind == "faq"]
    for topic in topics:
        question, answer = topic.wordings
        yield from (
            Row(Pair(e, answer, question), "answers", topic.trade) for e in topic.under("picks")
        )
        others = [*_beside(topic, topics, "picks", "asks_other"), *topic.under("asks_other")]
        yield from (Row(Pair(each, answer, question), "other", topic.trade) for each in others)


def acts() -> Iterator[Row]:
    """What some words do, as a reply to a question. The hypothesis is the question's criterion."""
    every = _topics()
    topics = [topic for topic in every if topic.questions]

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

    for topic in every:
        yield from (
            Row(Pair(e, NO_CRITERION, NO_QUESTION), "answers", topic.trade)
            for e in topic.under("opens")
        )
    for topic in topics:
        dice, trade = _dice(topic.wordings[0]), topic.trade
        for text in _beside(topic, every, "picks", "asks_other"):
            if max(_trade(topic, topics), key=lambda e: _digest(text, e.wordings[0])) is topic:
                yield Row(reply(text, topic), "asks_other", trade)
        for key, act in (_ACTS | {each: each for each in _ASIDES}).items():
            for text in topic.under(key):
                words = _carelessly(text) if _dice(text).random() < 0.3 else text
                yield Row(reply(words, topic), act, trade)
        for word in ("yes", "no") if topic.under(*_CLOSED) else ():
            text = _dice(word, *topic.wordings).choice(messages[word][:6])
            yield Row(reply(text, topic), word, trade)
        beside = _beside(topic, topics, "meets") or _beside(topic, topics, "reply")
        astray = [*topic.under("silent")[:1], dice.choice(beside)]
        if topic.under("reply") and all(map(_has_digit, topic.under("reply"))):
            wordy = [e for e in _beside(topic, topics, "reply") if not _has_digit(e)]
            astray += dice.sample(wordy, min(2, len(wordy)))
        yield from (Row(reply(text, topic), "tells", trade) for text in astray)
        for text in _beside(topic, topics, "lacks")[:1] if dice.random() < 0.4 else ():
            yield Row(reply(text, topic), "unknown", trade)
        # An answer is still an answer when something else is told in the same breath.
        for text in topic.under("meets")[:1]:
            yield Row(reply(_joined(text, dice.choice(beside), dice), topic), "answers", trade)


def supports() -> Iterator[Row]:
    """What some words show about a criterion, alone or as a reply to its question."""
    topics, messages = [e for e in _topics() if e.kind in _KINDS], _messages()
    idle = [text for act in ("chats", "digresses", "vague", "asks_other") for text in messages[act]]
    for topic in topics:
        beside = _beside(topic, topics, "meets", "opposite", "lacks") or idle
        for wording in topic.wordings:
            claim, dice, trade = statement(wording), _dice(wording), topic.trade
            for key, label in _SUPPORT.items():
                for text in topic.under(key):
                    words = _carelessly(text) if _dice(text, wording).random() < 0.2 else text
                    yield Row(Pair(words, claim), label, trade)
            for text in dice.sample(beside, min(3, len(beside))):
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
        # Nor do excuses and requests, though they are full of the trade's words.
        dice, asides = _dice(topic.wordings[0], "aside"), _beside(topic, topics, *_ASIDES, "agrees")
        astray = [*dice.sample(asides, min(2, len(asides))), dice.choice(messages["foreign"])]
        astray += dice.sample(terse, min(4, len(terse))) if asides else []
        for text in astray:
            yield Row(Pair(text, statement(dice.choice(topic.wordings))), "silent", topic.trade)
        # A bare "I don't know" is about whatever was asked, and so about no criterion by itself.
        bare = _dice(*topic.wordings).choice(messages["unknown"][:12] + messages["declines"][:6])
        yield Row(Pair(bare, statement(topic.wordings[0])), "silent", topic.trade)
        if topic.kind == "condition":
            yield from _replies(topic, messages, beside)
    yield from _texts()


def values(models: Models) -> Iterator[Row]:
    """Whatever is proposed for a criterion, by whether it is the value that was marked."""
    for trade, criterion, text, marks, is_a_reply in _marked():
        found = mentions(models, criterion, text, is_a_reply=is_a_reply)
        start, end, _ = marks or (0, 0, "")
        for mention in found:
            first, last = mention.candidate[:2]
            if mention.type == "text":
                is_it = mention.words.strip(".") == text[start:end].strip(".")
            else:
                is_it = first < end and start < last
            yield Row(mention, "value" if is_it else "other", trade)


def tenses(models: Models) -> Iterator[Row]:
    for trade, criterion, text, marks, is_a_reply in _marked():
        if marks and marks[2]:
            for mention in mentions(models, criterion, text, is_a_reply=is_a_reply):
                if mention.candidate.start < marks[1] and marks[0] < mention.candidate.end:
                    yield Row(mention, "past" if marks[2] == "<" else "coming", trade)


def _marked() -> Iterator[tuple[str, Criterion, str, tuple[int, int, str] | None, bool]]:
    """Each text with each criterion of its trade, where its value is, and if it is a reply."""
    criteria: dict[str, Criterion] = {}
    trade = ""
    for key, (first, *more) in _lines("values.txt"):
        if key.startswith("#"):
            trade, criteria = key, {}
        elif "=" not in key:
            letter, type = key.split()
            spec = ValueSpec.model_validate({"type": type})
            criteria[letter] = Criterion(id=letter, text=first, question=more[0], value=spec)
        else:
            text, marks = _unmarked(first)
            for letter, criterion in criteria.items():
                yield trade, criterion, text, marks.get(letter), key == f"{letter}="


def _unmarked(marked: str) -> tuple[str, dict[str, tuple[int, int, str]]]:
    text, opened, marks = "", [], {}
    for letter, tense, closes, plain in re.findall(r"\[(\w)([<>]?) |(\])|(.)", marked):
        if letter:
            opened.append((letter, len(text), tense))
        elif closes:
            letter, start, tense = opened.pop()
            marks[letter] = (start, len(text), tense)
        text += plain
    return text, marks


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
    others = (each for each in _trade(topic, topics) if each is not topic)
    return [text for each in others for text in each.under(*keys)]


def _trade(topic: _Topic, topics: list[_Topic]) -> list[_Topic]:
    return [each for each in topics if each.trade == topic.trade]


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
    names = ("interviews.txt", "enquiries.txt", "signals.txt", "documents.txt")
    for key, texts in (line for name in names for line in _lines(name)):
        if key.startswith("#"):
            trade = key
        elif key == "opens":
            topics.append(_Topic(trade, key, [], defaultdict(list, opens=texts)))
        elif key in (*_KINDS, "faq"):
            topics.append(_Topic(trade, key, texts))
        else:
            topics[-1].lines[key] += texts
    return topics


def _lines(name: str) -> Iterator[tuple[str, list[str]]]:
    text = (files("onrecord.assessors.local") / "examples" / name).read_text(encoding="utf-8")
    for line in filter(None, text.splitlines()):
        key, _, texts = line.partition(": ")
        yield key, texts.split(" | ")
