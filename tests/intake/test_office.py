import io
import zipfile
from datetime import datetime

import pytest
from docx.enum.style import WD_STYLE_TYPE
from openpyxl.styles import Font, PatternFill

from onrecord.intake.docx import read_docx
from onrecord.intake.reading import read_bytes
from onrecord.intake.xlsx import read_xlsx
from tests.support.documents import archive, word, workbook

WHITE = '<w:color w:val="FFFFFF"/>'


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs):
    return f"<w:p>{''.join(runs)}</w:p>"


def table(*rows, cell=""):
    cells = ("".join(f"<w:tc><w:tcPr>{cell}</w:tcPr>{x}</w:tc>" for x in row) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


def text_box(inner, fill="<a:noFill/>"):
    content = f"<w:txbxContent>{inner}</w:txbxContent>"
    return paragraph(
        "<w:r><mc:AlternateContent><mc:Choice Requires='wps'><w:drawing><wps:wsp>"
        f"<wps:spPr>{fill}</wps:spPr><wps:txbx>{content}</wps:txbx></wps:wsp></w:drawing>"
        f"</mc:Choice><mc:Fallback><w:pict><v:shape><v:textbox>{content}</v:textbox></v:shape>"
        "</w:pict></mc:Fallback></mc:AlternateContent></w:r>"
    )


def lines(content):
    return list(filter(None, content.text.split("\n")))


def test_headers_tables_text_boxes_and_footers_are_read_once_and_in_order():
    def margins(document):
        document.sections[0].header.paragraphs[0].text = "Ada Quill"
        document.sections[0].footer.paragraphs[0].text = "References on request"

    grid = [[paragraph(run(x)) for x in row] for row in (("Skill", "", "Years"), ("Go", "a", "4"))]
    data = word("Before", table(*grid), text_box(paragraph(run("Boxed"))), "After", edit=margins)
    assert lines(read_docx(data).content) == [
        *("Ada Quill", "Before", "Skill |  | Years", "Go | a | 4"),
        *("Boxed", "After", "References on request"),
    ]


def test_a_table_that_lays_out_the_page_is_read_by_column():
    left = "".join(paragraph(run(f"Job {number}")) for number in range(5))
    content = read_docx(word(table([left, paragraph(run("Skills"))]))).content
    assert lines(content) == ["Job 0", "Job 1", "Job 2", "Job 3", "Job 4", "Skills"]


@pytest.mark.parametrize(
    "unseen",
    [
        run("Expert", "<w:vanish/>"),
        run("Expert", WHITE),
        run("Expert ", "<w:strike/>"),
        run("Expert", "<w:dstrike/>"),
        run("Expert", '<w:sz w:val="2"/>'),
        run("Expert", '<w:rStyle w:val="Ghost"/>'),
        run("Expert", '<w:color w:val="000000"/><w:highlight w:val="black"/>'),
        "<w:del><w:r><w:delText>Expert</w:delText></w:r></w:del>",
    ],
)
def test_word_text_that_cannot_be_seen_is_set_aside(unseen):
    def ghost(document):
        document.styles.add_style("Ghost", WD_STYLE_TYPE.CHARACTER).font.hidden = True

    data = word(paragraph(run("Junior "), unseen, f"<w:ins>{run('clerk')}</w:ins>"), edit=ghost)
    content = read_docx(data).content
    assert (content.text, content.hidden) == ("Junior clerk", ("Expert",))


@pytest.mark.parametrize(
    "block",
    [
        table([paragraph(run("Ada", WHITE))], cell='<w:shd w:val="clear" w:fill="1F3864"/>'),
        paragraph('<w:pPr><w:shd w:val="clear" w:fill="000000"/></w:pPr>', run("Ada", WHITE)),
        text_box(
            paragraph(run("Ada", WHITE)), '<a:solidFill><a:srgbClr val="202020"/></a:solidFill>'
        ),
        paragraph(run("Ada", '<w:vanish w:val="0"/>')),
    ],
)
def test_white_on_a_dark_ground_is_visible_in_word(block):
    content = read_docx(word(block)).content
    assert (content.text, content.hidden) == ("Ada", ())


def test_white_text_beside_a_floating_banner_is_kept_with_a_warning():
    banner = paragraph(
        '<w:r><w:drawing><wp:anchor behindDoc="1"><wp:extent cx="7000000" cy="900000"/><wps:wsp>'
        '<wps:spPr><a:solidFill><a:srgbClr val="202020"/></a:solidFill></wps:spPr></wps:wsp>'
        "</wp:anchor></w:drawing></w:r>",
        run("Ada", WHITE),
    )
    content = read_docx(word(banner)).content
    assert content.text == "Ada"
    assert "may lie over a shape" in content.warnings[0]


def test_a_header_that_is_switched_off_is_set_aside():
    def unused(document):
        document.sections[0].first_page_header.paragraphs[0].text = "Expert"

    content = read_docx(word("Clerk", edit=unused)).content
    assert (content.text, content.hidden) == ("Clerk", ("Expert",))


def test_list_numbers_are_worked_out():
    def lists(document):
        for text, style in (("Term", "List Number"), ("Fee", "List Number"), ("X", "List Bullet")):
            document.add_paragraph(text, style)

    assert lines(read_docx(word(edit=lists)).content) == ["1. Term", "2. Fee", "- X"]


def test_comments_are_left_out_with_a_warning_and_kept_for_the_redactor():
    def comment(document):
        document.add_comment(document.paragraphs[0].runs, "Ask about this")

    extraction = read_docx(word("Clerk", edit=comment))
    assert extraction.content.text == "Clerk"
    assert extraction.content.warnings == ("its comments were not read",)
    assert any("Ask about this" in text for text in extraction.omitted)


def test_cells_read_as_the_sheet_shows_them():
    def formats(book):
        for cell, pattern in (("B1", "0%"), ("C1", '"$"#,##0.00'), ("D1", "00000")):
            book.active[cell].number_format = pattern

    data = workbook([[datetime(2024, 3, 1), 0.07, 12.5, 501, 0.1 + 0.2, True]], formats)  # noqa: DTZ001
    assert read_xlsx(data).content.text == "2024-03-01 | 7% | $12.5 | 00501 | 0.3 | TRUE"


def test_hidden_sheets_rows_columns_and_white_cells_are_set_aside():
    def hide(book):
        sheet = book.active
        sheet.row_dimensions[2].hidden = True
        sheet.column_dimensions["B"].hidden = True
        sheet["A3"].font = sheet["A1"].font = Font(color="FFFFFF")
        sheet["A1"].fill = PatternFill("solid", fgColor="000080")
        book.create_sheet("Notes").append(["sheet"])
        book["Notes"].sheet_state = "veryHidden"
        book.create_sheet("Totals").append(["Sum", 3])

    data = workbook([["Name", "column", "Age"], ["row"], ["white", None, 40]], hide)
    content = read_xlsx(data).content
    assert content.text == "## Sheet\nName | Age\n | 40\n\n## Totals\nSum | 3"
    assert content.hidden == ("column", "row", "white", "sheet")


def test_a_formula_without_a_saved_result_is_not_silently_empty():
    content = read_xlsx(workbook([["Total", "=1+2"]])).content
    assert "no saved result" in content.warnings[0]


def field(choice):
    entries = "".join(f'<w:listEntry w:val="{each}"/>' for each in ("None", "Lapsed", "Valid"))
    data = f"<w:ffData><w:ddList>{choice}{entries}</w:ddList></w:ffData>"
    return f'<w:r><w:fldChar w:fldCharType="begin">{data}</w:fldChar></w:r>'


def math(tag, properties="", **parts):
    inner = "".join(f"<m:{x}><m:r><m:t>{text}</m:t></m:r></m:{x}>" for x, text in parts.items())
    return f"<m:oMath><m:{tag}><m:{tag}Pr>{properties}</m:{tag}Pr>{inner}</m:{tag}></m:oMath>"


@pytest.mark.parametrize(
    ("inner", "text"),
    [
        (field('<w:result w:val="2"/>'), "Valid"),
        (field('<w:default w:val="1"/>'), "Lapsed"),
        (field(""), "None"),
        (
            "<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr>"
            f"<w:sdtContent>{run('Choose an item.')}</w:sdtContent></w:sdt>",
            "",
        ),
        (math("f", num="a+1", den="4"), "(a+1)/4"),
        (run("2") + math("f", num="1", den="2"), "2 1/2"),
        (math("sSup", e="10", sup="3"), "10^3"),
        (math("rad", deg="", e="16"), "√16"),
        (math("rad", deg="3", e="8"), "8^(1/3)"),
        (math("d", '<m:begChr m:val="["/><m:endChr m:val="]"/>', e="x"), "[x]"),
        (math("nary", '<m:chr m:val="∑"/>', sub="i=1", sup="n", e="i"), "∑_(i=1)^n i"),
        (run("10") + run("6", '<w:vertAlign w:val="superscript"/>'), "10^6"),
        (run("1") + run("st", '<w:vertAlign w:val="superscript"/>'), "1st"),
    ],
)
def test_choices_and_equations_keep_their_meaning(inner, text):
    assert read_docx(word(paragraph(run("Is "), inner))).content.text == f"Is {text}".strip()


def test_the_main_part_may_have_any_name():
    with zipfile.ZipFile(io.BytesIO(word("Clerk"))) as file:
        members = {
            name.replace("document.xml", "a.xml"): file.read(name).replace(b"/document.", b"/a.")
            for name in file.namelist()
        }
    assert read_bytes(archive(members), "cv")[0].content.text == "Clerk"
