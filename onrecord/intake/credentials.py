"""Finding credentials and card numbers in plain text.

Every pattern starts at a fixed word or a boundary and repeats a bounded number of times, or
consumes what it scans, so the time is linear in the text.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from onrecord.intake.extraction import CELL_SEPARATOR


class Secret(NamedTuple):
    start: int
    end: int
    kind: str


def find_secrets(text: str) -> Iterator[Secret]:
    """In no order, and possibly overlapping."""
    text = text if text.isascii() else text.translate(_PLAIN)
    yield from _cards(text)
    for kind, pattern in _SHAPES:
        for match in pattern.finditer(text):
            group = match.lastindex or 0
            if not _PLACEHOLDER.fullmatch(match[group]):
                yield Secret(*match.span(group), kind)
    yield from _labelled(text)
    if CELL_SEPARATOR in text:
        yield from _tabulated(text)


def kind_of_field(name: str, value: str) -> str | None:
    """What kind of secret a named field holds, judging by its name, if it holds one."""
    label = _FIELD.search(name[-40:])
    if not label or _PLACEHOLDER.fullmatch(value):
        return None
    kind = _kind(label)
    if name.lower().endswith("authorization") and not re.search(r"[^\W_]{12}|^[Bb]\w+ \S+$", value):
        return None  # To work in a country, or for a return.
    if kind == "security code":
        return kind if re.fullmatch(r"\d{3,4}", value) else None
    if kind == "password":
        return None if all(map(_is_ordinary, value.split())) else kind
    return kind if len(value) >= 8 and _is_wordless(value.split()[-1]) else None


def names_another_number(before: str, *, grouped: bool = False) -> bool:
    """Whether the text before a number says that it is not a card's. One in ten passes Luhn."""
    label = _OTHER_NUMBER.search(before)
    # "For my order 4111 1111 ..." is a card. Only a plainer label spares what is spaced like one.
    if not label or (grouped and label["vague"] and not label["named"]):
        return False
    clause = re.split(r"[.,;]\s|[\n。]", before[: label.start()])[-1]
    return not _CARD_WORD.search(clause)


_GAP = r"(?:[ \t\u00a0\u202f]{1,2}| ?[-\u2010-\u2015−ー] ?|[.\n])"
# Only Latin letters continue a word: other scripts set numbers into their text without spaces.
# A list's `1-` or `12.` may stand before a card, but not the rest of a longer number.
_CARD = re.compile(
    r"(?=[2-6])(?<![A-Za-z0-9+])"
    r"(?:(?<![0-9][-.])|(?<=(?<![\w.:-])[1-9][-.])|(?<=(?<![\w.:-])[1-9]\d[-.]))(?=("
    rf"\d{{13,19}}|\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}}|\d{{4}}(?:{_GAP}\d{{4}}){{2}}{_GAP}\d{{1,4}}"
    rf")(?![A-Za-z0-9])({_GAP}\d{{3}}(?!\w))?)"
)
_CARD_WORD = re.compile("(?i)card|karte|carte|tarjeta|cartão|карт|カード|카드|卡")
# Offsets stay the same. Pasted text is full of no-break spaces, and CJK keyboards type wide forms.
_PLAIN = {0xA0: " ", 0x3000: " "} | {wide: chr(wide - 0xFEE0) for wide in range(0xFF01, 0xFF5F)}
_PLAIN |= {zero + n: str(n) for zero in (0x660, 0x6F0, 0x966) for n in range(10)}
_ISSUERS = re.compile(
    r"4\d{12}(?:\d{3}){0,2}"  # Visa
    r"|(?:5[0-8]|2[2-7])\d{14}"  # Mastercard, Maestro, Mir
    r"|3[47]\d{13}"  # American Express
    r"|3(?:0[0-5]|[689]\d)\d{11}(?:\d\d)?"  # Diners Club
    r"|(?:35|6\d)\d{14}(?:\d{3})?"  # JCB, Discover, UnionPay, RuPay
)
_OTHER_NUMBER = re.compile(
    r"(?i)(?:(?<![a-z])(?:(?P<vague>order|invoice|ticket|transaction|trace|package|bestell|auftrags"
    r"|rechnungs|commande|pedido)|tracking|imei|serial|shipment|parcel|consignment|waybill|awb|fedex"
    r"|usps|dhl|dpd|sendungs|paket|suivi|colis|seguimiento|rastreio|spedizione|zending|przesyłki)"
    r"|трек|отправления|追跡|伝票|注文|订单|运单|快递单|송장)"
    r"(?P<named>[ _-]?(?:id|number|code|ref(?:erence)?|no\.?|nr\.?|nummer|номер|番号|号|번호|#))?"
    r"(?: \([\w ]{1,15}\))?(?: is| was|は)?[ \t:=#\"|*]{0,6}"
    r"(?:(?<=:)\n)?(?:9\d{3}(?: \d{4}){0,3} )?\Z"
)
_CODE_AFTER_CARD = re.compile(
    r"(?i)[\s,;|/]{1,4}(?:(?:exp[a-z.]{0,8}[ :]{0,3})?\d\d? ?[/|-] ?\d{2,4}[\s,;|/]{1,4}"
    r"(\d{3,4})(?![\w/-]|[.,:]\d)|(\d{3})(?=[ \t]{0,4}(?:\n|$)))"
)
_CODE_NEAR_CARD = re.compile(
    r"(?i)\b(?:(?:security|verification|card) code|csc|cid|on the back)\b[a-z :=#]{0,8}(\d{3,4})\b"
)


