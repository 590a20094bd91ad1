"""Any input gives clean text or an UnreadableError, and never another exception."""

import json
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord.errors import UnreadableError
from onrecord.intake.detection import detect
from onrecord.intake.extraction import clean
from onrecord.intake.isolation import parse
from onrecord.intake.layout import Segment, reading_order
from onrecord.intake.redaction import redact, redact_text
from onrecord.intake.replies import Envelope, split_reply
from onrecord.intake.text import read_text
from onrecord.intake.transcripts import parse_transcript
from tests.support.documents import email, pdf

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=120)

KEYS = (
    *("role", "content", "messages", "type", "text", "tool_calls", "function", "mapping", "input"),
    *("current_node", "message", "output", "object", "basics", "work", "name", "password", "cvv"),
    *("parts", "toolUse", "toolResult", "error", "blocks", "attachments", "ts", "data", "kwargs"),
)
WORDS = ("user", "assistant", "tool_result", "response", "password: tea4two", "4111111111111111")
values = st.recursive(
    st.none() | st.integers() | st.sampled_from(WORDS) | st.text(st.characters(), max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=10,
)


def soup(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=25).map("".join)


def damaged(data):
    def apply(edits):
        result = bytearray(data)
        for place, replacement in edits:
            result[place : place + 2] = replacement
        return bytes(result)

    return st.lists(st.tuples(st.integers(0, len(data)), st.binary(max_size=3))).map(apply)


def check(read, *arguments):
    with suppress(UnreadableError):
        extraction = read(*arguments)
        assert "\x00" not in extraction.content.text
        # Serialising fails on a lone surrogate.
        assert extraction.model_dump_json()
        assert redact(extraction.content).model_dump_json()


@seeded
@given(
    st.binary() | soup(",", '"', "\n", "\r", "<!--", "-->", "```", "[", "sep=;").map(str.encode),
    st.sampled_from(["a.txt", "a.csv", "a.md", "a.json"]),
    st.sampled_from([None, "utf-7", "hex", "nonsense", "undefined"]),
)
def test_any_bytes_are_text_or_refused(data, name, charset):
    with suppress(UnreadableError):
        detect(data, name)
    check(read_text, data, name, charset)


@seeded
@given(st.lists(values, max_size=3) | st.dictionaries(st.sampled_from(KEYS), values), st.booleans())
def test_any_json_is_read_and_stays_json_when_redacted(value, escaped):
    text = json.dumps(value, ensure_ascii=escaped)
    data = text.encode("utf-8", "backslashreplace")
    parse_transcript(data)
    content = read_text(data, "a.json").content
    if content.media_type == "application/json":
        json.loads(redact(content).text)
    assert type(json.loads(redact_text(text))) is type(value)


@seeded
@given(
    soup(
        *("<p>", "<table><tr><td>", "<ol start=", "<li>", "<select>", "<pre>", "<blockquote>", ">"),
        *("<style>", "</style>", "p{", "}", "@media ", "(", ")", ",", ":not(", ";", "<b style='"),
        *(
            "'>",
            "color:",
            "font:",
            "background:",
            "var(--a)",
            "--a:",
            "lab(1 2 3)",
            "1e9px",
            "&#0;",
        ),
    )
)
def test_any_markup_is_read_or_refused(source):
    check(parse, "html", source.encode())


@seeded
@given(damaged(email("Hé\n> a\n-- \nAda", subject="Ré", html="<p>Hé", attachments={"é": b"x"})))
def test_any_damaged_email_is_read_or_refused(data):
    check(parse, "email", data)


@settings(seeded, max_examples=40)
@given(damaged(pdf("Hello there\nsecond line", pageCompression=0)))
def test_any_damaged_pdf_is_read_or_refused(data):
    check(parse, "pdf", data)


@seeded
@given(st.lists(st.tuples(*[st.integers(0, 12)] * 3), max_size=25))
def test_layout_neither_loses_nor_repeats_text(boxes):
    segments = [
        Segment(f"w{order}", 40 * x, 40 * x + 10 * width, 6 * y, 10, order)
        for order, (x, y, width) in enumerate(boxes)
    ]
    text = reading_order(segments).replace("|", " ").replace("w", " w")
    assert sorted(text.split()) == sorted(segment.text for segment in segments)


@seeded
@given(
    soup(
        "\n", "\n> ", "From: a@b.c\n", "Sent: 2024 9:12\n", "x wrote:", "-- ", "-----", "below", "?"
    ),
    st.sampled_from(["Re: a", "Fwd: a", "a"]),
)
def test_splitting_a_reply_loses_no_word(body, subject):
    reply = split_reply(clean(body), Envelope(subject, "a@b.c"))
    assert sorted(" ".join(reply[:3]).split()) == sorted(clean(body).split())
