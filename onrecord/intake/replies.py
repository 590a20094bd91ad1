"""Telling what someone wrote in an email from the history and signature around it."""

import re
from typing import NamedTuple

_WROTE = re.compile(
    r"(?i)(?:on|am|le|el|il|op|em|den|på|w dniu)\b.{4,300}"
    r"\b(?:wrote|schrieb|a écrit|escribió|ha scritto|schreef|escreveu|skrev|napisał\S{0,3})\b"
    r".{0,150}:|.{1,200}(?:wrote|writes|пишет|написал\S{0,3}|写道|작성) ?[:：]"
    r"|.{0,100}\d{4}.{0,150}<\S+@\S+> ?[:：]"
)
_ORIGINAL = re.compile(
    r"(?i)-{2,} ?(?:original message|reply message|ursprüngliche nachricht|message d'origine"
    r"|mensaje original|messaggio originale) ?-{2,}|.{0,20}reply above this line.{0,20}"
)
_FORWARDED = re.compile(
    r"(?i)[-> ]*(?:forwarded message|begin forwarded message|weitergeleitete nachricht"
    r"|message transféré|mensaje reenviado|messaggio inoltrato)[-: ]*"
)
_FORWARD_SUBJECT = re.compile(r"(?i)\s*(?:\[[^\]]{0,40}\]\s*)?(?:fwd?|wg|tr|rv|enc|doorst) ?:")
_FROM = re.compile(r"(?i)\*?(?:from|von|de|da|van|från|fra|od) ?:")
_SENT = re.compile(
    r"(?i)\*?(?:sent|date|gesendet|datum|envoyé|enviado(?: el)?|inviato|verzonden|skickat) ?:"
)
_SUBJECT = re.compile(r"(?i)\*?(?:subject|betreff|objet|asunto|oggetto|onderwerp|assunto|ämne) ?:")
_TAGLINE = re.compile(
    r"(?i)sent from (?:my (?:i\w+|android|samsung|galaxy|phone|mobile)|outlook|mail for|yahoo)"
    r"[\w ]{0,25}\.?|get outlook for \w+.{0,60}|von meinem \w+ gesendet|envoyé de mon \w+"
)
_VALEDICTION = re.compile(
    r"(?i)(?:(?:best|kind|warm|with) )?(?:regards|wishes)[,.!]?|(?:many )?thanks?(?: you)?[,.!]?"
    r"|(?:best|cheers|(?:yours )?sincerely|cordialement|saludos|(?:mit \w+|viele) grü\w+)[,.!]?"
)
_NAME = re.compile(r"(?:[A-ZÀ-Þ][^\W\d]*[.'’-]? ?){1,4}+")


class Reply(NamedTuple):
    text: str
    history_lines: int
    signature_lines: int


def new_text(body: str, subject: str, *, is_reply: bool) -> Reply:
    """A forwarded message counts as new text: it is what the sender wants read."""
    lines = [line.rstrip() for line in body.split("\n")]
    own, forwarded = _split(lines, bool(_FORWARD_SUBJECT.match(subject)), is_reply)
    signed = "\n".join(own).strip("\n").split("\n")
    kept = signed[: _signature_start(signed)]
    return Reply(
        text=re.sub(r"\n{3,}", "\n\n", "\n".join([*kept, "", *forwarded])).strip("\n"),
        history_lines=_count(lines) - _count(own) - _count(forwarded),
        signature_lines=_count(signed) - _count(kept),
    )


def _count(lines: list[str]) -> int:
    return sum(map(bool, lines))


def _split(lines: list[str], forwarding: bool, quoting: bool) -> tuple[list[str], list[str]]:
    """The sender's own lines, and those of a message that they forward."""
    own: list[str] = []
    index = 0
    while index < len(lines):
        line = lines[index].strip()[:500]
        if _FORWARDED.fullmatch(line) and (forwarding or not (quoting and line.startswith(">"))):
            return own, lines[index:]
        introduced = _introduction_length(lines[index : index + 5])
        unmarked = _starts_history(lines[index : index + 8])
        if forwarding and (introduced or unmarked):
            return own, lines[index:]
        if unmarked and not introduced:
            while own and not own[-1].strip("_- "):
                own.pop()
            return own, []
        # Answers may stand between or below quoted lines. Outside a reply, `>` is a shell prompt.
        quoting = quoting or bool(introduced)
        if not introduced and not (quoting and line.startswith(">")):
            own.append(lines[index])
        index += introduced or 1
    return own, []


def _introduction_length(lines: list[str]) -> int:
    """How many lines an "On Monday, Ada wrote:" takes, if quoted lines follow it."""
    first = lines[0].strip()
    if not first or first.startswith(">"):
        return 0
    # Only the dated form is long enough to wrap; otherwise the first line is the sender's own.
    may_wrap = re.match(r"(?i)(?:on|am|le|el|il|op|em) .*(?:\d{4}|\d:\d\d)", first[:200])
    for length in (1, 2) if may_wrap else (1,):
        following = next(filter(None, lines[length:]), "")
        joined = " ".join(line.strip() for line in lines[:length])
        if following.lstrip().startswith(">") and len(joined) < 500 and _WROTE.fullmatch(joined):
            return 0 if length == 2 and re.match(r"(?:On|Am|Le|El) ", lines[1]) else length
    return 0


def _starts_history(lines: list[str]) -> bool:
    """Outlook and others put the history below a block of headers, with no mark on its lines."""
    first = lines[0].strip()[:500]
    if _ORIGINAL.fullmatch(first):
        return True
    if _FROM.match(first):
        return any(map(_SENT.match, lines)) and any(map(_SUBJECT.match, lines))
    return bool("@" in first and re.search(r"\d:\d\d", first) and _WROTE.fullmatch(first))


def _signature_start(lines: list[str]) -> int:
    end = len(lines)
    while end > 1 and (not lines[end - 1] or _TAGLINE.fullmatch(lines[end - 1].strip())):
        end -= 1
    for index in range(max(1, end - 15), end):
        below = [line.strip() for line in lines[index + 1 : end] if line]
        if any(re.match(r"(?i)p\.? ?s\b", line) for line in below):
            continue
        if lines[index] == "--" and not any(map(_is_sentence, below[:1])):
            return index
        closing = _VALEDICTION.fullmatch(lines[index].strip()) and 0 < len(below) <= 7
        if closing and _NAME.fullmatch(below[0]) and not any(map(_is_sentence, below)):
            return index
    return end


def _is_sentence(line: str) -> bool:
    words = line.split()
    return len(words) >= 4 and sum(word.isalpha() and word.islower() for word in words) >= 3
