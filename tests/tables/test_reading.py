import csv
import io
import zipfile
from datetime import date

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord.errors import InputError
from onrecord.tables.reading import find_table, open_sheets


def table_in(content):
    if isinstance(content, openpyxl.Workbook):
        content.save(out := io.BytesIO())
        content = out.getvalue()
    sheets = open_sheets(content, "t", 100_000)
    return find_table(sheets, "t", lambda cells: len({"id", "note"} & set(cells)))


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.text('ab ,;|\t"\né').map(str.strip), min_size=1, max_size=4),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_the_csv_module_writes_is_read_back(notes, separator, quoting):
    rows = [(str(number), note) for number, note in enumerate(notes)]
    out = io.StringIO()
    csv.writer(out, delimiter=separator, quoting=quoting).writerows([("id", "note"), *rows])
    table = table_in(out.getvalue().encode())
    assert [(row.cells, row.fault) for row in table.rows] == [(row, None) for row in rows]


def test_an_unclosed_quote_spoils_only_its_own_row():
    table = table_in(b'id,note\n1,"open\n2,"two\nlines"\n3,last\n')
    assert [(row.line, bool(row.fault)) for row in table.rows] == [
        (2, True),
        (3, False),
        (5, False),
    ]


def test_a_title_that_resembles_the_header_does_not_replace_it():
    assert table_in(b"id,Spring intake\n\nid,note\n1,a\n").header.line == 3


def test_a_row_that_resembles_the_header_does_not_replace_it():
    assert table_in(b"id,kind\nid,note\n").header.line == 1


def test_cells_are_read_as_the_spreadsheet_shows_them():
    book = workbook(["id", "note"], [7, 0.3], [0.1 + 0.2, date(2026, 1, 2)], [10**14, True])
    book.active["A2"].number_format = "000"
    book.active["B2"].number_format = "0%"
    assert [row.cells for row in table_in(book).rows] == [
        ("007", "30%"),
        ("0.3", "2026-01-02"),
        ("100000000000000", "TRUE"),
    ]


def test_a_merged_cell_speaks_for_every_row_it_spans():
    book = workbook(["id", "note"], ["a", "shared"], ["b"], ["c"])
    book.active.merge_cells("B2:B3")
    assert [row.cells[1] for row in table_in(book).rows] == ["shared", "shared", ""]


def test_a_formula_without_a_value_is_not_an_empty_cell():
    (row,) = table_in(workbook(["id", "note"], ["a", "=1+1"])).rows
    assert "column B was never calculated" in row.fault


def test_two_candidate_sheets_are_ambiguous_until_one_is_hidden():
    book = workbook(["Read me"])
    for title in ("Old", "New"):
        book.create_sheet(title).append(["id", "note"])
        book[title].append([title, "x"])
    with pytest.raises(InputError, match='"Old" and "New" could each be the table'):
        table_in(book)
    book["Old"].sheet_state = "hidden"
    assert table_in(book).rows[0].cells == ("New", "x")


@pytest.mark.parametrize(("size", "cause"), [(10**6, "too large"), (1, "not an XLSX workbook")])
def test_other_archives_are_refused(size, cause):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a", bytes(size))
    with pytest.raises(InputError, match=cause):
        table_in(out.getvalue())
