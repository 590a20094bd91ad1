"""Telling what someone wrote in an email from the history and signature around it.

History is known mostly by its shape and by whom it quotes, which hold in any language. Words only
add to that. Nothing is cut from a forward or from a mail that starts a thread.
"""

import re
from collections.abc import Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

_TAG = r"(?i)(?:\[[^\]]{0,40}\]\s*){0,3}"
_PREFIXES = re.compile(_TAG + r"(?:[^\W\d]{1,12}(?:\[\d+\])? ?[:：]\s*){0,9}")
_REPLY = re.compile(
    _TAG + r"(?:re|r|aw|sv|antw|odp|res|rif|ynt|vá|atb|απ|σχετ|отв|ответ|відп|השב|رد|回复|回覆|答复"
    r"|返信|회신|답장)(?:\[\d+\])? ?[:：]"
)
_FORWARD = re.compile(
    _TAG + r"(?:fwd?|wg|tr|rv|enc|doorst|i|pd|vb|vl|fs|[iİ]lt|továbbítás|πρθ|пересл|הועבר|转发|轉寄"
    r"|転送|전달) ?[:：]"
)
_FORWARDED = re.compile(
    r"(?i)forward|weitergeleit|transféré|réexpédié|reenviad|inoltrat|encaminhad|doorgestuurd"
    r"|vidarebefordr|videresend|välitet|przekaz|p[řr]eposlan|továbbít|[iİ]letilen|redirec|προωθ"
    r"|перес[ыл]|переадрес|הועבר|توجيه|転送|转发|轉寄|전달"
)
_WROTE = re.compile(
    r"(?i)\b(?:wrote|writes|schrieb|écrit|escribió|scritto|schreef|escreveu|skrev|kirjoitti|napisa"
    r"|pisze|napsal|napísal|írta|scris|yazdı|έγραψε|пиш[еі]|написа|כתב|كتب|menulis|viết)|写道|寫道|작성"
)
_FROM = re.compile(
    r"(?i)\W*(?:from|von|de|da|van|från|fra|od|lähettäjä|feladó|de la|kimden|gönderen|dari|từ|από"
    r"|от|от кого|від|מאת|من|จาก|发件人|寄件者|差出人|送信者|보낸 ?사람)\W{0,2}[:：]"
)
_HEADER = re.compile(r"[> *]*[^\W\d][^:：@/]{0,24}[:：][* |]*(.*)")
_RULE = re.compile(r"[-_=—]{5,}|[-_=—]{2,} ?[^\W\d][^-_=]{3,40}[-_=—]{2,}")
_ORIGINAL = re.compile(r"(?i)-{2,} ?original message ?-{2,}|.{0,30}reply above this line.{0,20}")
# Some phones write the whole history, with its rule and headers, on one line of plain text.
_RUN_TOGETHER = re.compile(r"(?<!-)-{4,}+ [^-\n]{3,40} -{4,}+(?=[^\W\d]{1,12} ?[:：])")
_MORE_THAN = re.compile(r">=?[$€£]?\d++(?![.)] )[^?]*$")
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w.-]*\w")
_TIME, _DATE = re.compile(r"\d[:：.h]\d\d(?!\d)"), re.compile(r"\d{4}|\d[-/.]\d\d?[-/.]\d|\d:\d\d")
_ANSWERS = "(?i:answer|repl[yi]|r[eéi]sp[ou][nes]|comment|antwo|répons|odpowied|svar|ответ)"
_POINTS_BELOW = re.compile(
    r"(?is)\b(?:in-?line|see below|siehe unten|in (?:red|blue|green|bold|caps|rot)|en ro(?:uge|jo))"
    rf"\b|{_ANSWERS}.{{0,40}}(?:below|unten|dessous|abajo|sotto|abaixo|onder|poniżej|ned[ae]n|ниже)"
)
_TAGLINE = re.compile(
    r"(?i)sent from (?:my (?:i\w+|android|samsung|galaxy|phone|mobile)|outlook|mail for|yahoo)"
    r"[a-z ]{0,20}\.?|get outlook for \w+(?: ?<\S+>)?|von meinem \w+ gesendet|envoyé de mon \w+"
)
# A name, a title, an address on the web or a phone number: nothing that a case could be about.
_CARD_LINE = re.compile(
    r"(?!.*(?:\b[a-z]+ [a-z]+\b|: |^[a-z]+ ))(?:[!-/:-~À-ɏ]+ ?){0,6}+"
    r"|(?i:[tmp]\w{0,8}[.:] ?)?[+(0][\d ()./-]{7,20}"
)


