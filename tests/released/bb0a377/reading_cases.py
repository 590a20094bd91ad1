"""Cases that give quotes, claims and checks one awkward input after another. All is fictional."""

from recording import Recording, item, submit

from onrecord.policy.messages import Submit, TakeOver
from onrecord.policy.verdicts import Citation, Claim, Reply
from tests.support.cases import rubric

# For each text, what an assessor might quote from it, perhaps with the offset that it names.
QUOTES = {
    "Sales rose 130% in 2023, to 2.5 million from 10,000. We can't; I WON’T. Cat, catalog, cat.": [
        *("30%", "130%", "to 2", "5 million", ".5 million", "to 2.", "from 10", "000", "2023"),
        *("We can", "I WON", "i won't", "cat", "Cat", "CAT", "atalog", "ales", "Sale", "WO", "N’T"),
        *(";", "", " Sales rose ", "sales  ROSE\n130%", "S", "at.", "Sales fell", "cat."),
        *(("cat", 77), ("Sal", 0), ("ales", 1), (" rose ", 5), ("at.", -3), ("cat", 3)),
        *('"Sales rose"', "'rose 130%'.", "...rose 130%", "... rose 130%", "rose 130%...", "…rose"),
        *(" Cat ", "cat, ", " ,catalog", "million;", "million,", "million。", "' million '"),
        *("rose 130% in 2023,", "ROSE 130% IN 2023,", " ROSE 130% IN 2023, ", "; I WON’T"),
    ],
    "a‘b’c‚d‛e′f`g “h” „i‟ «j» k‐l‑m‒n–o—p―q−r s\u00adt\u200bu\u200cv\u200dw\u2060x\ufeffy": [
        *("a'b'c'd'e'f'g", '"h" "i" "j"', "k-l-m-n-o-p-q-r", "stuvwxy", "tuv", "A’B", "Y"),
    ],
    "The ﬁrst cafe\u0301 on Straße, ½ a mile \u200b off.\n\n"
    "  Ｗide 我们很好。 สวัสดีครับ x\u0300y z\u036fw": [
        *("the first", "irst", "café", "cafe", "STRASSE", "stras", "1", "2 a mile", "mile off"),
        *("OFF. wide", "们很", "们很好.", "ครับ", "x", "y", "z", "w", "HE", "THE", "Z\u036fW"),
    ],
    "½ of it is ¾": ["1", "2 of it", "is 3", "4", "1⁄2 OF IT IS 3⁄4"],
    "aaa aa a a a 1.1.1 ba a a": ["aa", "a a", "A A A", "1.1", "a"],
    "ba a a, to a": ["a a", "b", "to"],
    "ab cd": ["b cd", "ab c", "AB CD"],
    "[cat] 5°": ["cat", "5"],
}
NUMBER = {"pattern": r"(?i)order #?(?P<quote>\d{4})"}
FIELDS = {"tls": {"const": True}, "port": {"type": "integer"}, "host": {"pattern": r"\.test$"}}
LOOSE = {"properties": FIELDS}
MANY = '{"a": "x", "b": "x", "c": "x", "d": "x", "e": "x"}'
PATTERNS = {
    NUMBER["pattern"]: ["Order #4417, or order 9000", "No order."],
    r"order(?: (?P<quote>\d+))?": ["The order is late."],
    "(?=lamp)": ["A lamp, broken."],
    "✓": ["Paid ✓", "a " * 40 + "✓" + " b" * 40, "✓"],
    "x*": ["A lamp.", "A box."],
    r"(?<=\.)": ["It ends."],
    "(?=[A-Z])": ["a Lamp"],
    "(?s).+": ["word " * 250, "." * 1000 + "late words " * 10, "." * 999 + "words " * 20],
}
SCHEMAS = [
    (
        LOOSE,
        *('{"port": 1, "tls": true}', '```json\n{"tls": true}\n```', '\ufeff {"tls" : true }\n'),
        *('{"tls": true, "tls": false}', '{"port": "1", "host": "a"}', '{"host": "a.test"}'),
        *('{"other": 1}', 'Here: {"tls": true}', '{"tls": true} Thanks.', '{"host": 1}', '["tls"]'),
    ),
    (
        LOOSE | {"required": ["tls"], "additionalProperties": False},
        *('{"port": 1}', '{"other": 1}', '{"tls": true, "x": 1}', '{"port": "1"}', "[1]"),
    ),
    ({"properties": FIELDS, "required": ["vpn"]}, '{"vpn": 1}'),
    ({"properties": FIELDS, "additionalProperties": False}, '{"tls": true, "x": 1}'),
    ({"anyOf": [LOOSE, {"required": ["vpn"]}]}, '{"tls": false}'),
    ({"anyOf": [LOOSE, {"properties": {"tls": {"type": "string"}}}]}, '{"tls": false}'),
    ({"anyOf": [LOOSE | {"required": ["vpn"]}, {"maxProperties": 0}]}, '{"tls": false}'),
    (
        {"type": "array", "items": {"type": "integer"}},
        *("[1, 2]", '[1, 2, "three"]', '{"a": 1}', "[]", '["a", "b", "c", "d", "e"]', " [1] "),
    ),
    ({"properties": {name: {"type": "string"} for name in "abcde"}}, MANY),
    (
        {"properties": {name: {"type": "null"} for name in "abcd"} | {"e": {"const": 1}}},
        *(MANY, '{"a": 1, "e": 2}'),
    ),
    ({"properties": {"a": {"items": {"properties": {"b": False}}}}}, '{"a": [{}, {"b": 1}]}'),
    ({"properties": {"a": {"items": {"maximum": 1}}}}, '{"z": [9], "a": [ 1 ,\n2 ]}'),
    ({"properties": {"a": {"required": ["b"]}}}, '{"a": {"c": 1}}'),
    ({"dependentRequired": {"a": ["b"]}}, '{"a": 1}'),
    ({"minProperties": 2}, '{"a": 1}'),
    (
        {"$schema": "http://json-schema.org/draft-07/schema#", "dependencies": {"a": ["b"]}},
        *('{"a": 1}', '{"a": 1, "b": 2}'),
    ),
    (
        {
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "properties": {"name": {"pattern": r"^(?:ab){e<=1}$"}, "next": {"$ref": "#"}},
        },
        '{"next": {"name": "ax"}}',
    ),
    ({"maximum": 5}, "7", "3"),
    ({"type": 5}, "[1]"),
    ({"$ref": "urn:fictional:elsewhere"}, "[1]"),
    ({"multipleOf": 0.1}, "1e999"),
    ({"$ref": "#"}, "[1]", "[" * 2000),
]
REFUSALS = [
    *("Sorry, I don’t know.", "I do not know", "I would rather not say", "We would prefer not to"),
    *("I cannot share that.", "I can not find it", "I will not answer this question", "idk"),
    *("I am not comfortable sharing that", "Not allowed to say.", "No comment!", "That's private"),
    *("It is confidential, sorry", "I have no idea, thanks", "It was not measured.", "dunno"),
    *("Hmm, well, I really don`t remember the answer at all", "We no longer have those any more"),
    *("I did not track it", "I have not got one", "I decline to discuss it here", "no_clue"),
    *("I'm afraid I never had that number", "Honestly I don't want to go into that", "Pass."),
    *("I don't know yet", "I don't know, maybe 17?", "I can't say", "No.", "  no idea  "),
    *("no " * 64 + "no idea!", "no " * 64 + "no idea!!"),
]


