"""Word documents: body, tables, text boxes, headers, footers and notes, as Word shows them."""

import re
from collections.abc import Iterator

from lxml.etree import Element, _Element

from onrecord.intake.docx_styles import (
    Numbering,
    Styles,
    is_camouflaged,
    is_concealed,
    shading,
    value,
)
from onrecord.intake.equations import linear, raised
from onrecord.intake.extraction import Extraction, extracted, table_row, versions
from onrecord.intake.office import Package
from onrecord.intake.visibility import WHITE, Colour, blends_in, from_hex, without_icons

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_DELETED = ("del", "moveFrom")
_SQUARE_INCH = 914_400**2
_NOT_READ = {
    "comments": "its comments were not read",
    "aFChunk": "a document embedded in it was not read",
    "oleObject": "an object embedded in it was not read",
    "package": "an object embedded in it was not read",
    "diagramData": "the text of its SmartArt was not read",
    "image": "its pictures were not read",
    "chart": "its charts were not read",
}


def read_docx(data: bytes) -> Extraction:
    package = Package(data)
    main = package.main_part()
    links = package.relationships(main)

    def part(kind: str) -> _Element:
        """An empty element stands for a part that the file lacks."""
        found = (package.xml(link.part) for link in links.values() if link.kind == kind)
        return next(found, Element(kind))

    document = package.xml(main)
    margins = _margins(package, main, document, part("settings"))
    headers = [root for root, shown in margins if shown and root.tag == "hdr"]
    footers = [root for root, shown in margins if shown and root.tag == "ftr"]
    reader = _Reader(
        Styles(part("styles")),
        Numbering(part("numbering")),
        backdrop=any(map(_has_backdrop, [document, *headers, *footers])),
    )
    page = from_hex(value(document, "background", "color")) or WHITE
    roots = [*headers, document, part("footnotes"), part("endnotes"), *footers]
    sections = dict.fromkeys("\n".join(reader.blocks(root, page)).strip() for root in roots)
    text = re.sub(r"\n{3,}", "\n\n", without_icons("\n\n".join(filter(None, sections))))
    unused = ["\n".join(reader.blocks(root, page)) for root, shown in margins if not shown]

    kinds = {link.kind for link in links.values()}
    warnings = sorted({warning for kind, warning in _NOT_READ.items() if kind in kinds})
    if reader.over_backdrop:
        warnings.append("text in the page's colour was kept, as it may lie over a shape or picture")
    fields = "".join(field.text or "" for field in document.iter("instrText"))
    return extracted(
        text,
        MEDIA_TYPE,
        versions("docx/2", "lxml"),
        hidden=[*reader.hidden, *unused],
        warnings=warnings,
        omitted=[fields, *package.asides()],
        attachments=[] if text.strip() else package.pictures(),
    )


def _margins(
    package: Package, main: str, document: _Element, settings: _Element
) -> list[tuple[_Element, bool]]:
    """Headers and footers, and whether each is shown: Word keeps those that are switched off."""
    links = package.relationships(main)
    switched_on = {
        "first": value(document, ".//sectPr/titlePg") not in (None, "0", "false"),
        "even": value(settings, "evenAndOddHeaders") not in (None, "0", "false"),
    }
    shown: dict[str, bool] = {}
    for reference in document.iter("headerReference", "footerReference"):
        if link := links.get(reference.get("id", "")):
            on = switched_on.get(reference.get("type", ""), True)
            shown[link.part] = shown.get(link.part, False) or on
    return [(package.xml(part), on) for part, on in shown.items()]


def _has_backdrop(root: _Element) -> bool:
    """Whether a coloured shape or picture floats where it could be a banner behind other text."""
    for anchor in root.iter("anchor"):
        width, height = (int(value(anchor, "extent", side) or 0) for side in ("cx", "cy"))
        if width * height < _SQUARE_INCH or anchor.find(".//t") is not None:
            continue
        if anchor.get("behindDoc") == "1" and anchor.find(".//pic") is not None:
            return True
        if any(not blends_in(_fill(shape, WHITE), WHITE) for shape in anchor.iter("wsp")):
            return True
    return False


def _fill(shape: _Element, behind: Colour | None) -> Colour | None:
    if shape.tag != "wsp":  # The older kind of shape, VML.
        colour = shape.get("fillcolor", "white").partition(" ")[0]
        if shape.get("filled") in ("f", "false"):
            return behind
        return WHITE if colour == "white" else from_hex(colour)
    if shape.find("spPr/noFill") is not None:
        return behind
    scheme = shape.find("spPr/solidFill/schemeClr")
    if scheme is not None and scheme.get("val") in ("bg1", "lt1") and len(scheme) == 0:
        return WHITE
    return from_hex(value(shape, "spPr/solidFill/srgbClr"))


def _children(element: _Element) -> list[_Element]:
    # A text box is stored twice, for new and old versions of Word.
    return list(element)[:1] if element.tag == "AlternateContent" else list(element)


def _inside(element: _Element, *tags: str) -> Iterator[_Element]:
    """The outermost of these tags, through content controls, links and other wrappers."""
    for child in _children(element):
        if child.tag in tags:
            yield child
        else:
            yield from _inside(child, *tags)