def _cards(text: str) -> Iterator[Secret]:
    done = 0
    for match in _CARD.finditer(text):
        start = match.start()
        ends = (end for end in (match.end(1), match.end(2)) if end > 0)
        end = next((end for end in ends if _is_card(text[start:end])), None)
        # The end of one card and the number of the next line can pass for another.
        if end is None or (start < done and "\n" in text[start:end]):
            continue
        done, before = end, text[max(0, start - 200) : start]
        fraction = match[1].isdigit() and re.search(r"\d\.\Z", before)
        if fraction and not _CARD_WORD.search(before):
            continue
        if names_another_number(before[-60:], grouped=not match[1].isdigit()):
            continue
        yield Secret(start, end, "card number")
        if code := _CODE_AFTER_CARD.match(text, end):
            yield Secret(*code.span(code.lastindex or 0), "security code")
        for code in _CODE_NEAR_CARD.finditer(text, max(0, start - 120), end + 120):
            yield Secret(*code.span(1), "security code")


def _is_card(written: str) -> bool:
    digits = re.sub(r"\D", "", written)
    if not _ISSUERS.fullmatch(digits):
        return False
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (doubled + sum(map(int, digits[::-2]))) % 10 == 0


_KEY_SHAPES = (
    r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])",  # AWS
    r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{16,}|sk-[A-Za-z0-9]{20,}",  # Anthropic, OpenAI
    r"[sr]k_(?:live|test)_\w{10,}|whsec_[\w+/=]{16,}",  # Stripe, Standard Webhooks
    r"gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}",
    r"xox[abeprs]-[\w-]{10,}|xapp-\d-[\w-]{10,}",  # Slack
    r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}",  # Google
    r"SG\.[\w-]{16,64}\.[\w-]{16,}|SK[0-9a-f]{32}\b",  # SendGrid, Twilio
    r"(?:hf|npm|gsk|shpat|shpss|dop_v1|lin_api)_[A-Za-z0-9]{30,}",
    r"pypi-AgE[\w-]{30,}|hvs\.[\w-]{24,}|dckr_pat_[\w-]{20,}|ATATT3[\w=-]{30,}",
)
# Where a pattern has a group, the group is the secret and the rest is its context.
_SHAPES = tuple(
    (kind, re.compile(pattern))
    for kind, pattern in (
        (
            "private key",
            r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
            r"(?:(?:[^-]|-(?!----)){0,16000}+-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
            r"|(?:(?:[\s>]|\\[rn]){1,8}[A-Za-z0-9+/=]{16,})+)",
        ),
        ("API key", rf"(?<![A-Za-z0-9-])(?:{'|'.join(_KEY_SHAPES)})"),
        ("token", r"eyJ(?<![\w-]eyJ)[\w-]{8,}+\.[\w-]{2,}+\.[\w.-]*[\w-]"),
        ("token", r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})"),
        ("token", r"[?&](?:sig|signature|X-Amz-Signature|key)=([\w%+/=.-]{20,})"),
        (
            "token",
            r"(?i)authorization[\\\"']{0,2} ?[:=] ?[\\\"']{0,2}"
            r"(?:(?:basic|bearer|token|apikey|negotiate|ntlm) {1,4}([\w+/=.~:|-]{4,})"
            r"|(?:digest|oauth|aws4-hmac-sha256) (\w{1,30}=[^\n]{8,}))",
        ),
        ("token", r"[Bb]earer (?=[\w+/=.~-]{0,60}\d)([\w+/=.~-]{15,}[\w=])"),
        ("token", r"(?:Cookie|cookie): ?(?=[\w.-]{1,60}=[^\s;]{8})([^\n\"']+)"),
        ("password", r"://[^\s:/@]{0,128}:(?!\d{1,5}[/?#])([^\s/\"]{1,256})@(?=[\w\[])"),
        ("password", r"curl [^\n]{0,200}?(?:-u|--user) [\"']?[^\s:]{1,64}:([^\s\"']{1,256})"),
        (
            "security code",
            r"(?i)(?<![a-z])(?:cv[vc]2?|ccv)(?![a-z])[a-z :=#\"'|は]{0,12}(\d{3,4})(?![a-z\d])",
        ),
    )
)

