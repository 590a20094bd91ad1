"""ODT and ODS. Their styles are close to CSS, so they are turned into HTML and read as that."""

import re
from html import escape

from lxml.etree import _Element

from onrecord.errors import UnreadableError
from onrecord.intake import limits
from onrecord.intake.extraction import Extraction, extracted, versions
from onrecord.intake.office import Package
from onrecord.intake.webpage import render_html

_TAGS = {"p": "div", "h": "h2", "list-item": "li", "table": "table", "table-row": "tr"}
_TAGS |= {"table-cell": "td", "covered-table-cell": "td", "text-box": "div", "section": "div"}
_TAGS |= {"tracked-changes": "del", "span": "span", "custom-shape": "div", "frame": "span"}
_CHARACTERS = {"s": " ", "tab": " ", "line-break": "<br>"}
_UNREAD = {"annotation", "change-info", "forms", "note-citation", "binary-data", "label", "desc"}
_CSS = {"color": "color", "font-size": "font-size", "background-color": "background"}
_CSS |= {"fill-color": "background", "display": "display"}
_NOT_READ = {
    ".//annotation": "its comments were not read",
    ".//frame/image": "its pictures were not read",
}
_OFF = ("none", "false", "collapse", "filter", "condition")


def read_opendocument(data: bytes) -> Extraction:
    package = Package(data)
    manifest = "META-INF/manifest.xml"
    if manifest in package.names and b"encryption-data" in package.archive.read(manifest):
        raise UnreadableError(limits.ENCRYPTED)
    content = package.xml("content.xml")
    styles = package.xml("styles.xml") if "styles.xml" in package.names else content
    writer = _Writer(package, [styles, content])
    kind = "spreadsheet" if content.find("body/text") is None else "text"
    # A spreadsheet's headers are for printing, and hold only its name and page numbers.
    master = styles.findall("master-styles/master-page")[:1] if kind == "text" else []
    above, below = ([y for x in master for y in x.findall(tag)] for tag in ("header", "footer"))
    page = render_html("".join(map(writer.html, [*above, *content.findall("body"), *below])))
    comments = ["".join(map(str, each.itertext())) for each in content.iter("annotation")]
    return extracted(
        page.text,
        f"application/vnd.oasis.opendocument.{kind}",
        versions("opendocument/1", "lxml", "selectolax"),
        hidden=page.hidden,
        warnings=[x for tag, x in _NOT_READ.items() if content.find(tag) is not None],
        omitted=[*comments, *(x.get("href", "") for x in content.iter("a")), *package.asides()],
        attachments=[] if page.text else package.pictures(),
    )


class _Writer:
    def __init__(self, package: Package, roots: list[_Element]) -> None:
        self._package = package
        self._styles = {x.get("name"): x for r in roots for x in r.iter("style", "list-style")}
        self._controls = {x.get("id"): x for x in roots[-1].iterfind(".//forms/form/*")}
        self._titled = len(roots[-1].findall("body/spreadsheet/table")) > 1
        self._columns: list[_Element] = []
        self._characters = 0

    def html(self, element: _Element, column: _Element | None = None) -> str:
        name, tag = element.tag, _TAGS.get(element.tag)
        if name in _UNREAD or name in _CHARACTERS:
            return _CHARACTERS.get(name, "")
        if name == "table":
            found = element.xpath("table-column | */table-column")
            self._columns = [x for x in found for _ in range(min(_repeats(x), 1024))]  # type: ignore
        inner = self._row(element) if name == "table-row" else self._inside(element)
        inherited = None if column is None else column.get("default-cell-style-name")
        style = self._css(element.get("style-name", inherited))
        states = (element.get("visibility"), element.get("display"))
        if element.get("is-hidden") == "true" or set(_OFF) & {
            *states,
            None if column is None else column.get("visibility"),
        }:
            style += "display:none"
        if name == "list":
            numbered = self._styles.get(element.get("style-name"), element)
            tag = "ul" if numbered.find("list-level-style-number[@level='1']") is None else "ol"
        elif name == "table" and self._titled and "display:none" not in style:
            inner = f"<caption>## {escape(element.get('name', ''))}</caption>{inner}"
        elif name == "note-body":
            return " [" + re.sub("<(/?)div", r"<\1span", inner) + "]"
        tag = "sup" if "vertical-align" in style and tag == "span" else tag
        return f'<{tag} style="{escape(style)}">{inner}</{tag}>' if tag else inner

    def _inside(self, element: _Element) -> str:
        if (
            element.tag == "control"
            and (field := self._controls.get(element.get("control"))) is not None
        ):
            ticked = (
                field.get("current-state") == "checked" or field.get("current-selected") == "true"
            )
            box = "☐☒"[ticked] + " " if field.tag in ("checkbox", "radio") else ""
            return escape(f" {box}{field.get('current-value') or field.get('label', '')} ")
        if element.tag == "object":
            part = element.get("href", "").removeprefix("./").rstrip("/") + "/content.xml"
            source = self._package.archive.read(part) if part in self._package.names else b""
            formula = re.search(rb"(?s)<math\b.*", re.sub(rb"<(/?)math:", rb"<\1", source))
            return formula[0].decode("utf-8", "replace") if formula else ""
        if element.get("value-type") == "date" and element.tag == "table-cell":
            return escape(element.get("date-value", "").removesuffix("T00:00:00").replace("T", " "))
        if element.tag == "table-cell" and len(element) == 0:
            return escape(element.get("value") or element.get("string-value", ""))
        children = (self.html(child) + escape(child.tail or "") for child in element)
        return escape(element.text or "") + "".join(children)

    def _row(self, row: _Element) -> str:
        """Rows and cells are stored once with a count, which runs to the sheet's edge if empty."""
        cells, columns, stored = list[str](), self._columns, list(row)
        while stored and len(stored[-1]) == 0 and not stored[-1].get("value-type"):
            stored.pop()
        for cell in stored:
            for _ in range(min(_repeats(cell), 16_384)):
                cells.append(
                    self.html(cell, columns[len(cells)] if columns[len(cells) :] else None)
                )
                self._characters += len(cells[-1]) * _repeats(row)
                limits.check_text_length(self._characters // 4)  # Most of it is markup.
        return "<tr>".join(["".join(cells)] * _repeats(row)) if cells else ""

    def _css(self, name: str | None, depth: int = 0) -> str:
        if depth > 20 or (style := self._styles.get(name)) is None:
            return ""
        css = self._css(style.get("parent-style-name"), depth + 1)
        for properties in style:
            for key, value in properties.items():
                if key in _CSS and not (key == "fill-color" and properties.get("fill") == "none"):
                    css += f"{_CSS[str(key)]}:{'none' if value in _OFF else str(value)};"
            struck = properties.get("text-line-through-style", "none") != "none"
            css += "text-decoration:line-through;" * struck
            lifted = re.match("super|[1-9]", properties.get("text-position", ""))
            css += "vertical-align:super;" * bool(lifted)
        return css


def _repeats(element: _Element) -> int:
    count = element.get("number-columns-repeated") or element.get("number-rows-repeated", "")
    return int(count) if re.fullmatch("[0-9]{1,12}", count) else 1
