"""Valid rubrics of every shape, for property tests."""

from datetime import timedelta

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st

from onrecord.rubrics.schema import Rubric

PLAIN = st.sampled_from(["no", "007", "Ward 4: nights # 2", "Two\nlines", "</textarea>&amp;", "é"])
AWKWARD = (st.text(max_size=8) | st.text("a <&\"'#:\r\n\t\0\x85\u2028\u0301", max_size=8)).map(
    lambda text: f"a{text}z"
)

_IDS = ["order", "007", "no", "größe", "a.b-c", "null", "k1", "rubric"]
_DURATIONS = st.integers(1, 10**8).map(lambda n: timedelta(seconds=n)) | st.just("3w")
_SHARES = st.floats(0, 1)
_LIMITS = {
    "integer": ("1", "20"),
    "number": ("0.5", "1e3"),
    "money": ("100", "38000.50"),
    "date": ("2031-05-03", "2032-01-01"),
    "time": ("9:00", "17:30"),
    "duration": ("90m", "2y"),
}


def _some(required=None, /, **optional):
    return st.fixed_dictionaries(required or {}, optional=optional)


def _one(*values):
    return st.sampled_from(values)


def _values(texts):
    ordered = (
        _some({"type": st.just(kind)}, min=st.just(least), max=st.just(most))
        for kind, (least, most) in _LIMITS.items()
    )
    listed = st.lists(texts, min_size=2, max_size=3, unique_by=str.casefold)
    return st.one_of(
        _some({"type": st.just("boolean")}, **{"is": st.booleans()}),
        st.builds(
            lambda kind, options, n: {"type": kind, "options": options, "one_of": options[n:]},
            _one("choice", "choices"),
            listed,
            st.integers(0, 3),
        ),
        _some({"type": st.just("money")}, currency=st.just("GBP")),
        _some({"type": st.just("text")}, pattern=st.just(r"[A-Z]-\d+")),
        _some({"type": _one("email", "phone", "url")}),
        st.one_of(*ordered),
    )


@st.composite
def _criterion(draw, id, earlier, texts):
    call = _some({"tool": st.just("look")}, arguments=st.dictionaries(texts, texts, max_size=1))
    actions = st.lists(_one("escalate", "stop") | call | _some({"message": texts}), max_size=2)
    criterion = draw(
        _some(
            {"id": st.just(id), "text": texts},
            **dict.fromkeys(("question", "label", "help", "why", "example"), texts),
            weight=st.floats(1e-9, 1e6),
            scored=st.booleans(),
            accept=st.lists(_one("weak", "unavailable", "declined"), max_size=3),
            actions=st.dictionaries(_one("sufficient", "negative", "weak"), actions, max_size=2),
            levels=st.dictionaries(st.integers(-1000, 1000), texts, min_size=2, max_size=3),
        )
    )
    criterion |= draw(_one({}, {"required": False}, {"must_have": True}))
    criterion |= draw(_some(value=_values(texts)) | st.just({"check": {"pattern": r"\d+"}}))
    if (levels := criterion.get("levels")) and draw(st.booleans()):
        criterion["bar"] = draw(st.integers(min(levels) + 1, max(levels)))
    for other in draw(st.lists(st.sampled_from(earlier), max_size=2)) if earlier else ():
        value = other.get("value", {})
        answers = [*value.get("options", ()), *["true", "no"] * (value.get("type") == "boolean")]
        wanted = st.lists(_one(*answers, "sufficient", "declined"), min_size=1, max_size=2)
        criterion.setdefault("if", {})[other["id"]] = draw(wanted)
    return criterion


def _settings(texts):
    closing = texts | _some(complete=texts, escalated=texts, cancelled=texts)
    return _some(
        **dict.fromkeys(("title", "description", "from", "greeting", "documents"), texts),
        **dict.fromkeys(("show_criteria", "ask_optional", "handoff", "profile"), st.booleans()),
        opening_question=texts,
        closing=closing,
        language=_one("en", "de"),
        locale=_one("en-GB", "pt_BR"),
        budget=_some(
            questions=st.integers(0, 1000),
            per_criterion=st.integers(1, 9),
            tokens=st.integers(1, 10**9),
            time=_DURATIONS,
        ),
        decision=st.tuples(_SHARES, _SHARES).map(lambda e: {"pass": max(e), "reject": min(e)}),
        hours=_some(
            {"zone": _one("Europe/London", "UTC")},
            open=_one("Mon-Fri 22:00-06:00", "Sat 10:00-14:00"),
            holidays=_one(["GB"], ["US-CA", "2031-12-24"]),
        ),
        reminders=_some(every=_DURATIONS, most=st.integers(0, 100)),
        fallback=_some(patience=_DURATIONS, gaps=_one("stop", "escalate")),
        selection=_some(by=_one("priority", "model"), min_confidence=_SHARES),
        approval=_some(approvers=st.lists(texts, max_size=2), questions=st.booleans()),
        assessment=_one("together", "isolated"),
        wording=_one("drafted", "rubric"),
        retention=_DURATIONS,
        record=_one("locked", "light"),
    )


@st.composite
def rubrics(draw, texts=PLAIN | AWKWARD):
    ids = draw(st.permutations(_IDS))

    def criteria(names, earlier):
        found = []
        for id in names:
            found.append(draw(_criterion(id, [*earlier, *found], texts)))
        return found

    shared = criteria(ids[: draw(st.integers(1, 3))], [])
    variants = [
        # Variants may use the same ids as each other.
        {"id": id, "when": draw(texts), "criteria": criteria(ids[3:5][: draw(_one(0, 1))], shared)}
        for id in ids[: draw(st.integers(0, 2))]
    ]
    faq = st.lists(_some({"question": texts, "answer": texts}), max_size=2)
    rubric = draw(_settings(texts)) | {"name": ids[-1], "criteria": shared, "variants": variants}
    rubric["faq"] = draw(faq)
    rubric |= draw(_some(headline=st.just(ids[0])))
    if variants and draw(st.booleans()):
        rubric["default_variant"] = variants[0]["id"]
    if draw(st.booleans()):
        options = st.just(shared[0].get("value", {}).get("options", [])[::-1])
        wordings = st.dictionaries(st.just(ids[0]), _some(question=texts, options=options))
        german = _some(greeting=texts, criteria=wordings, faq=st.just(rubric["faq"][::-1]))
        rubric["translations"] = {"de": draw(german)}
    if draw(st.booleans()):
        expect = {"states": {ids[0]: "weak"}, "values": {ids[0]: draw(texts)}}
        replies = {ids[0]: draw(texts | st.lists(texts, min_size=1, max_size=2))}
        rubric["examples"] = [{"name": draw(texts), "replies": replies, "expect": expect}]
    return Rubric.model_validate(rubric)


def examples(count):
    """Shrinking so large a value takes minutes, so a failure is reported as it was found."""
    return settings(
        max_examples=count, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