_LABELS = (
    r"(?:(?P<password>pass(?:word|wd|phrase|code|wort)|(?<![a-z])(?:pwd|pw)|(?<=_)pass"
    r"|contraseña|mot de passe)"
    r"|(?P<key>(?:api|access|secret|private|account|signing|encryption|master)[ _-]?key)"
    r"|(?P<token>token|secret|authorization))"
)
_FIELD = re.compile(rf"(?i)(?:{_LABELS}|(?P<code>cv[vc]2?|security[ _-]?code))$")
_LABELLED = re.compile(
    rf"(?i)(?=[pcmasetk]){_LABELS}"
    r"(?:[\\\"'*]{0,2}[ \t]{0,8}(?P<sign>=>|:=|[:=>])\*{0,2}(?:[ \t]{0,40}|[ \t]?\n[ \t]{0,8})"
    r"|(?: (?:for|on|of|to)(?: [^\s:]{1,60}){1,3}?)?(?:(?: (?:is|was)(?: now| still)?| to):?|:) +"
    r"|(?P<bare> ))"
    r"(?=\\?\"(?P<double>(?:[^\"\\\n]|\\[^\"\n]){1,256})\\?\"|['`‘“](?P<single>[^'`’”\n]{1,256})['`’”]"
    r"|(?P<word>(?:(?!</)[^\s\"]){1,1024}))"
)
_PLACEHOLDER = re.compile(
    r"(?i)\s*|\[redacted.*|[*•x.#_-]+|<[^>]*>?|\$\{.*|\{\{.*|\$(?-i:[A-Z_]+)|null|none|true|false"
)
_NEXT_SETTING = re.compile(r"[&;,]\w[\w ]{0,28}=(?!=)")
_CLAUSE_END = re.compile(r"[ \t]{0,8}(?:$|[\n.,;!?)]|(?:and|but|so|if|please|thanks)\b)")
_PHRASE = re.compile(r"(?:[^\W\d_]{1,20} ){1,5}[^\W\d_]{1,20}(?=[ \t]{0,8}(?:$|\n))")
_ENDINGS = ("ed", "ing", "ly", "ble", "ary", "ous", "ive", "ful", "less", "ent", "ical")
_ORDINARY = frozenset(
    """
    a about after again all also always an and any are at bad be because blank broken but by
    can can't cannot case case-sensitive change complex correct could default did different do
    does doesn't due easy empty enter error fine for forgot forgotten from get gone good hard
    has have help hidden how i i'm in incorrect insecure invalid is it it's just log login long
    lost mandatory me mine must my n/a need never new no not now of ok okay old on one only
    optional or our out please policy private ready reset right safe same secret secure see
    sensitive sent set short should shown sign simple so something still stolen strong that the
    their there this to too unavailable unique unknown unsafe up use useless valid very via
    visible was we weak what when which why will with won't work works wrong yes you your
    """.split()  # noqa: SIM905
)


