"""RTF. striprtf gives the text; marks put in beforehand say which of it cannot be seen."""

import re
from collections.abc import Iterator

from striprtf.striprtf import remove_pict_groups, rtf_to_text

from onrecord.intake.extraction import Extraction, extracted, row, versions
from onrecord.intake.visibility import SMALLEST_POINTS, WHITE, Colour, blends_in

_HIDE, _SHOW, _CELL = "\ue000", "\ue001", "\ue002"
_TOKEN = re.compile(
    r"(?:\\\*\s*)?\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|\\.|[{}]|[\x80-\xff]", re.DOTALL
)
_SWITCHES = ("v", "deleted", "strike", "striked")
_GROUNDS = ("highlight", "chcbpat", "cb", "cbpat")
# striprtf skips the groups that these words open, though a reader sees their text.
_MARGINS = ("header", "headerr", "footer", "footerr", "shptxt")
_REWRITTEN = dict.fromkeys(_MARGINS, r"\par ") | dict.fromkeys(("shp", "shpinst", "pntext"), "")
_REWRITTEN |= {"cell": _CELL, "nestcell": _CELL, "footnote": " [", "fldinst": r"\*\x "}
_NOT_READ = {
    r"\annotation": "its comments were not read",
    r"\objdata": "an object embedded in it was not read",
    r"\pict": "its pictures were not read",
    r"\mmath": "its equations were not read",
    r"\ffres": "the choices in its form fields were not read",
}


def read_rtf(data: bytes) -> Extraction:
    source = remove_pict_groups(data.decode("latin-1"))
    text = rtf_to_text("".join(_marked(source)), errors="replace")
    unseen = re.compile(f"{_HIDE}([^{_SHOW}]*){_SHOW}?")
    shown = unseen.sub(lambda match: re.sub(f"[^\n{_CELL}]", "", match[1]), text).replace(_SHOW, "")
    shown = re.sub(f"(?<!\\s)\\s++(?=[]{_CELL}])|(?<=\\S ) (?=\\S)", "", shown)
    lines = (row(x.split(_CELL)) if _CELL in x else x.rstrip() for x in shown.split("\n"))
    return extracted(
        re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip(),
        "application/rtf",
        versions("rtf/1", "striprtf"),
        hidden=[re.sub(f"[{_HIDE}{_CELL}]", " ", passage) for passage in unseen.findall(text)],
        warnings=[warning for word, warning in _NOT_READ.items() if word.encode() in data],
        omitted=[re.sub(r"\\[a-z]+-?\d* ?|[{}]|[0-9a-f]{64,}", " ", source)],
    )


def _marked(source: str) -> Iterator[str]:
    table = re.search(r"\\colortbl([^{}]*(?:\{[^{}]*\}[^{}]*)*)", source)
    colours: dict[int, Colour] = {}
    for number, entry in enumerate(table[1].split(";") if table else ()):
        if rgb := re.search(r"\\red(\d{1,3})\s*\\green(\d{1,3})\s*\\blue(\d{1,3})", entry):
            colours[number] = (int(rgb[1]), int(rgb[2]), int(rgb[3]))
    # Shaded cells and shapes are not followed, so with any of them the page's colour is not known.
    page = None if re.search(r"\\(?:clcbpat[1-9]|shp\b)", source) else WHITE
    groups: list[dict[str, int]] = [{}]
    position, hiding = 0, False
    for token in _TOKEN.finditer(source):
        word, written = token[1], token[0]
        if written == "{":
            groups.append(dict(groups[-1]))
        elif written == "}" and len(groups) > 1:
            written = "]}" if groups.pop().get("footnote") == len(groups) else written
        elif word == "footnote":
            groups[-1][word] = len(groups) - 1
        elif word == "super" and re.fullmatch(r"\d.?|-\d", source[token.end() : token.end() + 2]):
            written += "^"
        elif word == "plain":
            groups[-1] = {key: groups[-1].get(key, 0) for key in ("cbpat", "footnote")}
        elif word == "pard":
            groups[-1]["cbpat"] = 0
        elif word in (*_SWITCHES, *_GROUNDS, "cf", "fs"):
            groups[-1][word] = int(token[2] or 1)
        elif written >= "\x80":
            written = f"\\'{ord(written):02x}"
        yield source[position : token.start()] + _REWRITTEN.get(word, written)
        position, state = token.end(), groups[-1]
        ground = next((colours.get(state[x]) for x in _GROUNDS if state.get(x)), page)
        tiny = state.get("fs", 24) < 2 * SMALLEST_POINTS
        faint = blends_in(colours.get(state.get("cf", -1)), ground)
        if hiding != (tiny or faint or any(map(state.get, _SWITCHES))):
            hiding = not hiding
            yield _HIDE if hiding else _SHOW
    yield source[position:]
