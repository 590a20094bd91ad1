"""RTF, OpenDocument and XLS keep the same meaning, and hide the same text, as DOCX and XLSX."""

import io
import zipfile
from datetime import date

import pytest
import xlwt

from onrecord.errors import UnreadableError
from onrecord.intake.detection import detect
from onrecord.intake.isolation import parse
from tests.support.documents import archive, old_workbook, open_document

COLOURS = r"{\colortbl;\red255\green255\blue255;\red0\green0\blue90;}"


def read(data):
    return parse(detect(data, "file"), data).content


def rtf(body):
    fonts = r"{\fonttbl{\f0\fcharset0 Arial;}{\f1\fcharset204 Arial;}}"
    return read(rf"{{\rtf1\ansi\ansicpg1252{fonts}{COLOURS}{body}}}".encode("latin-1"))


def test_rtf_keeps_its_letters_tables_margins_and_boxes():
    content = rtf(
        r"{\header Ada Quill\par}Caf\'e9 é {\f1\'c4\'e0} \u-10179?\u-8704?\par "
        r"\trowd Skill\par\cell 10{\super 6}{\footnote\plain Or so\par}\cell\row "
        r"{\listtext 1.\tab}Term"
        r'{\field{\*\fldinst{HYPERLINK "http://a.example"}}{\fldrslt{ here}}}'
        r"{\shp{\*\shpinst{\sp{\sn a}{\sv 1}}{\shptxt Boxed}}{\shprslt Boxed}}"
        r"{\*\annotation Ask}"
    )
    assert content.text == "Ada Quill\nCafé é Да 😀\nSkill | 10^6 [Or so]\n1.\tTerm here\nBoxed"
    assert content.warnings == ("its comments were not read",)


@pytest.mark.parametrize(
    "unseen",
    [
        *(r"{\v Expert}", r"\v Expert\v0 ", r"\strike Expert\plain ", r"{\deleted Expert}"),
        *(r"{\cf1 Expert}", r"{\fs2 Expert}", r"{\cf2\highlight2 Expert}"),
    ],
)
def test_rtf_text_that_is_hidden_or_struck_out_is_set_aside(unseen):
    content = rtf(rf"Junior {unseen}{{\cf1\highlight2 clerk}}")
    assert (content.text, content.hidden) == ("Junior clerk", ("Expert",))


def test_an_odt_keeps_its_lists_tables_notes_and_choices():
    content = read(
        open_document(
            '<text:h>Ada<text:s/>Quill</text:h><text:list text:style-name="L"><text:list-item>'
            "<text:p>R&amp;D<text:note><text:note-citation>1</text:note-citation><text:note-body>"
            "<text:p>Unpaid</text:p></text:note-body></text:note></text:p></text:list-item>"
            "</text:list><table:table><table:table-row><table:table-cell><text:p>Licence</text:p>"
            "</table:table-cell><table:table-cell><text:p><text:drop-down><text:label/>"
            "Valid</text:drop-down><office:annotation><text:p>Check</text:p></office:annotation>"
            "</text:p></table:table-cell></table:table-row></table:table>"
            '<text:p>10<text:span text:style-name="S">6</text:span></text:p>',
            '<text:list-style style:name="L"><text:list-level-style-number text:level="1"/>'
            '</text:list-style><style:style style:name="S"><style:text-properties '
            'style:text-position="super 58%"/></style:style>',
        )
    )
    assert content.text == "Ada Quill\n\n1. R&D [Unpaid]\n\nLicence | Valid\n\n10^6"
    assert content.warnings == ("its comments were not read",)


@pytest.mark.parametrize(
    "look",
    [
        *('fo:color="#ffffff"', 'fo:font-size="2pt"', 'text:display="none"'),
        'style:text-line-through-style="solid"',
    ],
)
def test_odt_text_that_is_hidden_or_struck_out_is_set_aside(look):
    styles = (
        f'<style:style style:name="A"><style:text-properties {look}/></style:style>'
        '<style:style style:name="B" style:parent-style-name="A"/>'
    )
    body = '<text:p>Junior <text:span text:style-name="B">Expert</text:span> clerk</text:p>'
    content = read(open_document(body, styles))
    assert (content.text, content.hidden) == ("Junior clerk", ("Expert",))


def cell(text, attributes=""):
    return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"


def sheet(*rows):
    columns = '<table:table-column/><table:table-column table:visibility="collapse"/>'
    lines = "".join(f"<table:table-row {each}</table:table-row>" for each in rows)
    return open_document(f"<table:table>{columns}{lines}</table:table>", kind="spreadsheet")


def test_an_ods_reads_as_the_sheet_shows_it():
    day = cell("03/01/24", 'office:value-type="date" office:date-value="2024-03-01"')
    twice = cell("7%", 'table:number-columns-repeated="2"')
    empty = '<table:table-cell table:number-columns-repeated="16000"/>'
    content = read(
        sheet(
            f">{day}{cell('column')}{twice}{empty}",
            f'table:visibility="collapse">{cell("row")}',
            f'table:number-rows-repeated="1048000">{empty}',
        )
    )
    assert (content.text, content.hidden) == ("2024-03-01 | | 7% | 7%", ("column", "row"))


def test_an_ods_cell_with_only_a_value_is_read():
    number = '<table:table-cell office:value-type="float" office:value="41.5"/>'
    assert read(sheet(f">{number}")).text == "41.5"


def test_an_odt_formula_is_read_from_its_own_part():
    data = open_document('<text:p>Is <text:object text:href="./F/"/></text:p>')
    with zipfile.ZipFile(file := io.BytesIO(data), "a") as package:
        package.writestr("F/content.xml", "<math><mfrac><mn>3</mn><mn>4</mn></mfrac></math>")
    assert read(file.getvalue()).text == "Is 3/4"


def test_an_ods_is_refused_by_what_its_repeats_expand_to():
    with pytest.raises(UnreadableError, match="expands"):
        read(sheet(f'table:number-rows-repeated="999999999">{cell("x")}'))


def test_an_encrypted_opendocument_says_so():
    members = {"mimetype": "x", "content.xml": "x", "META-INF/manifest.xml": "<encryption-data/>"}
    with pytest.raises(UnreadableError, match="encrypted"):
        read(archive(members))


def test_an_xls_reads_as_the_sheet_shows_it():
    def more(book):
        first = book.get_sheet(0)
        for column, (value, pattern) in enumerate([(date(2024, 3, 1), "M/D/YY"), (0.07, "0%")]):
            first.write(2, column * 2, value, xlwt.easyxf(num_format_str=pattern))
        first.write(2, 3, "white", xlwt.easyxf("font: colour white"))
        first.row(1).hidden = first.col(1).hidden = True
        notes = book.add_sheet("Notes")
        notes.write(0, 0, "sheet")
        notes.visibility = 1

    content = read(old_workbook([["Zoë", "column", 40, True], ["row"]], more))
    assert content.text == "Zoë | 40 | TRUE\n2024-03-01 | 7%"
    assert content.hidden == ("column", "row", "white", "sheet")
