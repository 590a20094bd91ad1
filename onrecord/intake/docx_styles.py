"""What Word's styles and numbering definitions do to a paragraph or run."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from lxml.etree import _Element

from onrecord.intake.visibility import SMALLEST_POINTS, Colour, blends_in, from_hex

_OFF = ("0", "false", "off")
_HIGHLIGHTS = {"white": "FFFFFF", "black": "000000"}
_ROMAN = (("c", 100), ("xc", 90), ("l", 50), ("xl", 40), ("x", 10), ("ix", 9), ("v", 5), ("iv", 4))


def value(element: _Element | None, path: str, attribute: str = "val") -> str | None:
    found = None if element is None else element.find(path)
    return None if found is None else found.get(attribute, "")


def shading(properties: _Element | None, behind: Colour | None) -> Colour | None:
    if value(properties, "shd") == "solid":
        return from_hex(value(properties, "shd", "color"))
    return from_hex(value(properties, "shd", "fill")) or behind


class Styles:
    def __init__(self, root: _Element) -> None:
        styles = root.findall("style")
        self._by_id = {style.get("styleId"): style for style in styles}
        self._defaults = root.findall("docDefaults/rPrDefault")
        normal = (s for s in styles if s.get("type") == "paragraph" and s.get("default") == "1")
        self._normal = next((style.get("styleId") for style in normal), None)

    def chain(self, name: str | None) -> Iterator[_Element]:
        """A style and those it is based on, nearest first."""
        for _ in range(20):  # A damaged file can base a style on itself.
            if name is None or (style := self._by_id.get(name)) is None:
                return
            yield style
            name = value(style, "basedOn")

    def of_paragraph(self, paragraph: _Element) -> list[_Element]:
        return list(self.chain(value(paragraph, "pPr/pStyle") or self._normal))

    def of_run(self, run: _Element, inherited: Iterable[_Element]) -> dict[str, _Element]:
        """The run properties in force, by tag."""
        owners = [run, *self.chain(value(run, "rPr/rStyle")), *inherited, *self._defaults]
        return {item.tag: item for owner in reversed(owners) for item in owner.iterfind("rPr/*")}


def is_concealed(properties: dict[str, _Element]) -> bool:
    """Marked hidden, struck out, too small, or squeezed to nothing."""
    settings = {tag: item.get("val", "") for tag, item in properties.items()}
    size, width = settings.get("sz", ""), settings.get("w", "")
    return (
        any(settings.get(tag, "off") not in _OFF for tag in ("vanish", "strike", "dstrike"))
        or (size.isdecimal() and int(size) / 2 < SMALLEST_POINTS)
        or (width.isdecimal() and int(width) < 15)
        or ("textFill" in properties and properties["textFill"].find("noFill") is not None)
    )


def is_camouflaged(properties: dict[str, _Element], background: Colour | None) -> bool:
    """Word's automatic colour always contrasts, so only a chosen colour can blend in."""
    if "color" not in properties:
        return False
    if "shd" in properties:
        background = shading(properties["shd"].getparent(), background)
    if "highlight" in properties and (name := properties["highlight"].get("val", "")) != "none":
        background = from_hex(_HIGHLIGHTS.get(name))
    return blends_in(from_hex(properties["color"].get("val")), background)


class Numbering:
    """List labels. Word stores none of them, and contracts refer to their clauses by them."""

    def __init__(self, root: _Element) -> None:
        self._lists = {item.get("numId"): item for item in root.iterfind("num")}
        self._definitions = {x.get("abstractNumId"): x for x in root.iterfind("abstractNum")}
        self._counts: defaultdict[str | None, dict[int, int]] = defaultdict(dict)

    def next_label(self, owners: list[_Element]) -> str:
        """`owners` are a paragraph and its styles, nearest first."""
        name = next(filter(None, (value(x, "pPr/numPr/numId") for x in owners)), None)
        if name is None or (instance := self._lists.get(name)) is None:
            return ""
        depth = _number(next(filter(None, (value(x, "pPr/numPr/ilvl") for x in owners)), None), 0)
        shared = value(instance, "abstractNumId")
        definition = self._definitions.get(shared, instance)
        levels = {_number(level.get("ilvl"), 0): level for level in definition.iter("lvl")}
        if value(levels.get(depth), "numFmt") in (None, "bullet"):
            return "- "
        restart = value(instance, f"lvlOverride[@ilvl='{depth}']/startOverride")
        counts = self._counts[shared if restart is None else f"restarted {name}"]
        first = _number(restart or value(levels[depth], "start"), 1)
        counts[depth] = counts.get(depth, first - 1) + 1
        for deeper in [level for level in counts if level > depth]:
            del counts[deeper]

        def counter(match: re.Match[str]) -> str:
            level = int(match[1]) - 1
            return _formatted(counts.get(level, 1), value(levels.get(level), "numFmt") or "")

        return re.sub(r"%(\d)", counter, value(levels[depth], "lvlText") or "") + " "


def _number(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 5 else default


def _formatted(number: int, style: str) -> str:
    text = str(number)
    if style.endswith("Letter"):
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif style.endswith("Roman"):
        text = ""
        for numeral, worth in (*_ROMAN, ("i", 1)):
            times, number = divmod(number, worth)
            text += numeral * times
    return text.upper() if style.startswith("upper") else text