def cases():
    for number, (text, quotes) in enumerate(QUOTES.items(), 1):
        claims = [{"citations": [_cite(each)]} for each in quotes]
        yield f"quotes {number}", _judge([item(text)], claims)
    yield "claims", _claims()
    yield "citations", _citations()
    yield "citations of excerpts", _excerpts()
    for number, (pattern, texts) in enumerate(PATTERNS.items(), 1):
        yield f"pattern {number}", _check({"pattern": pattern}, texts)
    for number, (schema, *texts) in enumerate(SCHEMAS, 1):
        yield f"schema {number}", _check({"schema": schema}, texts)
    yield "refusals", _refusals()
    yield "checks of several items", _several_items()


def _cite(quote, evidence="e1"):
    text, start = (quote, None) if isinstance(quote, str) else quote
    return Citation(evidence=evidence, text=text, start=start)


def _judge(items, claims, extra=(), room=None):
    """One assessment, with a criterion for each claim. A claim's `levels` and `bar` go to that."""
    criteria, made = [], []
    for number, claim in enumerate(claims):
        criteria.append(
            {"id": f"c{number}"} | {k: claim[k] for k in ("levels", "bar") if k in claim}
        )
        made.append(Claim(**{"criterion": f"c{number}", "state": "sufficient"} | claim))
    return Recording(
        rubric(*criteria, budget={"questions": 0, "model_calls": 1}),
        Submit(items=items),
        assessor=lambda request: Reply(claims=(*made, *extra)),
        room=room,
        views=False,
    )


