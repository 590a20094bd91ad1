"""Slack incoming webhooks. People's text goes in `plain_text` blocks, which Slack never parses."""

import html
from typing import Literal
from urllib.parse import quote

from pydantic import Field, JsonValue, field_validator

from onrecord.outbound.declarations import FromEnv, Seconds, Table, check_url, reveal
from onrecord.outbound.notices import FOR_STAFF, Kind, Notice
from onrecord.outbound.posting import REFUSALS, encode, post

_HEADER_LENGTH = 150
_SECTION_LENGTH = 3000
# Slack documents 50 blocks, but is reported to refuse messages of about 13,000 characters.
_SECTIONS = 3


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
    rest = notice.text
    for _ in range(_SECTIONS):
        if rest := rest.strip():  # Slack refuses an empty block.
            section, rest = _take(rest, _SECTION_LENGTH)
            blocks.append({"type": "section", "text": _plain(section)})
    about = f"case {notice.case}" if notice.case else "the store"
    footer: list[JsonValue] = [_plain(_escape(f"{about.capitalize()} · notice {notice.id}"))]
    if rest:
        warning = f"Cut short: {len(rest):,} more characters. Open the case to read them."
        blocks.append({"type": "section", "text": _plain(warning)})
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
