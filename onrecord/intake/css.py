"""As much of the CSS cascade as it takes to tell whether an element's text can be seen."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import tinycss2
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError
from tinycss2.color4 import parse_color

from onrecord.intake.visibility import BLACK, SMALLEST_POINTS, WHITE, Colour, blends_in

_SCREEN_WIDTH = 1280
_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "rem": 16}
_PIXELS |= {"vw": 12.8, "vh": 8}
_INVISIBLE = ("hidden", "collapse")
_OFFSETS = ("left", "top", "right", "margin-left", "margin-top", "text-indent")
_COLLAPSED = re.compile(
    r"rect\((?:[01](?:px)?[ ,]*){4}\)|inset\((?:50|100)%\)|circle\(0(?:px|%)?\)"
    r"|scale[xy]?\(0[,)]|translate[xy]?\(-\d{4}|opacity\(0%?\)"
)

_Rank = tuple[bool, bool, tuple[int, int, int]]
"""Important, inline, then specificity. Among equals, the later declaration wins."""


@dataclass(frozen=True)
class Appearance:
    """What an element passes down to its children."""

    removed: bool = False
    visible: bool = True
    pixels: float = 16
    ink: Colour | None = BLACK
    ink_opacity: float = 1
    opacity: float = 1
    background: Colour | None = WHITE
    preformatted: bool = False
    variables: Mapping[str, str] = field(default_factory=dict)

    @property
    def hides_text(self) -> bool:
        return (
            self.removed
            or not self.visible
            or self.pixels * 0.75 < SMALLEST_POINTS
            or self.opacity * self.ink_opacity < 0.1
            or blends_in(self.ink, self.background)
        )


class Cascade:
    def __init__(self, tree: LexborHTMLParser, linked: str) -> None:
        self._declared: defaultdict[int, list[tuple[_Rank, str, str]]] = defaultdict(list)
        own = (x.text() for x in tree.css("style") if _applies(x.attributes.get("media") or "all"))
        for sheet in (linked, *own):
            for selector, declarations in _rules(tinycss2.parse_stylesheet(sheet)):
                self._add(tree, selector, declarations)

    def _add(self, tree: LexborHTMLParser, selector: str, block: str) -> None:
        try:
            nodes = tree.css(selector)
        except SelectolaxError:
            return  # Browsers also skip what they cannot parse.
        weight = _specificity(selector)
        ranked = [((vital, False, weight), key, text) for vital, key, text in _declarations(block)]
        for node in nodes:
            self._declared[node.mem_id] += ranked

    def style(self, node: LexborNode) -> dict[str, str]:
        attributes = node.attributes
        inline = _declarations(attributes.get("style") or "")
        ranked = [((vital, True, (0, 0, 0)), name, text) for vital, name, text in inline]
        ordered = sorted([*self._declared.get(node.mem_id, ()), *ranked], key=lambda x: x[0])
        return _presentational(node.tag, attributes) | {name: text for _, name, text in ordered}


def appearance(style: Mapping[str, str], parent: Appearance) -> Appearance:
    if not style:
        return parent
    own = {name: text for name, text in style.items() if name.startswith("--")}
    variables = {**parent.variables, **own} if own else parent.variables
    style = {name: _substituted(text, variables) for name, text in style.items()}
    pixels = _length(style.get("font-size"), parent.pixels)
    ink, ink_opacity = parent.ink, parent.ink_opacity
    if style.get("color", "inherit") not in ("inherit", "currentcolor", "unset"):
        ink, ink_opacity = _colour(style["color"]) or (None, 1)
    if "text" in (style.get("background-clip"), style.get("-webkit-background-clip")):
        ink, ink_opacity = None, 1  # The background shows through transparent letters.
    visibility = style.get("visibility", "inherit")
    opacity = None if "animation" in style else _length(style.get("opacity"), 1)
    return Appearance(
        removed=parent.removed or _is_removed(style),
        visible=parent.visible if visibility == "inherit" else visibility not in _INVISIBLE,
        pixels=parent.pixels if pixels is None else pixels,
        ink=ink,
        ink_opacity=ink_opacity,
        opacity=parent.opacity * (1 if opacity is None else opacity),
        background=_background(style, parent.background),
        preformatted=style.get("white-space", "pre" * parent.preformatted).startswith("pre"),
        variables=variables,
    )


def _is_removed(style: Mapping[str, str]) -> bool:
    def any_under(names: Iterable[str], pixels: float) -> bool:
        return any((x := _length(style.get(name))) is not None and x < pixels for name in names)

    clips = any(style.get(f"overflow{axis}") in ("hidden", "clip") for axis in ("", "-x", "-y"))
    effects = " ".join(style.get(name, "") for name in ("clip", "clip-path", "transform", "filter"))
    placed = style.get("position") in ("absolute", "fixed")
    return (
        style.get("display") == "none"
        or style.get("content-visibility") == "hidden"
        or "line-through" in style.get("text-decoration", style.get("text-decoration-line", ""))
        or (clips and any_under(("height", "width", "max-height", "max-width"), 2))
        or any_under(_OFFSETS, -900)
        or (placed and (_length(style.get("left")) or 0) > 4 * _SCREEN_WIDTH)
        or bool(_COLLAPSED.search(effects))
    )


def _background(style: Mapping[str, str], behind: Colour | None) -> Colour | None:
    paint = style.get("background-color", "")
    if re.search(r"url\(|gradient\(|var\(", paint + style.get("background-image", "")):
        return None
    for part in re.findall(r"[#\w-]+(?:\([^()]*\))?", paint):
        if found := _colour(part):
            colour, alpha = found
            if alpha == 1 or behind is None:
                return colour if alpha == 1 else None
            red, green, blue = (
                a * alpha + b * (1 - alpha) for a, b in zip(colour, behind, strict=True)
            )
            return red, green, blue
    return None if "(" in paint else behind


def _presentational(tag: str | None, attributes: Mapping[str, str | None]) -> dict[str, str]:
    """The style that a tag or its attributes imply, which any rule overrides."""
    style = {}
    if "hidden" in attributes or (tag == "dialog" and "open" not in attributes):
        style["display"] = "none"
    if tag in ("s", "strike", "del"):
        style["text-decoration"] = "line-through"
    if tag in ("pre", "textarea"):
        style["white-space"] = "pre"
    if tag == "a" and "href" in attributes:
        style["color"] = "blue"
    if attributes.get("background"):
        style["background-image"] = "url()"
    ink = {"font": "color", "body": "text"}.get(tag or "", "")
    for attribute, name in (("bgcolor", "background-color"), (ink, "color")):
        if text := (attributes.get(attribute) or "").strip().lower():
            style[name] = f"#{text}" if re.fullmatch("[0-9a-f]{6}", text) else text
    return style


def _rules(rules: Iterable[Any]) -> Iterator[tuple[str, str]]:
    for rule in rules:
        if rule.type == "qualified-rule":
            block = _serialized(rule.content)
            selectors: list[list[Any]] = [[]]
            for token in rule.prelude:
                if token == ",":
                    selectors.append([])
                else:
                    selectors[-1].append(token)
            yield from ((_serialized(selector), block) for selector in selectors if selector)
        elif rule.type == "at-rule" and rule.content:
            on_screen = rule.lower_at_keyword == "media" and _applies(_serialized(rule.prelude))
            if on_screen or rule.lower_at_keyword in ("layer", "supports"):
                yield from _rules(tinycss2.parse_rule_list(rule.content))


def _serialized(tokens: Iterable[Any]) -> str:
    sound = (token for token in tokens if token.type not in ("error", "comment"))
    return str(tinycss2.serialize(sound)).strip()


def _applies(media: str) -> bool:
    """Whether a media query matches a desktop screen in light mode."""

    def matches(query: str) -> bool:
        widths = [
            (bound, _length(size, 16) or 0)
            for bound, size in re.findall(r"(min|max)-(?:device-)?width\s*:\s*([\w.]+)", query)
        ]
        fits = all((bound == "min") == (size <= _SCREEN_WIDTH) for bound, size in widths)
        other = re.search(r"print|speech|dark|portrait|reduce|forced|width\s*<", query)
        return (fits and not other) != query.strip().startswith("not ")

    return any(map(matches, media.lower().split(",")))


@lru_cache(maxsize=4096)
def _declarations(block: str) -> tuple[tuple[bool, str, str], ...]:
    found = []
    for item in tinycss2.parse_blocks_contents(block):
        if item.type == "declaration":
            name, text = item.lower_name, _serialized(item.value).lower()
            if name == "font" and (size := re.search(r"[\d.]+(?:[a-z]+|%)|(?<!\S)0(?=[/ ])", text)):
                name, text = "font-size", size[0]
            name = {"background": "background-color"}.get(name, name)
            found.append((item.important, name, text))
    return tuple(found)


def _specificity(selector: str) -> tuple[int, int, int]:
    types = re.findall(r"(?:^|[\s>+~(])[A-Za-z]", selector)
    return selector.count("#"), len(re.findall(r"[.\[]|:(?!not|is|where)", selector)), len(types)


def _substituted(text: str, variables: Mapping[str, str]) -> str:
    for _ in range(3):  # Variables may refer to each other, even in a circle.
        if "var(" in text and len(text) < 500:
            text = re.sub(
                r"var\(\s*(--[\w-]+)\s*(?:,([^()]*))?\)",
                lambda match: variables.get(match[1]) or (match[2] or match[0]).strip(),
                text,
            )
    return text


def _length(text: str | None, relative_to: float | None = None) -> float | None:
    if not (match := re.fullmatch(r"(-?(?:\d{1,9}(?:\.\d+)?|\.\d+))([a-z]*|%)", text or "")):
        return None
    number, unit = float(match[1]), match[2]
    if unit == "%":
        return None if relative_to is None and number else number * (relative_to or 0) / 100
    if unit == "em":
        return number * (16 if relative_to is None else relative_to)
    return number * _PIXELS[unit] if unit in _PIXELS else None


@lru_cache(maxsize=4096)
def _colour(text: str) -> tuple[Colour, float] | None:
    try:
        colour = parse_color(text)
        red, green, blue = (255 * (channel or 0) for channel in colour.to("srgb").coordinates)
    except (AttributeError, NotImplementedError, ValueError):
        return None  # Not a colour, or one in a space that cannot be converted.
    return (red, green, blue), colour.alpha
