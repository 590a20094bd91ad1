"""A spreadsheet, with one criterion a row, to the nodes that the same rubric has in YAML."""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from babel import Locale

from onrecord.errors import RubricError
from onrecord.rubrics import scalars
from onrecord.rubrics.columns import SETTINGS, Column, labelled, read_columns, translated
from onrecord.rubrics.from_yaml import read_yaml
from onrecord.rubrics.naming import id_from, unused
from onrecord.rubrics.nodes import Fields, Items, Node, Problems, Scalar, closest, excerpt
from onrecord.rubrics.phrasing import keys_of, slug
from onrecord.rubrics.schema import Translation
from onrecord.tables.reading import Table, fold
from onrecord.tables.rows import ERROR_CELL, Row

_MAX_ROWS = 5000
_EVERYONE = ("all", "any", "both", "common", "everyone", "*", "-")
_LEVEL_START = re.compile(r"(?:^|[;|\n]) *+(-?\d{1,4}) *[:=]")

Pairs = list[tuple[Scalar, Node]]


@dataclass
class _Variant:
    line: int
    when: Scalar | None = None
    criteria: list[Node] = field(default_factory=list)


@dataclass
class _Translation:
    settings: Pairs = field(default_factory=list)
    faq: list[Node] = field(default_factory=list)
    criteria: dict[str, Pairs] = field(default_factory=dict)

    def node(self, line: int) -> Fields:
        worded = (_pair(line, id, Fields(line, tuple(e))) for id, e in self.criteria.items())
        faq = _pair(line, "faq", Items(line, tuple(self.faq)))
        criteria = _pair(line, "criteria", Fields(line, tuple(worded)))
        return Fields(line, (*self.settings, faq, criteria))


def read_table(table: Table, problems: Problems) -> Fields:
    top = table.header.line
    if not 1 <= len(table.rows) <= _MAX_ROWS:
        problems.stop(top, f"put between 1 and {_MAX_ROWS:,} criteria under this header, one a row")
    columns = labelled(read_columns(table.header, problems), table.header, table.rows)
    made_ids: set[str] = set()
    _refuse_unclear_cells(table, columns, problems)
    shared: list[Node] = []
    variants: dict[str, _Variant] = {}
    names: dict[str, Scalar] = {}
    translations: dict[str, _Translation] = {}
    for row in table.rows:
        if row.fault:
            problems.add(row.line, row.fault)
            continue
        cells = {each: row.cells[each.position] for each in columns if row.cells[each.position]}
        about = {
            each.key: cells.pop(each)
            for each in list(cells)
            if each.key in ("variant", "when", "rubric")
        }
        if name := about.get("rubric"):
            names.setdefault(name, _text(row.line, name))
        if cells and not any(each.key == "id" for each in columns):
            cells[Column(-1, "id")] = _new_id(cells, made_ids)
        _move_translations(row.line, cells, translations)
        criterion = [_criterion(row.line, cells, problems)] if cells else []
        owners = _variants(row.line, about, variants, problems)
        for criteria in [each.criteria for each in owners] or [shared]:
            criteria += criterion
    pairs = _settings(table.above, translations, problems)
    if translations:
        languages = tuple(_pair(top, code, each.node(top)) for code, each in translations.items())
        pairs.append(_pair(top, "translations", Fields(top, languages)))
    pairs += [_pair(name.line, "name", name) for name in names.values()]
    if not any(key.text == "name" for key, _ in pairs):
        pairs.append(_pair(top, "name", _text(top, slug(PurePath(problems.name).stem) or "rubric")))
    pairs.append(_pair(top, "criteria", Items(top, tuple(shared))))
    entries = tuple(_variant(id, variant) for id, variant in variants.items())
    pairs.append(_pair(top, "variants", Items(top, entries)))
    if problems and not shared and not any(each.criteria for each in variants.values()):
        raise problems.error()
    return Fields(top, tuple(pairs))


def _new_id(cells: dict[Column, str], taken: set[str]) -> str:
    said = {column.key: cell for column, cell in cells.items() if not column.language}
    id = unused(id_from(said.get("label") or said.get("text", "")) or "criterion", taken)
    taken.add(id)
    return id


def _text(line: int, text: str) -> Scalar:
    return Scalar(line, unicodedata.normalize("NFC", text), "quoted")


def _pair(line: int, key: str, value: Node) -> tuple[Scalar, Node]:
    return _text(line, key), value


