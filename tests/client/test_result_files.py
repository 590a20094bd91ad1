import csv
import io
import json
from contextlib import closing
from datetime import datetime

import openpyxl
import pytest

from onrecord.catalog.catalog import Catalog
from onrecord.catalog.results import Query
from onrecord.cli.overview import show_cases, show_results
from onrecord.client.result_files import encode
from onrecord.settings import Settings
from tests.support.nurses import MemoryKeys, nurse, nursing, said

FORMULA = '=HYPERLINK("https://example.com","Zoë")'


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    typed = {id: {"value": {"type": t}} for id, t in (("start", "date"), ("email", "email"))}
    rubric = nursing("years", "pay", "ward", "calm", **typed)
    answers = {"pay": {"amount": 38000, "currency": "GBP"}, "start": "2031-05-03"}
    with closing(Catalog.open(Settings(home=tmp_path_factory.mktemp("home")))) as catalog:
        catalog.unlock(MemoryKeys())
        for each in (
            nurse(
                "007", rubric, ward="P8M", email="z@example.com", terms={"name": FORMULA}, **answers
            ),
            nurse("#N/A", rubric, years=said("P8M", "negative"), ward="a\x1b[2J\n_x0041_"),
        ):
            catalog.index.note(each.record)
        return catalog.results.page(Query("nurse"), catalog.results.columns("nurse"))


def test_csv_has_one_heading_for_each_column_and_runs_no_formula(results):
    reader = csv.DictReader(io.StringIO(encode(results, "csv").decode("utf-8-sig"), newline=""))
    first, second = reader
    assert len(set(reader.fieldnames)) == len(reader.fieldnames)
    assert (first["name"], first["email value"], first["ward"]) == (
        f"'{FORMULA}",
        "z@example.com",
        "P8M",
    )
    assert (first["pay"], first["pay currency"], first["start"]) == ("38000", "GBP", "2031-05-03")
    assert [second[f"years{each}"] for each in ("", " days", " state")] == [
        "8 months",
        "243.333",
        "negative",
    ]


def test_a_workbook_keeps_text_as_text_and_numbers_and_dates_as_such(results):
    header, *rows = openpyxl.load_workbook(io.BytesIO(encode(results, "xlsx"))).active.rows
    first, second = ({h.value: cell for h, cell in zip(header, row, strict=True)} for row in rows)
    for cell, text in (
        (first["Name"], FORMULA),
        (first["Subject"], "007"),
        (second["Name"], "#N/A"),
    ):
        assert (cell.value, cell.data_type) == (text, "s")
    assert (first["pay"].value, first["start"].value) == (38000, datetime(2031, 5, 3))  # noqa: DTZ001
    assert second["Years on a ward"].value == "8 months"
    assert second["ward"].value == "a\ufffd[2J\n_x005F_x0041_"


def test_json_lines_keep_the_values_as_a_case_has_them(results):
    first, second = map(json.loads, encode(results, "jsonl").splitlines())
    assert (first["name"], first["values"]["pay"]["amount"]) == (FORMULA, 38000)
    assert (second["values"]["years"], second["bounds"]) == ("P8M", list(results.items[1].bounds))


def test_no_list_shows_a_bare_score_for_a_case_that_is_partly_scored(results, capsys):
    show_results(results)
    show_cases(results.items)
    shown = capsys.readouterr().out
    assert results.items[0].score == 1 and shown.count("0.67 to 1.00 (67% covered)") == 2
    assert len(shown.splitlines()) == 6 and "\x1b" not in shown and "8 months (negative)" in shown


def test_a_file_says_who_withdrew_and_which_values_a_model_read(results):
    first = results.items[0]
    start = first.criteria["start"].model_copy(update={"read_by_model": True})
    changes = {"reason": "withdrawn", "criteria": first.criteria | {"start": start}}
    table = results.model_copy(update={"items": (first.model_copy(update=changes),)})
    (row,) = csv.DictReader(io.StringIO(encode(table, "csv").decode("utf-8-sig"), newline=""))
    assert (row["ending"], row["read_by_model"]) == ("withdrawn", "start")