class _Reader:
    def __init__(self, styles: Styles, numbering: Numbering, *, backdrop: bool) -> None:
        self._styles = styles
        self._numbering = numbering
        self._backdrop = backdrop
        self.hidden: list[str] = []
        self.over_backdrop = False

    def blocks(self, container: _Element, background: Colour | None) -> Iterator[str]:
        for block in _inside(container, "p", "tbl"):
            if block.tag == "p":
                yield from self._paragraph(block, background)
            else:
                yield from ("", *self._table(block, background), "")

    def _table(self, table: _Element, background: Colour | None) -> Iterator[str]:
        # Which cells a table style shades depends on their position, so none is assumed white.
        fills = [
            from_hex(shade.get("fill"))
            for style in self._styles.chain(value(table, "tblPr/tblStyle"))
            for shade in style.iter("shd")
        ]
        styled = any(fill and not blends_in(fill, background) for fill in fills)
        background = shading(table.find("tblPr"), None if styled else background)
        for line in _inside(table, "tr"):
            cells: list[str] = []
            for cell in _inside(line, "tc"):
                cells.append("\n".join(self.blocks(cell, shading(cell.find("tcPr"), background))))
                span = value(cell, "tcPr/gridSpan") or ""
                cells += [""] * (min(int(span), 64) - 1 if span.isdecimal() else 0)
            if line.find("trPr/del") is None:
                yield table_row(cells)
            else:
                self.hidden.append(table_row(cells))

    def _paragraph(self, paragraph: _Element, background: Colour | None) -> Iterator[str]:
        styles = self._styles.of_paragraph(paragraph)
        behind = background
        for owner in reversed([paragraph, *styles]):
            behind = shading(owner.find("pPr"), behind)
        shown, unseen, boxes = list[str](), [""], []
        for run in _inside(paragraph, "r", "oMath"):
            properties = self._styles.of_run(run, styles)
            text = "".join(map(_characters, run))
            if run.tag == "oMath":
                text = self._equation(run, styles, behind)
                text = text.lstrip() if shown and shown[-1].endswith(" ") else text
            elif "vertAlign" in properties and properties["vertAlign"].get("val") == "superscript":
                text = raised(text)
            if run.find("../../sdtPr/showingPlcHdr") is not None:
                continue  # "Choose an item", in a field that was left empty.
            deleted = next(run.iterancestors(*_DELETED), None) is not None
            camouflaged = is_camouflaged(properties, behind) and bool(text.strip())
            if camouflaged and self._backdrop and behind is WHITE:
                self.over_backdrop, camouflaged = True, False
            inner = [line for box in _inside(run, "txbxContent") for line in self._box(box, behind)]
            if deleted or camouflaged or is_concealed(properties):
                unseen[-1] += text
                # Word shows no trace of these, but white or tiny text still parts two words.
                if not deleted and "vanish" not in properties and re.search(r"\s", text):
                    shown.append("" if shown and shown[-1].endswith(" ") else " ")
            else:
                doubled = unseen[-1] and shown and shown[-1].endswith(" ")
                shown.append(text.removeprefix(" ") if doubled else text)
                unseen.append(unseen.pop() + text if text.isspace() else "")
            if deleted or value(run, "rPr/vanish") in ("", "1", "true"):
                self.hidden.append("\n".join(inner))
            else:
                boxes += inner
        self.hidden += filter(str.strip, unseen)
        line = "".join(shown).strip()
        label = self._numbering.next_label([paragraph, *styles]) if line else ""
        yield label + line
        yield from boxes

    def _equation(self, element: _Element, styles: list[_Element], behind: Colour | None) -> str:
        if element.tag == "r":
            text, look = "".join(map(_characters, element)), self._styles.of_run(element, styles)
            deleted = next(element.iterancestors(*_DELETED), None) is not None
            if not (deleted or is_concealed(look) or is_camouflaged(look, behind)):
                return text
            self.hidden.append(text)
            return ""
        signs = {x.tag: x.get("val", "") for x in element.iterfind(f"{element.tag}Pr/*")}
        parts = [self._equation(x, styles, behind) for x in element if not x.tag.endswith("Pr")]
        return linear(element.tag, parts, signs)

    def _box(self, box: _Element, behind: Colour | None) -> Iterator[str]:
        shape = next(box.iterancestors("wsp", "shape", "rect", "roundrect", "oval"), None)
        return self.blocks(box, behind if shape is None else _fill(shape, behind))


def _characters(element: _Element) -> str:
    if element.tag in ("t", "delText"):
        return element.text or ""
    if element.tag == "ruby":
        return "".join(text.text or "" for text in element.iterfind("rubyBase//t"))
    if element.tag == "sym" and element.get("font") == "Wingdings":
        return {"FE": "☒", "FD": "☒", "A8": "☐", "6F": "☐", "FC": "✓", "FB": "✗"}.get(
            element.get("char", "")[-2:].upper(), ""
        )
    if (box := element.find("ffData/checkBox")) is not None:
        state = value(box, "checked")
        return "☒" if (value(box, "default") if state is None else state) in ("", "1") else "☐"
    if entries := element.findall("ffData/ddList/listEntry"):
        chosen = value(element, "ffData/ddList/result") or value(element, "ffData/ddList/default")
        return next(
            (x.get("val", "") for n, x in enumerate(entries) if str(n) == (chosen or "0")), ""
        )
    return _CHARACTERS.get(element.tag, "")