def _move_translations(
    line: int, cells: dict[Column, str], translations: dict[str, _Translation]
) -> None:
    """Variants may share an id, and then its first row with a translation counts."""
    id = next((cell for column, cell in cells.items() if column.key == "id"), "")
    found: dict[str, Pairs] = {}
    for column in [each for each in cells if each.language]:
        words = _pair(line, column.key, _text(line, cells.pop(column)))
        found.setdefault(column.language or "", []).append(words)
    for language, pairs in found.items():
        translations.setdefault(language, _Translation()).criteria.setdefault(id, pairs)


def _criterion(line: int, cells: dict[Column, str], problems: Problems) -> Fields:
    pairs: Pairs = []
    levels: Pairs = []
    check: Pairs = []
    for column, cell in cells.items():
        if column.is_level:
            levels.append(_pair(line, column.key, _text(line, cell)))
        elif column.key == "levels":
            levels += _levels(line, cell, problems)
        elif column.key == "pattern":
            check.append(_pair(line, "pattern", _text(line, cell)))
        elif column.key in ("schema", "check", "actions"):
            if nested := _nested(line, column.key, cell, problems):
                (check if column.key == "schema" else pairs).append(_pair(line, column.key, nested))
        elif column.key in ("value", "if") and ":" in cell:
            braced = cell if cell.startswith("{") or "\n" in cell else f"{{{cell}}}"
            if nested := _nested(line, column.key, braced, problems):
                pairs.append(_pair(line, column.key, nested))
        else:
            unit = "%" if column.is_percentage and "%" not in cell else ""
            pairs.append(_pair(line, column.key, _text(line, cell + unit)))
    for key, under in (("levels", levels), ("check", check)):
        if under:
            pairs.append(_pair(line, key, Fields(line, tuple(under))))
    return Fields(line, tuple(pairs))


def _levels(line: int, cell: str, problems: Problems) -> Pairs:
    if cell.startswith("{"):
        nested = _nested(line, "levels", cell, problems)
        return list(nested.pairs) if isinstance(nested, Fields) else []
    before, *parts = _LEVEL_START.split(cell)
    if before:
        problems.add(line, 'the levels cannot be read; write them as "1: Not shown; 5: Clear"')
        return []
    return [_pair(line, n, _text(line, t)) for n, t in zip(parts[::2], parts[1::2], strict=True)]


def _nested(line: int, key: str, cell: str, problems: Problems) -> Node | None:
    """YAML or JSON inside one cell."""
    inner = Problems(key)
    try:
        node = read_yaml(cell, inner)
        if inner:
            raise inner.error()
    except RubricError as error:
        cause = str(error).split("\n")[0].split(": ", 1)[1]
        problems.add(line, f'the "{key}" cell is not valid YAML: {cause}')
        return None
    return _on_line(node, line)


def _on_line(node: Node, line: int) -> Node:
    match node:
        case Scalar():
            return replace(node, line=line)
        case Items():
            return Items(line, tuple(_on_line(item, line) for item in node.items))
        case Fields():
            return Fields(
                line, tuple(_pair(line, k.text, _on_line(v, line)) for k, v in node.pairs)
            )


def _variants(
    line: int, about: dict[str, str], variants: dict[str, _Variant], problems: Problems
) -> list[_Variant]:
    """The variants that a row belongs to. None means that it is for every subject."""
    cell, when = about.get("variant", ""), about.get("when")
    if cell.lower() in _EVERYONE and not when and cell not in variants:
        return []
    ids = [each.strip() for each in re.split(r"[,;|\n]", cell) if each.strip()]
    # `Graduate` and `graduate` are one variant, spelt as it first was.
    spellings = {id.casefold(): id for id in variants}
    owners = [variants.setdefault(spellings.get(id.casefold(), id), _Variant(line)) for id in ids]
    if when and len(owners) != 1:
        problems.add(line, '"when" describes one variant; name just that one in "variant"')
    elif when:
        first = owners[0].when = owners[0].when or _text(line, when)
        if first.text != when:
            problems.add(line, f'this variant has another "when" on line {first.line}; keep one')
    return owners


def _variant(id: str, variant: _Variant) -> Fields:
    line = variant.line
    pairs = [_pair(line, "id", _text(line, id))]
    pairs.append(_pair(line, "criteria", Items(line, tuple(variant.criteria))))
    if variant.when:
        pairs.append(_pair(line, "when", variant.when))
    return Fields(line, tuple(pairs))