def _claims():
    notes = {"missing": " A date. ", "question": " When? ", "reasoning": " It says so. "}
    cited = {"citations": [_cite("one")], **notes}
    five, four = {"levels": {1: "None", 5: "All"}}, {"levels": {-1: "None", 2: "All"}}
    states = ("not_observed", "weak", "sufficient", "negative", "unavailable", "declined")
    claims = [
        *({"state": each, **cited} for each in (*states, "unassessed", " Weak ", "good")),
        *({"state": each, "conflict": True, **cited} for each in states),
        *({"state": each, **five, **cited} for each in states),
        *({"state": each} for each in states),
        *({"score": each, **five, **cited} for each in (0.9, 1, 3, 3.5, 4, 5, 5.1)),
        *({"score": each, **four, **cited} for each in (-1, 0, 1, 2)),
        *({"score": each, "state": "negative", **five, **cited} for each in (1, 3, 4)),
        *({"score": each, "state": "weak", "bar": 2, **five, **cited} for each in (1.5, 2)),
        {"score": 5, "conflict": True, **five, **cited},
        {"score": 3, "state": "declined", **five, **cited},
        {"score": 3, **cited},
        {"state": "not_observed", "missing": " ", "question": "Why? " * 250, "reasoning": ""},
        {"citations": [_cite(each) for each in ("one", "one", "two", "three", "four", "five")]},
        {"citations": [_cite("one"), _cite("six")]},
        {"criterion": "unheard_of", **cited},
    ]
    again = [Claim(criterion="c0", state="not_observed")]
    return _judge([item("one two three four five")], [cited, *claims], again)


def _citations():
    items = [
        item("A lamp.\nA desk.\n\nA chair."),
        item("A desk. A shelf. A rug.", "document", pages=(0, 8, 17)),
        item("\n" + "long " * 250),
    ]
    quotes = [
        *(("A desk", "e1"), ("A desk", "e2"), ("A desk", "e9"), ("A shelf", "e1"), ("rug", "e2")),
        *(("A chair", "e1"), ("long " * 249, "e3"), (("A desk", 99), "e2"), (("A", 8), "e2")),
    ]
    return _judge(items, [{"citations": [_cite(*each)]} for each in quotes])


def _excerpts():
    """Words that stand in two excerpts of one document, and in the part that was left out."""
    named = " ".join(f"c{number}" for number in range(9))
    parts = [f"Same words. {named} given. Same words. " + "x " * 60, "Left out. " + "y " * 90]
    text = "\n\n".join([parts[1], parts[0], parts[1], parts[0], parts[1]])
    starts = [at for at in range(len(text)) if text.startswith("Same words", at)]
    quotes = ["Same words", "Left out", *(("Same words", at) for at in starts)]
    quotes += [("Same words", starts[0] - 1), ("Same words", text.rindex(parts[1]))]
    quotes += [("Same words", text.index(parts[1], 1))]
    return _judge([item(text)], [{"citations": [_cite(each)]} for each in quotes], room=400)


def _held_open(check):
    """A case that someone has taken over assesses whatever it is given, and does not close."""
    checked = {"id": "checked", "check": check, "levels": {1: "None", 5: "All"}}
    return Recording(rubric(checked), views=False).send(TakeOver(by="Sam"))


def _check(check, texts):
    case = _held_open(check)
    for number, text in enumerate(texts):
        case.add(text, supersedes=f"e{number}" if number else None)
    return case


def _refusals():
    case = _held_open(NUMBER)
    for number, text in enumerate(REFUSALS):
        case.answer(text, supersedes=f"e{number}" if number else None)
    return case


def _several_items():
    case = Recording(rubric({"id": "order", "check": NUMBER}, {"id": "old", "check": NUMBER}))
    case.send(TakeOver(by="Sam")).add("I don't know", criterion="order").answer("No idea.")
    case.add("Order 1111").add("Order 2222").add("Thanks.")
    return case.send(submit("No comment.", question="q1"))