class Envelope(NamedTuple):
    subject: str = ""
    recipients: str = ""
    """The `To` and `Cc` headers. A reply quotes one of them."""
    threaded: bool = False
    """It has `In-Reply-To` or `References`, as forwards do too."""

    @property
    def forwards(self) -> bool:
        return bool(_FORWARD.match(self.subject))

    @property
    def replies(self) -> bool:
        return not self.forwards and (self.threaded or bool(_REPLY.match(self.subject)))

    def names_recipient(self, line: str) -> bool:
        return any(address in line.lower() for address in _ADDRESS.findall(self.recipients.lower()))

    def names_stranger(self, line: str) -> bool:
        named, known = (
            {tuple(address.lower().partition("@")[2].split(".")[-2:]) for address in found}
            for found in (_ADDRESS.findall(line), _ADDRESS.findall(self.recipients))
        )
        return bool(named and known and not named & known)


class Reply(NamedTuple):
    text: str
    """What the sender wrote or forwarded."""
    history: str = ""
    signature: str = ""
    doubtful: bool = False
    """The history may hold answers that cannot be told from the words around them."""


def split_reply(body: str, envelope: Envelope, coloured: Sequence[str] = ()) -> Reply:
    """`coloured` are the passages that an HTML mail shows in colour, in order."""
    lines = [line.rstrip() for line in _RUN_TOGETHER.sub("\n\\g<0>\n", body).split("\n")]
    own, quoted, unmarked = (lines, [], []) if envelope.forwards else _split(lines, envelope)
    own = "\n".join(own).strip("\n").split("\n")
    end = _signature_start(own)
    text, history = "\n".join(own[:end]).strip(), "\n".join([*quoted, *unmarked]).strip()
    pointed = bool(_POINTS_BELOW.search(text[:600]) or (unmarked and not text))
    answers = _coloured_answers(history, coloured, pointed)
    # Answers that stand between `>` lines are in `own` already.
    interleaved = sum(1 for _ in groupby(x.startswith(">") for x in lines if x)) > 3
    return Reply(
        text=re.sub(r"\n{3,}", "\n\n", "\n".join([text, "", *answers])).strip("\n"),
        history=history,
        signature="\n".join(own[end:]).strip(),
        doubtful=bool(history) and pointed and not answers and not interleaved,
    )


def _split(lines: list[str], envelope: Envelope) -> tuple[list[str], list[str], list[str]]:
    """The sender's lines, those marked with `>`, and the unmarked history at the end."""
    own: list[str] = []
    quoted: list[str] = []
    replying, index = envelope.replies, 0
    bare = [_DIRECTION_MARKS.sub("", line).strip()[:400] for line in lines]
    while index < len(lines):
        line, start = bare[index], index
        ahead = bare[index : index + 24] if line else [""]
        introduced = _attribution_length(ahead, envelope)
        replying = replying or bool(introduced and envelope.names_recipient(" ".join(ahead[:2])))
        if _starts_forward(ahead):
            return own + lines[index:], quoted, []
        if replying and (introduced or (line.startswith(">") and not _MORE_THAN.match(line))):
            index += introduced
            while index < len(lines) and bare[index][:1] in ("", ">"):
                index += 1
            passage = lines[start:index]
            if introduced and not any(x.startswith(">") for x in bare[start:index]):
                return own, quoted, lines[start:]
            pasted = not introduced and index < len(lines) and _is_pasted(own, passage)
            (own if pasted else quoted).extend(passage)
        elif line and _starts_history(ahead, envelope):
            return own, quoted, lines[index:]
        else:
            own.append(lines[index])
            index += 1
    return own, quoted, []


def _is_pasted(own: list[str], passage: list[str]) -> bool:
    """As `> npm install` is, after a line such as "I ran this:", and unlike a question."""
    lead = next(filter(None, reversed(own[-3:])), "")
    return lead.endswith(":") and not re.search(_ANSWERS, lead) and "?" not in "".join(passage)