def _settings(
    above: tuple[Row, ...], translations: dict[str, _Translation], problems: Problems
) -> Pairs:
    """Rows such as `pass, 70%` over the header. Other rows there are titles, and are ignored."""
    paths = {fold(label): path for label, path in SETTINGS.items()}
    pairs: Pairs = []
    sections: dict[str, Pairs] = {}
    faq: list[Node] = []
    for row in above:
        label, *values = row.filled
        if not values and ":" in label:
            label, *values = (each.strip() for each in label.split(":", 1))
        if not any(values):
            continue
        key, language = translated(label, keys_of(Translation)) or (fold(label), None)
        translation = translations.setdefault(language, _Translation()) if language else None
        if key == "faq":
            (translation.faq if translation else faq).extend(_faq(row.line, values, problems))
        elif (path := (key,) if translation else paths.get(key)) is None:
            if (guess := closest(label, SETTINGS)) and abs(len(guess) - len(label)) <= 2:
                problems.add(row.line, f'"{excerpt(label)}" is unknown; did you mean "{guess}"?')
            else:
                problems.ignored.append(_ignored(row.line, label, values))
        elif len(values) > 1 or row.fault:
            problems.add(row.line, f'"{excerpt(label)}" needs its value in one cell; join them')
        else:
            value = _text(row.line, _code(values[0]) if key == "language" else values[0])
            under = sections.setdefault(path[0], []) if len(path) > 1 else pairs
            (translation.settings if translation else under).append(
                _pair(row.line, path[-1], value)
            )
    if faq:
        pairs.append(_pair(faq[0].line, "faq", Items(faq[0].line, tuple(faq))))
    for key, under in sections.items():
        line = under[0][0].line
        pairs.append(_pair(line, key, Fields(line, tuple(under))))
    return pairs


def _ignored(line: int, label: str, values: list[str]) -> str:
    said = f'"{excerpt(label)}: {excerpt(", ".join(values))}" on row {line} is no setting'
    words = label.lower().split()
    meant = next((key for word in words for key in (word, f"{word}s") if key in SETTINGS), None)
    return f"{said}, so it was ignored" + (f'; did you mean "{meant}"?' if meant else "")


def _faq(line: int, values: list[str], problems: Problems) -> list[Node]:
    if len(values) != 2:
        problems.add(line, '"faq" needs two cells after it: a question, and its answer')
        return []
    cells = zip(("question", "answer"), values, strict=True)
    return [Fields(line, tuple(_pair(line, key, _text(line, text)) for key, text in cells))]


def _code(language: str) -> str:
    """A sheet says `Language: English` more often than it gives a code."""
    codes: dict[str, str] = {name.casefold(): code for code, name in Locale("en").languages.items()}
    return codes.get(language.casefold(), language.lower()).partition("_")[0]


def _refuse_unclear_cells(table: Table, columns: list[Column], problems: Problems) -> None:
    rows = [row for row in table.rows if not row.fault]
    at = {column.key: column.position for column in columns if not column.language}
    for row in rows:
        for heading, cell in zip(table.header.cells, row.cells, strict=True):
            if cell and not heading and not (cell.isdigit() and cell == row.cells[0]):
                problems.add(row.line, f'"{excerpt(cell)}" is under no heading; add one above it')
        for cell in (row.cells[position] for position in at.values()):
            if ERROR_CELL.fullmatch(cell):
                problems.add(row.line, f"a cell shows the error {cell}; correct its formula")
        weight = row.cells[at["weight"]] if "weight" in at else ""
        # Only a comma between cells shows that a point is a decimal one, and not for thousands.
        is_clear = table.separator == "," or at.get("weight") in row.decimals
        if not is_clear and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", weight):
            problems.add(row.line, f"the weight is {weight}; {scalars.either_reading(weight)}")
    criteria = [row for row in rows if row.cells[at.get("id", at["text"])]]
    for key in at.keys() & {"required", "scored"}:
        marks = {row.cells[at[key]].lower() for row in criteria}
        if "" in marks and marks - {""} and marks - {""} <= scalars.YES:
            problems.add(
                next(row.line for row in criteria if not row.cells[at[key]]),
                f'"{key}" is empty here and yes elsewhere, but empty means yes too; '
                "write yes or no in every row",
            )
