import html
import logging

import pytest

from onrecord.outline import Outline, Section, Span
from tests.support.notices import channels, failure, notice


@pytest.fixture
def post(server, tmp_path, monkeypatch):
    monkeypatch.setenv("SLACK", server.url + "/services/private-path")
    slack = channels(tmp_path, c={"kind": "slack", "url": {"env": "SLACK"}})

    async def post(**fields):
        await slack.send("c", notice(**fields))
        return server.requests[-1].json

    return post


def texts(message):
    return [block["text"] for block in message["blocks"] if "text" in block]


async def test_peoples_text_cannot_become_a_mention_or_a_link(post):
    text = "<!channel> @here <https://example.net|Sign in> & *this*"
    message = await post(subject=text, text=text, link="https://example.com/c?a=1&b=|><!here>")
    assert texts(message) == [{"type": "plain_text", "text": html.escape(text), "emoji": False}] * 2
    assert message["text"] == "onrecord handoff for case case-1"
    link = message["blocks"][-1]["elements"][-1]["text"]
    assert link == "<https://example.com/c?a=1&amp;b=%7C%3E%3C!here%3E|Open the case>"


@pytest.mark.parametrize("unit", ["x", "&", "🙂"])
async def test_long_text_fits_slacks_limits_and_says_how_much_is_missing(post, unit):
    message = await post(subject=unit * 500, text=unit * 20_000)
    title, *sections, warning = [part["text"] for part in texts(message)]
    assert len(title) <= 150 and title.endswith("…")
    assert all(len(section.encode("utf-16-le")) <= 6000 for section in sections)
    shown = "".join(map(html.unescape, sections))
    assert set(shown) == {unit}
    assert warning.startswith(f"Cut short: {20_000 - len(shown):,} more characters")


async def test_text_that_fits_is_split_at_lines_and_kept_whole(post):
    lines = [f"Fact number {number}." for number in range(400)]
    _, *sections = texts(await post(text="\n".join(lines)))
    assert len(sections) > 1
    assert [line for section in sections for line in section["text"].splitlines()] == lines


async def test_no_block_is_empty(post):
    assert [part["text"] for part in texts(await post(subject="", text=" \n"))] == ["handoff"]


async def test_the_url_reaches_neither_logs_nor_errors(post, server, caplog, everything_in):
    caplog.set_level(logging.DEBUG)
    server.fail(429, headers={"Retry-After": "3"})
    error = await failure(post())
    assert (error.retryable, error.retry_after) == (True, 3)
    assert "private" not in caplog.text + everything_in(error)


async def test_a_message_that_slack_refuses_is_not_sent_again(post, server):
    server.fail(404)
    assert not (await failure(post())).retryable


def elements(message):
    def leaves(element):
        inner = element.get("elements")
        return [leaf for each in inner for leaf in leaves(each)] if inner else [element]

    return [leaf for e in message["blocks"] if e["type"] == "rich_text" for leaf in leaves(e)]


async def test_a_hand_off_has_slacks_own_bold_lists_and_links_and_nobodys_words_are_parsed(post):
    words = "<!channel> *now*"
    line = Span(text="Error", bold=True, link="https://example.com/q#at-3"), Span(text=words)
    outline = Outline(title="Hand-off", sections=[Section(heading="What we know", lines=[line])])
    message = await post(text=outline.markdown(), outline=outline)
    assert elements(message) == [
        {"type": "text", "text": "What we know", "style": {"bold": True}},
        {"type": "link", "text": "Error", "url": line[0].link, "style": {"bold": True}},
        {"type": "text", "text": words},
    ]
    assert message["blocks"][1]["elements"][1]["type"] == "rich_text_list"
    assert "**" not in str(message) and "# " not in str(message)


async def test_a_long_hand_off_says_how_many_lines_are_missing(post):
    lines = [(Span(text=f"{number} {'x' * 900}"),) for number in range(40)]
    message = await post(outline=Outline(title="Hand-off", sections=[Section(lines=lines)]))
    assert len(str(message)) < 12_000
    assert texts(message)[-1]["text"].startswith(f"Cut short: {40 - len(elements(message))} more")
