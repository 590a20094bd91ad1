"""A short document that can be written out as Markdown, plain text or HTML.

Its spans hold people's words as they are. Each form escapes them, so they stay words.
"""

import html
import re
from urllib.parse import quote

from onrecord.frozen import Frozen

_MARKDOWN = re.compile(r"([\\`*\[\]<>|~&]|\b_|_\b)")
# Line breaks, and what could make a terminal or a reader see other words than were written.
_UNSEEN = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


class Span(Frozen):
    text: str
    bold: bool = False
    link: str | None = None

    @property
    def words(self) -> str:
        """On one line, so that nobody's words can pass for a line of the document."""
        return _UNSEEN.sub(" ", self.text)

    @property
    def target(self) -> str | None:
        is_a_page = self.link and self.link.startswith(("https://", "http://", "/"))
        return quote(self.link or "", safe="%/:?#[]@!$&+,;=") if is_a_page else None


Line = tuple[Span, ...]


class Section(Frozen):
    heading: str | None = None
    """With one, the lines are a list under it. Without, each is a paragraph."""
    lines: tuple[Line, ...]


class Outline(Frozen):
    title: str
    sections: tuple[Section, ...]

    def markdown(self) -> str:
        blocks = [f"# {_as_markdown(Span(text=self.title))}"]
        for section in self.sections:
            lines = ["".join(map(_as_markdown, line)) for line in section.lines]
            if section.heading:
                lines = [f"## {section.heading}", "\n".join(f"- {line}" for line in lines)]
            blocks += lines
        return "\n\n".join(blocks) + "\n"

    def text(self) -> str:
        """It has no room for links, but for those whose words are their address."""
        blocks = [Span(text=self.title).words]
        for section in self.sections:
            lines = ["".join(span.words for span in line) for line in section.lines]
            if section.heading:
                lines = [section.heading, *(f"- {line}" for line in lines)]
            blocks.append("\n".join(lines))
        return "\n\n".join(blocks) + "\n"

    def html(self) -> str:
        """A fragment, of headings, paragraphs, lists, bold text and links."""
        blocks = [f"<h1>{_as_html(Span(text=self.title))}</h1>"]
        for section in self.sections:
            lines = ["".join(map(_as_html, line)) for line in section.lines]
            if section.heading:
                items = "".join(f"<li>{line}</li>" for line in lines)
                blocks.append(f"<h2>{html.escape(section.heading)}</h2><ul>{items}</ul>")
            else:
                blocks += (f"<p>{line}</p>" for line in lines)
        return "\n".join(blocks) + "\n"


def _as_markdown(span: Span) -> str:
    text = _MARKDOWN.sub(r"\\\1", span.words)
    text = f"**{text}**" if span.bold else text
    return f"[{text}]({span.target})" if span.target else text


def _as_html(span: Span) -> str:
    text = html.escape(span.words, quote=False)
    text = f"<strong>{text}</strong>" if span.bold else text
    return f'<a href="{html.escape(span.target)}">{text}</a>' if span.target else text
