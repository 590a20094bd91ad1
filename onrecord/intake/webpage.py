"""HTML as a browser would show it, without running scripts or fetching anything."""

import re
from collections.abc import Sequence
from html import unescape
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from onrecord.errors import UnreadableError
from onrecord.intake.css import Appearance, Cascade, appearance
from onrecord.intake.equations import MATHML, linear, raised
from onrecord.intake.extraction import Extraction, extracted, table_row, versions
from onrecord.intake.visibility import without_icons
from onrecord.tables.decoding import decode

LIBRARIES = ("selectolax", "tinycss2")

_DEEPEST = 512  # As in browsers.
_NOT_TEXT = {
    "head",
    "script",
    "style",
    "title",
    "desc",
    "metadata",
    "datalist",
    "rp",
    "rt",
    "annotation",
}
_FALLBACKS = {"noscript", "noembed", "iframe", "canvas", "video", "audio"}
_PARAGRAPHS = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "table", "pre", "section", "article", "hr"}
_BLOCKS = frozenset(
    """
    address aside caption center dd details dialog div dl dt fieldset figcaption figure footer
    form header hgroup legend li main nav ol summary text textarea tr ul
    """.split()  # noqa: SIM905
)
# Breaks are marked with characters that the text is cleared of, so adjoining ones can be merged.
_LINE, _PARAGRAPH, _SPACE = "\x01", "\x02", "\x03"
_MARKS = re.compile("[\x01-\x03]")


class Page(NamedTuple):
    text: str
    hidden: Sequence[str] = ()
    warnings: Sequence[str] = ()
    coloured: Sequence[str] = ()
    """Passages in a colour of their own, links aside. In a reply, these can be the answers."""


def read_html(data: bytes, charset: str | None = None) -> Extraction:
    source, warnings = decode(data, charset)
    page = render_html(source)
    if not page.text and "<script" in source.lower():
        raise UnreadableError(
            "it has no text until its scripts run, and scripts are not run; print it to PDF"
        )
    return extracted(
        page.text,
        "text/html",
        versions("html/1", *LIBRARIES),
        hidden=page.hidden,
        warnings=[*warnings, *page.warnings],
        omitted=[source_text(source)],
    )


def source_text(source: str) -> str:
    """The markup as it should be searched for secrets: without its embedded pictures."""
    return unescape(re.sub(r"base64,[\w+/=]+", "", source))


def render_html(source: str, linked_styles: str = "") -> Page:
    try:
        tree = LexborHTMLParser(source)
    except SelectolaxError:
        raise MemoryError from None  # Any text is valid HTML, so nothing else can fail.
    renderer = _Renderer(Cascade(tree, linked_styles))
    text = _finished(renderer.element(tree.root, Appearance(), 0)) if tree.root else ""
    warnings = []
    if tree.css_first("link[rel~=stylesheet]") and not linked_styles:
        warnings.append("its linked style sheets were not loaded, so text that they hide was read")
    hidden = [_finished("".join(passage)) for passage in renderer.hidden]
    return Page(text, hidden, warnings, list(filter(None, map(_finished, renderer.coloured))))


class _Renderer:
    def __init__(self, cascade: Cascade) -> None:
        self._cascade = cascade
        self.hidden: list[list[str]] = []
        self.coloured = [""]
        self._linked = 0
        self._hiding = False

    def element(self, node: LexborNode, parent: Appearance, depth: int) -> str:
        if depth > _DEEPEST:
            raise UnreadableError(
                f"its elements are nested more than {_DEEPEST} deep; print it to PDF"
            )
        if node.tag in _NOT_TEXT:
            return ""
        style = self._cascade.style(node)
        if node.tag in _FALLBACKS:
            style["display"] = "none"
        look = appearance(style, parent)
        parts, number = [], _first_number(node)
        self._linked += node.tag == "a"
        for child in _children(node):
            if child.is_text_node:
                parts.append(self._text(child.text_content or "", look))
            elif child.is_element_node:
                inner = self.element(child, look, depth + 1)
                if child.tag == "li" and (item := inner.lstrip(f" {_LINE}{_PARAGRAPH}")):
                    inner = _LINE + (f"{number}. " if node.tag == "ol" else "- ") + item
                    number += 1
                parts.append(inner)
        if node.tag == "input" and (field := _field(node)):
            parts.append(self._text(f" {field} ", look))
        text = "" if look.removed else _laid_out(node, style.get("display", ""), parts)
        self._linked -= node.tag == "a"
        if node.tag in _BLOCKS or node.tag in _PARAGRAPHS or node.tag == "br":
            self.coloured.append("")
            if self._hiding:
                self.hidden[-1].append(_LINE)
        return text

    def _text(self, text: str, look: Appearance) -> str:
        text = without_icons(_MARKS.sub("", text))
        text = text.replace(" ", _SPACE) if look.preformatted else re.sub(r"\s+", " ", text)
        if look.ink and max(look.ink) - min(look.ink) > 60 and not self._linked:
            self.coloured[-1] += text
        elif self.coloured[-1]:
            self.coloured.append("")
        if not text.strip():
            if self._hiding:
                self.hidden[-1].append(" ")
            return text
        if not look.hides_text:
            self._hiding = False
            return text
        if not self._hiding:
            self.hidden.append([])
        self._hiding = True
        self.hidden[-1].append(text)
        return " "


def _children(node: LexborNode) -> list[LexborNode]:
    if node.tag == "select":
        return node.css("option[selected]") or node.css("option")[:1]
    children = list(node.iter(include_text=True))
    return [x for x in children if x.is_element_node] if node.tag in ("tr", *MATHML) else children


def _first_number(node: LexborNode) -> int:
    start = (node.attributes.get("start") or "") if node.tag == "ol" else ""
    return int(start) if re.fullmatch(r"[0-9]{1,9}", start) else 1


def _field(node: LexborNode) -> str:
    attributes = node.attributes
    kind = (attributes.get("type") or "").lower()
    if kind in ("checkbox", "radio"):
        return "☒" if "checked" in attributes else "☐"
    return "" if kind in ("hidden", "password") else attributes.get("value") or ""


def _laid_out(node: LexborNode, display: str, parts: list[str]) -> str:
    tag = node.tag
    if tag == "br":
        return "\n"
    if tag == "tr":
        return _LINE + table_row([_finished(cell) for cell in parts]) + _LINE
    if tag in MATHML:
        return linear(tag, parts)
    if tag == "sup":
        return raised("".join(parts))
    text = (" " if display.endswith(("flex", "grid")) else "").join(parts)
    if tag == "blockquote":
        quoted = "\n".join(f"> {line}" for line in _finished(text).splitlines())
        return _PARAGRAPH + quoted + _PARAGRAPH
    if display.startswith("inline-") or display == "table-cell" or tag == "button":
        return f" {text} "
    if tag in _PARAGRAPHS and display != "inline":
        return _PARAGRAPH + text + _PARAGRAPH
    if (tag in _BLOCKS and display != "inline") or display in ("block", "flex", "grid"):
        return _LINE + text + _LINE
    return text


def _finished(text: str) -> str:
    def gap(match: re.Match[str]) -> str:
        breaks = max(match[0].count("\n"), _LINE in match[0], 2 * (_PARAGRAPH in match[0]))
        return "\n" * min(breaks, 2) or " "

    return re.sub("[ \n\x01\x02]{2,}|[\x01\x02]", gap, text).strip().replace(_SPACE, " ")