def _labelled(text: str) -> Iterator[Secret]:
    for match in _LABELLED.finditer(text):
        group = match.lastgroup or "word"
        start, value = match.start(group), match[group]
        if group == "word":
            # In a query or connection string, the next setting follows without a space.
            following = _NEXT_SETTING.search(text, start, match.end(group) + 30)
            value = value[: following.start() - start if following else None].rstrip(".,;)}")
        if "[redacted: " in text[max(0, match.start() - 11) : start]:
            continue
        if not _PLACEHOLDER.fullmatch(value) and (length := _secret_length(match, value)):
            yield Secret(start, start + length, _kind(match))


def _tabulated(text: str) -> Iterator[Secret]:
    """Cells under a heading such as `password`, or after such a label at the start of a row."""
    headings: dict[int, str] = {}
    for line in re.finditer(r"(?m)^.*", text):
        cells, start = line[0].split(CELL_SEPARATOR), line.start()
        if len(cells) == 1:
            headings = {}
            continue
        labels = {n: x for n, x in enumerate(cells) if len(x) < 30 and _FIELD.search(x)}
        for column, cell in enumerate(cells):
            beside = labels.get(0, "") if column == 1 and _is_wordless(cell) else ""
            name = beside or headings.get(column)
            if name and " " not in cell and (kind := kind_of_field(name, cell)):
                yield Secret(start, start + len(cell), kind)
            start += len(cell) + len(CELL_SEPARATOR)
        # A label in the first of two columns names its row.
        headings = headings or {n: x for n, x in labels.items() if n or len(cells) > 2}


def _secret_length(match: re.Match[str], value: str) -> int:
    """How much of what follows a label is the secret. Nothing is, when it reads as prose."""
    quoted, start = match["word"] is None, match.end()
    if value.startswith(("http://", "https://")) or (match[0] == "PWD=" and value.startswith("/")):
        return 0
    mixed = bool(re.search(r"\d", value) and re.search(r"[^\W\d]", value))
    if not match["password"]:
        if (
            match["token"]
            and _is_prose_label(match)
            and not (mixed and re.search(r"[^\W_]{12}", value))
        ):
            return 0
        vague = not match["sign"] and not (mixed and len(value) >= 16)
        return 0 if vague or len(value) < 8 or " " in value else len(value) * _is_wordless(value)
    if match["bare"]:
        flag = match.string.endswith("--", 0, match.start()) and not value.startswith("-")
        return len(value) * (not _is_ordinary(value) and (flag or (mixed and len(value) >= 6)))
    if quoted or match["sign"] in ("=", ":=", "=>"):
        return len(value)
    if _is_wordless(value):
        return len(value) * (len(value) >= 4)
    if match["sign"] and (phrase := _PHRASE.match(match.string, start)):
        words = phrase[0].split()
        if sum(map(_is_ordinary, words)) * 3 < len(words):
            return len(phrase[0])
    ends_clause = _CLAUSE_END.match(match.string, start + len(value))
    wrapped = "\n" in match[0] or match[0].rstrip().endswith(" to")
    return len(value) * bool(ends_clause and not wrapped and not _is_ordinary(value))


def _is_prose_label(match: re.Match[str]) -> bool:
    """As in `Work authorization: H-1B` and `Top Secret: 2019-2024`, unlike `client secret: x`."""
    word, before = match["token"].lower(), match.string[max(0, match.start() - 12) : match.start()]
    described = re.search(r"(?i)(?:top|trade|state|level)[ -]\Z", before)
    return word == "authorization" or (word == "secret" and bool(described))


def _kind(label: re.Match[str]) -> str:
    kinds = {"password": "password", "key": "API key", "token": "token"}
    return next((kind for group, kind in kinds.items() if label[group]), "security code")


def _is_wordless(value: str) -> bool:
    """Whether a value has digits, symbols or inner capitals, which words of prose do not."""
    word = value.rstrip("!?:")
    if re.fullmatch(r"\d{1,2}[+-]?\d{0,2}|\d{4}-\d\d-\d\d|\d\d?-[a-z]+", word):
        return False
    letters = re.fullmatch(r"\(?[^\W\d_]+(?:['’/-][^\W\d_]+)*", word)
    return not letters or len(word) > 24 or bool(re.search("[a-z][A-Z]", word))


def _is_ordinary(word: str) -> bool:
    word = word.lower().replace("’", "'").strip(".,!?:()")
    return word in _ORDINARY or (word.isalpha() and word.endswith(_ENDINGS))
