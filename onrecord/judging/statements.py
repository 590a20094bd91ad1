"""From an owner's wishes and complaints to statements that are true of good work.

These are rules of thumb for English, for when no model can write. What they do not recognise is
kept in the owner's own words.
"""

import re
from collections.abc import Iterator

_SUBJECT = "The work"
_VERBS = frozenset(
    """
    acknowledge add address answer apologise apologize ask avoid be begin check cite close confirm
    contain cover describe end explain fit follow get give greet have ignore include invent keep
    link list make match mention name offer open promise propose provide quote read recommend refer
    reply resolve respect say set show sound start state stay stick suggest summarise summarize
    tell thank use warn write
    """.split()  # noqa: SIM905
)
_MINOR = frozenset(
    """
    a about all also always an and any are as at be by do does for free from has have in is it its
    more most much never no not of on or should so that the their them they this to too very was
    way what when with work fault without
    """.split()  # noqa: SIM905
)
_IRREGULAR = {"be": "is", "have": "has", "do": "does", "go": "goes"}

_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,3}[.)])\s+")
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+")
_MODAL = re.compile(
    r"(?P<subject>.*?)\s*\b(?:(?P<modal>should|must)(?P<not>n['’]t)?|(?:needs?|has|have|ought) to)"
    r" (?P<rest>.+)",
    re.IGNORECASE,
)
_PRAISE = re.compile(r"^(?:an? |the )?(?:good|great|ideal|perfect) ", re.IGNORECASE)
_ANYONE = re.compile(r"(?:(?:and|but|also|then),? )?(?:it|they|one|ones|this|we|you|)", re.I)
_JOINT = re.compile(r"(,? (?:and|but) |, )")
_OFTEN = r"(?:(?:also|always|often|sometimes|usually|still|just|keeps?|kept) )*"
_LACKS = re.compile(
    r"\b(?:never|(?:does|do|did|wo)(?: not|n['’]t)|(?:fails?|failed|forgets?|forgot) to) "
    r"(?:even |ever )?(?P<verb>[a-z]+)(?P<rest>.*)",
    re.IGNORECASE,
)
_EXCESS = re.compile(r"\btoo (?!many\b|much\b|often\b|few\b|little\b)(?P<what>.+)", re.IGNORECASE)
_TRAIT = re.compile(rf"\b(?:is|are|was|were) {_OFTEN}(?:very |so )?(?P<what>[\w-]+)$", re.I)
_WANT = re.compile(r"\b(?:is|are|was|were)(?: not| never|n['’]t) (?:very )?(?P<what>.+)", re.I)
_DEED = re.compile(rf"(?:it|they|(?:the|our) \w+) {_OFTEN}(?P<verb>[a-z]+)(?P<rest> .+)", re.I)


def sentences(text: str) -> list[str]:
    found: list[str] = []
    # A line that begins in lower case, after a long one with no stop, was only wrapped.
    for line in re.sub(r"(?<=[^\n]{60}[^\n.!?;:])\n(?=[a-z])", " ", text).splitlines():
        found += (each.strip(" .;!") for each in _SENTENCE_END.split(_BULLET.sub("", line)))
    return [" ".join(each.split()) for each in found if any(map(str.isalpha, each))]


def wished(text: str) -> list[str]:
    """One statement for each thing that the text asks of the work."""
    said = [each for each in sentences(text) if not each.endswith(":")]
    listed = {each for line in text.splitlines() if _BULLET.match(line) for each in sentences(line)}
    found = [s for each in said for s in [*_asked(each)] or [_stop(each)] * (each in listed)]
    return found or [_stop(each) for each in said]


def remedy(complaint: str) -> str:
    """What is true of work that gives no cause for the complaint."""
    if (lacks := _LACKS.search(complaint)) and not lacks["verb"].endswith("ed"):
        return _stop(f"{_SUBJECT} {_third(_base(lacks['verb']) or lacks['verb'])}{lacks['rest']}")
    if excess := _EXCESS.search(complaint):
        return _stop(f"{_SUBJECT} is not too {excess['what']}")
    if (want := _WANT.search(complaint)) and not want["what"].split()[0].endswith("ing"):
        return _stop(f"{_SUBJECT} is {want['what']}")
    if trait := _TRAIT.search(complaint):
        return _stop(f"{_SUBJECT} is not {trait['what']}")
    deed = _DEED.fullmatch(complaint)
    if deed and (verb := _base(deed["verb"])) not in (None, "be", "have"):
        return _stop(f"{_SUBJECT} does not {verb}{deed['rest']}")
    return f"{_SUBJECT} is free of this fault: {complaint}."


