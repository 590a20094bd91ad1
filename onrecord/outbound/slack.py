"""Slack incoming webhooks. People's text goes in plain or rich text, which Slack never parses."""

import html
from collections.abc import Iterator
from typing import Literal
from urllib.parse import quote

from pydantic import Field, JsonValue, field_validator

from onrecord.outbound.declarations import FromEnv, Seconds, Table, check_url, reveal
from onrecord.outbound.notices import FOR_STAFF, Kind, Notice
from onrecord.outbound.posting import REFUSALS, encode, post
from onrecord.outline import Line, Outline, Span

_HEADER_LENGTH = 150
_SECTION_LENGTH = 3000
# Slack documents 50 blocks, but is reported to refuse messages of about 13,000 characters.
_SECTIONS = 3
_ELEMENT_LENGTH = 30  # About what an element's JSON adds to its words.


class SlackTable(Table):
    kind: Literal["slack"]
    url: FromEnv = Field(description='write { env = "NAME" }, a variable holding the webhook URL')
    events: tuple[Kind, ...] = FOR_STAFF
    timeout: Seconds = 15

    @field_validator("url")
    @classmethod
    def _is_a_url(cls, url: FromEnv) -> FromEnv:
        check_url(reveal(url))
        return url


async def send_slack(channel: SlackTable, notice: Notice) -> None:
    await post(reveal(channel.url), encode(_message(notice)), {}, channel.timeout, final=REFUSALS)


def _message(notice: Notice) -> JsonValue:
    title, cut = _take(notice.subject or notice.kind, _HEADER_LENGTH - 1)
    blocks: list[JsonValue] = [{"type": "header", "text": _plain(title + ("…" if cut else ""))}]
    blocks += _formatted(notice.outline) if notice.outline else _unformatted(notice.text)
    about = f"case {notice.case}" if notice.case else "the store"
    footer: list[JsonValue] = [_plain(_escape(f"{about.capitalize()} · notice {notice.id}"))]
    if notice.link and notice.link.startswith(("https://", "http://")):
        target = _escape(quote(notice.link, safe="%/:?#[]@!$&'()*+,;="))
        footer.append({"type": "mrkdwn", "text": f"<{target}|Open the case>", "verbatim": True})
    blocks.append({"type": "context", "elements": footer})
    return {
        # Shown in notifications. Slack looks for bare URLs here, so it holds nobody's words.
        "text": _escape(f"onrecord {notice.kind} for {about}"),
        "blocks": blocks,
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
    }


def _unformatted(rest: str) -> Iterator[JsonValue]:
    for _ in range(_SECTIONS):
        if rest := rest.strip():  # Slack refuses an empty block.
            section, rest = _take(rest, _SECTION_LENGTH)
            yield {"type": "section", "text": _plain(section)}
    if rest:
        yield _cut_short(f"{len(rest):,} more characters")


def _formatted(outline: Outline) -> Iterator[JsonValue]:
    """A block for each section. A line that does not fit is left out whole, and counted."""
    room, left_out = _SECTIONS * _SECTION_LENGTH, 0
    for section in outline.sections:
        lines: list[JsonValue] = []
        for line in section.lines:
            if (size := _size(line)) > room:
                left_out += 1
            else:
                room -= size
                lines.append(_paragraph(line))
        if lines and section.heading:
            heading = _paragraph((Span(text=section.heading, bold=True),))
            lines = [heading, {"type": "rich_text_list", "style": "bullet", "elements": lines}]
        if lines:
            yield {"type": "rich_text", "elements": lines}
    if left_out:
        yield _cut_short(f"{left_out:,} more line{'s' * (left_out > 1)}")


def _size(line: Line) -> int:
    return sum(len(each.words) + len(each.target or "") + _ELEMENT_LENGTH for each in line)


def _paragraph(line: Line) -> JsonValue:
    elements: list[JsonValue] = []
    for span in line:
        element: dict[str, JsonValue] = {"type": "text", "text": span.words}
        if span.target:
            element |= {"type": "link", "url": span.target}
        if span.bold:
            element["style"] = {"bold": True}
        if span.words:  # Slack refuses an empty element.
            elements.append(element)
    return {"type": "rich_text_section", "elements": elements}


def _cut_short(rest: str) -> JsonValue:
    return {"type": "section", "text": _plain(f"Cut short: {rest}. Open the case to read them.")}


def _plain(escaped: str) -> JsonValue:
    return {"type": "plain_text", "text": escaped, "emoji": False}


def _escape(text: str) -> str:
    return html.escape(text, quote=False)


def _take(text: str, room: int) -> tuple[str, str]:
    """The escaped start of `text` that fits, and the rest. It prefers to end with a line."""
    for end, character in enumerate(text):
        room -= 2 if ord(character) > 0xFFFF else len(_escape(character))
        if room < 0:
            end = text.rfind("\n", end * 3 // 4, end) + 1 or end
            return _escape(text[:end]), text[end:]
    return _escape(text), ""
