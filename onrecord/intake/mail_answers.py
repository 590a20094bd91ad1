"""Finds which words of a reply answer which of our questions.

People write above our mail, below it, between its quoted lines, inside them, or beside a number.
We know what we sent, so whatever stands between two of our own passages is theirs.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from onrecord.intake.extraction import clean
from onrecord.intake.replies import Envelope, split_reply

ANYTHING = "\0"
"""Stands, in one of our passages, for words that differ from one mail to the next."""

# Quoting wraps lines anew and marks them, and a mail that was HTML gets stars for its bold.
_BETWEEN = r"[\s>*]*+"
_LINE_START = r"^[>*\t \xa0]*+(?:\d[.)][\s>*]*+)?"
_PUNCTUATION = "'‘’\"“”„«»-–—…"
_MARKS = re.compile(r"(?m)^[ \t]*+(?:>(?!=?[$€£]?\d)[ \t]*+|>[ \t]++)+")
_NUMBERED = re.compile(r"(?im)^[ \t]*+(?:[QA#(] ?)?(\d{1,2})(?:[.):]|[ \t]++[-–])(?:[ \t]++|$)")
_CUT_SHORT = re.compile(r"(?i)\[?(?:quoted text hidden|snip|message clipped|\.\.\.|…)\]?")
_LEAST_WORDS = 4


class Asked(NamedTuple):
    id: str
    text: str
    notes: tuple[str, ...] = ()
    """The lines that we put under it."""
    answers: tuple[str, ...] = ()
    """What they have replied to it before. A reply to their own mail quotes those words again."""


class Sent(NamedTuple):
    """What the case has sent to this person."""

    questions: Sequence[Asked] = ()
    numbered: Sequence[str] = ()
    """The ids of the questions in the mail that is being answered, in its order."""
    passages: Sequence[str] = ()
    endings: Sequence[str] = ()
    """The passages that can come straight after a mail's last question."""


class Answers(NamedTuple):
    general: str
    """What they wrote beside no one question."""
    by_question: dict[str, str]


class _Found(NamedTuple):
    question: Asked
    start: int
    end: int
    stop: int
    """Where the words that follow the question end."""


def find_answers(body: str, envelope: Envelope, sent: Sent) -> Answers:
    own = split_reply(body, envelope).text
    # They may have copied the questions into their own text, or quoted in a way that has no mark.
    if found := list(_questions_in(own, sent)):
        answers, own = _answers(own, found, sent), own[: found[0].start] + own[found[-1].stop :]
    elif answers := _answers(body, found := list(_questions_in(body, sent)), sent):
        for each in reversed(found):
            body = f"{body[: each.end]}\n{body[each.stop :]}"
        own = split_reply(body, envelope).text
    own = _tidy(_without_ours(own, sent))
    return Answers(own, answers) if answers else _by_number(own, sent.numbered)


def _questions_in(text: str, sent: Sent) -> Iterator[_Found]:
    """Those of the first of our mails that the text holds. Any below it are older history."""
    by_words = {each.text: each for each in sent.questions}
    matches = [
        (match.start(), match.end(), question)
        for question in by_words.values()
        if (match := _pattern(question.text, _LINE_START).search(text))
    ]
    matches.sort(key=lambda each: (each[0], -each[1]))
    end = min(
        (m.start() for each in sent.endings if (m := _pattern(each, _LINE_START).search(text))),
        default=len(text),
    )
    kept: list[tuple[int, int, Asked]] = []
    for each in matches:
        if each[0] < end and not (kept and each[0] < kept[-1][1]):
            kept.append(each)
    stops = [*(start for start, _, _ in kept[1:]), end]
    for (start, finish, question), stop in zip(kept, stops, strict=False):
        yield _Found(question, start, finish, max(finish, stop))


def _answers(text: str, found: Sequence[_Found], sent: Sent) -> dict[str, str]:
    asked = (" ".join([each.text, *each.notes]) for each in sent.questions)
    ours = _letters(" ".join([*asked, *sent.endings]))
    answers = {}
    for question, _, end, stop in found:
        words = text[end:stop].lstrip("*")
        for note in question.notes:
            words = _pattern(note).sub("", words, count=1)
        lines = _MARKS.sub("", _without_ours(words, sent)).split("\n")
        theirs = (line for line in map(str.strip, lines) if not _is_left_over(line, ours))
        answer = _tidy(split_reply("\n".join(theirs), Envelope(threaded=True)).text)
        is_quoted = all(x.lstrip().startswith(">") for x in words.split("\n")[1:] if x.strip())
        is_old = is_quoted and any(_letters(answer) in _letters(x) for x in question.answers)
        if answer and not is_old:
            answers[question.id] = answer
    return answers


def _is_left_over(line: str, ours: str) -> bool:
    """A program that shortens a quote leaves a piece of our words, or a mark of its own."""
    is_a_piece = len(line.split()) >= _LEAST_WORDS and _letters(line) in ours
    return is_a_piece or bool(_CUT_SHORT.fullmatch(line) or (line and not line.strip("*_ ")))


def _by_number(text: str, questions: Sequence[str]) -> Answers:
    """A list that goes on past our questions, or starts again, is one of their own."""
    marks = list(_NUMBERED.finditer(text))
    numbers = [int(each[1]) for each in marks]
    fits = numbers == sorted(set(numbers)) and all(0 < n <= len(questions) for n in numbers)
    if len(questions) < 2 or not marks or not fits:
        return Answers(text, {})
    stops = [*(each.start() for each in marks[1:]), len(text)]
    answers = {
        questions[number - 1]: text[mark.end() : stop].strip()
        for number, mark, stop in zip(numbers, marks, stops, strict=True)
    }
    return Answers(text[: marks[0].start()].strip(), {id: x for id, x in answers.items() if x})


def _without_ours(text: str, sent: Sent) -> str:
    """Short passages stay: "Thank you." is as likely to be theirs."""
    passages = {each for each in sent.passages if len(each.split()) >= _LEAST_WORDS}
    for passage in sorted({*passages, *sent.endings}, key=lambda each: (-len(each), each)):
        text = _pattern(passage).sub("", text)
    return text


@lru_cache(1024)
def _pattern(passage: str, start: str = "") -> re.Pattern[str]:
    """A passage that ends in a colon takes the link after it too."""
    parts = []
    for number, piece in enumerate(passage.split(ANYTHING)):
        characters = (x for x in clean(piece) if not x.isspace() and x not in ">*")
        loose = (r"\S{1,3}?" if x in _PUNCTUATION else re.escape(x) for x in characters)
        parts.append(_BETWEEN.join(loose) or ("" if number else "^"))
    link = r"(?:[\s>]*+<?https?://\S++)*+" if passage.endswith(":") else ""
    return re.compile(start + r"(?s:.{1,200}?)".join(parts) + link, re.MULTILINE)


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()


def _tidy(text: str) -> str:
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m)^[> \t]++$", "", text)).strip()