def affirmed(statement: str) -> str | None:
    """The opposite of a statement that rules something out, or `None` for any other."""
    opposite, found = re.subn(r"^((?:\w+ ){1,4}?(?:is|are|does|do)) not\b", r"\1", statement)
    return opposite if found else None


def keywords(statement: str) -> list[str]:
    return [word for word in re.findall(r"\w+", statement.lower()) if word not in _MINOR]


def overlap(one: str, other: str) -> float:
    """The share of the shorter one's keywords that the other has too."""
    ours, theirs = ({word[:5].rstrip("s") for word in keywords(each)} for each in (one, other))
    return len(ours & theirs) / max(1, min(len(ours), len(theirs)))


def _asked(sentence: str) -> Iterator[str]:
    if modal := _MODAL.fullmatch(sentence):
        subject, rest = modal["subject"], ("not " if modal["not"] else "") + modal["rest"]
    else:
        words = _PRAISE.sub("The ", sentence).split()
        at = next((n for n, word in enumerate(words[:4]) if _begins_a_deed(word, n)), None)
        subject, rest = " ".join(words[:at]), " ".join(words[at:])
        if at is None or not (_ANYONE.fullmatch(subject) or _PRAISE.match(sentence)):
            return
        if subject.lower() == "we":
            return  # The owner on what they do, such as "We answer tickets".
    subject = _PRAISE.sub("The ", subject)
    subject = _SUBJECT if _ANYONE.fullmatch(subject.removeprefix("The ")) else subject
    plural = bool(re.search(r"[^su']s$", subject))
    for deed in _deeds(rest):
        yield _stop(f"{subject} {_conjugated(deed, plural)}")


def _begins_a_deed(word: str, position: int) -> bool:
    word = word.lower()
    if word in ("never", "always", "don't", "don’t"):
        return True
    return word in _VERBS if position == 0 else word not in _VERBS and _base(word) is not None


def _deeds(text: str) -> list[str]:
    """Splits "be brief, cite a source and give the date and time" in three."""
    first, *rest = _JOINT.split(text)
    deeds = [first]
    for joint, part in zip(rest[::2], rest[1::2], strict=True):
        part = re.sub(r"^(?:(?:it|they) )?(?:should|must|also) ", "", part)
        word, *more = part.lower().split() or [""]
        if more and (_base(word) or word in ("never", "not", "always")):
            deeds.append(part)
        elif not more and re.fullmatch(r"(?i)(?:be|is|are) [\w-]+", deeds[-1]):
            deeds.append(f"be {part}")
        else:
            deeds[-1] += joint + part
    return deeds


def _conjugated(deed: str, plural: bool) -> str:
    deed = re.sub(r"(?i)^(?:always|also) ", "", deed)
    negated = re.match(r"(?i)(?:never|not|don['’]t) ", deed)
    word, space, rest = deed[negated.end() if negated else 0 :].partition(" ")
    if word.endswith("ly") and word not in ("reply", "apply", "comply", "rely", "supply") and rest:
        return f"{word} {_conjugated((negated[0] if negated else '') + rest, plural)}"
    verb = _base(word) or word.lower()
    if verb == "be":
        return f"{'are' if plural else 'is'}{' not' if negated else ''}{space}{rest}"
    if negated:
        return f"{'do' if plural else 'does'} not {verb}{space}{rest}"
    return f"{verb if plural else _third(verb)}{space}{rest}"


def _base(word: str) -> str | None:
    word = {"is": "be", "are": "be", "has": "have", "made": "make"}.get(word.lower(), word.lower())
    forms = [word, word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word)]
    forms += [re.sub("(ed|ing)$", ending, word) for ending in ("", "e")]
    return next((each for each in forms if each in _VERBS), None)


def _third(verb: str) -> str:
    verb = verb.lower()
    if verb in _IRREGULAR or re.search(r"[^su]s$", verb):
        return _IRREGULAR.get(verb, verb)
    if re.search(r"(?:s|x|z|ch|sh)$", verb):
        return f"{verb}es"
    return re.sub(r"(?<=[^aeiou])y$", "ie", verb) + "s"


def _stop(sentence: str) -> str:
    return sentence[0].upper() + sentence[1:] + ("" if sentence[-1] in "?。" else ".")