def _starts_forward(lines: list[str]) -> bool:
    first = lines[0].lstrip("> ")
    announced = first.endswith((":", "：", "--")) and len(first) < 80 and _FORWARDED.search(first)
    return bool(announced) and len(_headers(lines[1:])) >= 2


def _attribution_length(lines: list[str], envelope: Envelope) -> int:
    """How many lines an "On Monday, Ada wrote:" takes, if these lines start with one."""
    first, second, *_ = *lines, ""
    if not first or first.startswith(">"):
        return 0
    # Only the long form wraps. Otherwise the first line is the sender's own.
    continued = second[:1].islower() or second.startswith("<") or "@" in first + second[:40]
    wraps = _is_timed(first) and continued and not _DATE.search(second) and second[:1] != ">"
    for length in (1, 2) if wraps else (1,):
        text = " ".join(lines[:length])
        marked = next(filter(None, lines[length:]), "").startswith(">")
        wrote, timed, ours = _WROTE.search(text), _is_timed(text), envelope.names_recipient(text)
        closed = re.search(r"(?:\D[:：]|>|--)$", text) or (
            wrote and timed and (marked or text[-1] == ":")
        )
        if closed and marked and (wrote or timed or ours):
            return length
        unmarked = timed and "@" in text and not envelope.names_stranger(text) and (wrote or ours)
        if closed and unmarked and not (wraps and length == 1 and text.endswith(">")):
            return length
    return 0


def _is_timed(line: str) -> bool:
    return bool(_TIME.search(line) and _DATE.search(line))


def _headers(lines: list[str]) -> list[re.Match[str]]:
    """The `Label: value` lines at the start, past empty lines and wrapped lists of addresses."""
    kept = (x for x in lines if x.strip("> ") and (_HEADER.match(x) or "@" not in x))
    return list(filter(None, takewhile(bool, map(_HEADER.match, kept))))


def _starts_history(lines: list[str], envelope: Envelope) -> bool:
    """Outlook and others put the history below a block of headers, with no mark on its lines."""
    ruled = bool(_RULE.fullmatch(lines[0]))
    headers = _headers(lines[ruled:]) if ruled or _HEADER.match(lines[0]) else []
    if len(headers) < 3 or not any(_DATE.search(header[1]) for header in headers):
        first = headers[0][0][:100] if ruled and headers else ""
        ours = _FROM.match(first) and envelope.names_recipient(first)
        return envelope.replies and bool(ours or _ORIGINAL.fullmatch(lines[0]))
    sender, topic = headers[0][0], _PREFIXES.sub("", envelope.subject, 1)
    # The sender's own `Order: A-12` may stand right above the block, and is no part of it.
    if not _FROM.match(sender) and any(_FROM.match(x[0]) for x in headers) and not ruled:
        return False
    if envelope.names_recipient(sender):
        return envelope.replies or topic != envelope.subject or ruled
    same = bool(topic) and any(_PREFIXES.sub("", header[1], 1) == topic for header in headers)
    if envelope.names_stranger(sender):
        return same and bool(_REPLY.match(envelope.subject) and _FROM.match(sender))
    timed = any(_TIME.search(header[1]) for header in headers)
    signs = (same, bool(_FROM.match(sender)), ruled, timed and len(headers) > 3 and "@" in sender)
    return envelope.replies and sum(signs) >= 2


def _coloured_answers(history: str, coloured: Sequence[str], pointed: bool) -> list[str]:
    """Those right after a question; or all, if one is and the sender points to them."""
    position, found, answering = 0, [], []
    for passage in coloured:
        if (at := history.find(passage, position)) >= 0:
            position = at + len(passage)
            found.append(passage)
            if history[max(0, at - 9) : at].rstrip("> \n").endswith(("?", "？", "؟")):
                answering.append(passage)
    # Where the questions are coloured too, colour does not say who wrote.
    if not answering or any(passage.endswith("?") for passage in found[:-1]):
        return []
    return found if pointed else answering


def _signature_start(lines: list[str]) -> int:
    """A closing and a name are never cut: people put their order number below them."""
    end = len(lines)
    while end and (not lines[end - 1] or _TAGLINE.fullmatch(lines[end - 1].strip())):
        end -= 1
    for index in range(end - 1, max(-1, end - 9), -1):
        if lines[index] == "--":
            return index
        if not _CARD_LINE.fullmatch(lines[index].strip()):
            break
    return end
