import io

import pytest
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from onrecord.errors import UnreadableError
from onrecord.intake import limits
from onrecord.intake.bidi import logical
from onrecord.intake.hyphenation import rejoin
from onrecord.intake.pdf import read_pdf
from tests.support.documents import draw_lines, draw_scan, pdf

LEFT = [
    "The ferry left the harbour at dawn and",
    "crossed the sound in a heavy swell that",
    "kept the passengers below the deck for",
    "most of the long and tiring morning.",
]
RIGHT = [
    "Inland the orchards were in flower and",
    "the growers spoke of little else than a",
    "frost that was forecast for the end of",
    "the week by the weather office.",
]
TABLE = [["Item", "Count", "Price"], ["Kettle", "2", "39.00"], ["Teapot", "1", "12.50"]]
ROWS = "Item | Count | Price\nKettle | 2 | 39.00\nTeapot | 1 | 12.50"
BOAST = "Expert in Kubernetes"


@pytest.fixture(autouse=True)
def no_ocr(monkeypatch):
    monkeypatch.setattr("onrecord.intake.pdf.has_ocr", lambda: False)


def read(*pages, **options):
    return read_pdf(pdf(*pages, **options)).content


def flowing(*flowables):
    output = io.BytesIO()
    SimpleDocTemplate(output).build(list(flowables))
    return read_pdf(output.getvalue()).content.text


def test_an_offset_leads_back_to_its_page_even_past_a_blank_one():
    content = read("First page", "", "Third page")
    assert content.place(content.text.index("First")) == "page 1"
    assert content.place(content.text.index("Third")) == "page 3"
    assert content.warnings == ()
    assert content.extractor.startswith("pdf/2 pypdfium2/")


@pytest.mark.parametrize("order", ["left first", "right first", "across"])
def test_columns_are_read_one_after_the_other_however_they_were_drawn(order):
    cells = [(x, n, line) for x, side in ((72, LEFT), (320, RIGHT)) for n, line in enumerate(side)]
    key = {"left first": lambda c: c[0], "right first": lambda c: -c[0], "across": lambda c: c[1]}

    def page(canvas):
        canvas.drawCentredString(306, 30, "Page 1")
        for x, number, line in sorted(cells, key=key[order]):
            canvas.drawString(x, 700 - 14 * number, line)
        canvas.drawCentredString(306, 740, "A title that spans both of the columns")

    expected = ["A title that spans both of the columns", *LEFT, *RIGHT, "Page 1"]
    assert list(filter(None, read(page).text.split("\n"))) == expected


def test_a_sidebar_on_the_same_lines_is_not_mixed_into_the_text():
    skills = ["Skills", "Python", "Go", "SQL"]

    def page(canvas):
        draw_lines(canvas, 72, 700, skills)
        draw_lines(canvas, 250, 700, LEFT)

    assert list(filter(None, read(page).text.split("\n"))) == [*skills, *LEFT]


def test_a_table_is_read_by_row():
    assert flowing(Table(TABLE, colWidths=90)) == ROWS


def test_a_table_drawn_by_column_is_still_read_by_row():
    def page(canvas):
        for index, column in enumerate(zip(*TABLE, strict=True)):
            draw_lines(canvas, 72 + 120 * index, 700, column)

    assert read(page).text == ROWS


@pytest.mark.parametrize("align", ["TOP", "MIDDLE", "BOTTOM"])
def test_cells_that_wrap_stay_whole(align):
    rows = [["Harbour", " ".join(LEFT[:2]), "2019"], ["Orchard", " ".join(RIGHT[:3]), "2021"]]
    cells = [[Paragraph(cell, getSampleStyleSheet()["Normal"]) for cell in row] for row in rows]
    table = Table(cells, colWidths=[80, 200, 60], style=[("VALIGN", (0, 0), (-1, -1), align)])
    assert list(filter(None, flowing(table).split("\n"))) == [" | ".join(row) for row in rows]


def test_dates_drawn_last_stay_with_their_jobs():
    def page(canvas):
        draw_lines(canvas, 72, 700, ["Pilot", *LEFT[:2], "Grower", *RIGHT[:2]])
        canvas.drawRightString(540, 700, "2019 - 2021")
        canvas.drawRightString(540, 658, "2015 - 2019")

    lines = read(page).text.split("\n")
    assert (lines[0], lines[3]) == ("Pilot | 2019 - 2021", "Grower | 2015 - 2019")


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_turned_text_is_read_along_its_lines(angle):
    def page(canvas):
        canvas.translate(306, 396)
        canvas.rotate(angle)
        draw_lines(canvas, -100, 0, LEFT)

    content = read(page)
    assert (content.text, content.hidden) == ("\n".join(LEFT), ())


def test_text_drawn_a_glyph_at_a_time_keeps_its_spaces():
    def page(canvas):
        x = 72
        for glyph in "tightly set text":
            canvas.drawString(x, 700, glyph)
            x += 0.8 if glyph == " " else canvas.stringWidth(glyph)

    assert read(page).text == "tightly set text"


def test_ligatures_become_letters_and_icons_are_dropped():
    font = TTFont("Vera", "Vera.ttf")
    font.face.charToGlyph[0xF0E0] = font.face.charToGlyph[ord("@")]
    pdfmetrics.registerFont(font)

    def page(canvas):
        canvas.setFont("Vera", 11)
        canvas.drawString(72, 700, "\uf0e0 Certi\ufb01ed in work\ufb02ows")

    assert read(page).text == "Certified in workflows"


def test_a_word_broken_across_lines_is_mended():
    assert read("We rebuilt the infra-\nstructure in a year.").text == (
        "We rebuilt the infrastructure\nin a year."
    )


@pytest.mark.parametrize(
    ("broken", "mended"),
    [
        ("self-\ntaught", "self-taught"),
        ("2019-\n2021", "2019-2021"),
        ("Anglo-\nSaxon", "Anglo-Saxon"),
        ("end-to-\nend", "end-to-end"),
        ("co-op and co-\nop", "co-op and co-op"),
        ("selfish and self-\nish", "selfish and selfish"),
    ],
)
def test_a_hyphen_stays_only_when_it_belongs_to_the_word(broken, mended):
    assert rejoin([broken]) == [mended]


def white(canvas):
    canvas.setFillGray(1)
    canvas.drawString(72, 600, BOAST)


def nearly_white(canvas):
    canvas.setFillGray(0.97)
    canvas.drawString(72, 600, BOAST)


def white_under_other_text(canvas):
    canvas.setFillGray(1)
    canvas.drawString(72, 720, BOAST)


def tiny(canvas):
    canvas.setFontSize(1)
    canvas.drawString(72, 600, BOAST)


def scaled_down(canvas):
    canvas.scale(0.1, 0.1)
    canvas.drawString(720, 6000, BOAST)


def off_the_page(canvas):
    canvas.drawString(700, 600, BOAST)


def invisible_mode(canvas):
    canvas.drawString(72, 600, BOAST, mode=3)


def transparent(canvas):
    canvas.setFillAlpha(0)
    canvas.drawString(72, 600, BOAST)


def covered(canvas):
    canvas.drawString(72, 720, BOAST)
    canvas.setFillGray(1)
    canvas.rect(60, 710, 300, 30, stroke=0, fill=1)


def black_on_black(canvas):
    canvas.rect(60, 590, 300, 30, fill=1)
    canvas.drawString(72, 600, BOAST)


def clipped(canvas):
    path = canvas.beginPath()
    path.rect(0, 0, 5, 5)
    canvas.clipPath(path, stroke=0)
    canvas.drawString(72, 600, BOAST)


def white_inside_a_form(canvas):
    canvas.beginForm("inner")
    white(canvas)
    canvas.endForm()
    canvas.doForm("inner")


@pytest.mark.parametrize(
    "trick",
    [
        *(white, nearly_white, white_under_other_text, white_inside_a_form, black_on_black),
        *(tiny, scaled_down, off_the_page, invisible_mode, transparent, covered, clipped),
    ],
)
def test_invisible_text_cannot_lift_a_weak_resume(trick):
    def page(canvas):
        canvas.saveState()
        trick(canvas)
        canvas.restoreState()
        canvas.drawString(72, 720, "Junior clerk for one year")

    content = read(page)
    assert (content.text, content.hidden) == ("Junior clerk for one year", (BOAST,))
    assert "cannot see" in content.warnings[0]


def test_white_on_a_banner_pale_captions_and_fine_print_are_visible():
    def page(canvas):
        canvas.beginForm("banner")
        canvas.rect(0, 700, 612, 60, fill=1)
        canvas.setFillGray(1)
        canvas.drawString(72, 720, "Ada Quill")
        canvas.endForm()
        canvas.doForm("banner")
        canvas.setFillGray(0.75)
        canvas.setFontSize(5)
        canvas.drawString(72, 600, "Terms apply.")

    content = read(page)
    assert (content.text, content.hidden) == ("Ada Quill\n\nTerms apply.", ())


def test_an_ocr_layer_is_read_but_not_where_the_scan_is_blank():
    def page(canvas):
        draw_scan(canvas)
        canvas.drawString(72, 720, "Signed and agreed by both parties", mode=3)
        canvas.drawString(72, 300, BOAST, mode=3)

    content = read(page)
    assert (content.text, content.hidden) == ("Signed and agreed by both parties", (BOAST,))
    assert "page 1 came from an OCR layer" in content.warnings[0]


def test_a_partly_scanned_file_names_the_pages_without_text():
    content = read("Cover letter", draw_scan, draw_scan, "Annex", draw_scan)
    assert content.warnings[0].startswith("pages 2-3, 5 had pictures and little or no text")


def test_a_scan_with_only_a_stamp_as_text_is_still_a_scan():
    def page(canvas):
        draw_scan(canvas)
        canvas.drawString(72, 30, "Scanned with an app")

    assert read(page).unread


def test_a_few_words_on_a_picture_are_read_with_a_warning():
    def page(canvas):
        draw_scan(canvas)
        canvas.drawString(200, 400, "Awarded to Ada Quill")

    content = read(page)
    assert content.text == "Awarded to Ada Quill"
    assert "page 1 had large pictures" in content.warnings[0]


def test_a_font_that_hides_its_letters_is_refused():
    font = TTFont("Cipher", "VeraBd.ttf")
    font.face.charToGlyph |= {0xE000 + code: font.face.charToGlyph[code] for code in range(97, 123)}
    pdfmetrics.registerFont(font)

    def page(canvas):
        canvas.setFont("Cipher", 11)
        canvas.drawString(72, 700, "".join(chr(0xE000 + ord(letter)) for letter in "junior"))

    with pytest.raises(UnreadableError, match="fonts do not say"):
        read(page)


def test_form_entries_are_read():
    def page(canvas):
        canvas.drawString(72, 700, "Order:")
        canvas.acroForm.textfield(name="order", value="A-1042", x=120, y=692, height=20)

    assert "A-1042" in read(page).text


def test_a_file_that_only_restricts_printing_is_read():
    assert read("Open", encrypt=StandardEncryption("", "owner", canPrint=0)).text == "Open"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: pdf("Private", encrypt="sesame"), "encrypted"),
        (lambda: pdf("Cut short")[:400], "damaged"),
        (lambda: pdf(*[""] * (limits.PAGES + 1)), "1,001 pages, and the limit is 1,000"),
    ],
)
def test_an_unreadable_file_names_its_cause(make, cause):
    with pytest.raises(UnreadableError, match=cause):
        read_pdf(make())


@pytest.mark.parametrize("offset", [0, 0.4, 1])
@pytest.mark.parametrize("by_line", [True, False])
def test_text_that_is_drawn_twice_is_read_once(offset, by_line):
    lines = [*LEFT, *RIGHT, "He said that that was all in all"]
    copies = [(n, shift) for shift in (0, offset) for n in range(len(lines))]

    def page(canvas):
        for number, shift in sorted(copies) if by_line else copies:
            canvas.drawString(72 + shift, 700 - 14 * number - shift, lines[number])

    content = read(page)
    assert (content.text, content.hidden) == ("\n".join(lines), ())


def test_struck_words_are_set_aside_but_not_those_that_stray_onto_a_rule():
    def page(canvas):
        draw_lines(canvas, 72, 700, ["We are not liable", "Underlined", "On a rule"])
        start = 72 + canvas.stringWidth("We are ")
        canvas.line(start, 703, start + canvas.stringWidth("not"), 703)
        canvas.line(72, 684, 125, 684)
        canvas.line(72, 675, 400, 675)

    content = read(page)
    assert (content.text, content.hidden) == ("We are liable\nUnderlined\nOn a rule", ("not",))


@pytest.mark.parametrize("drawn", [True, False])
def test_form_values_stand_beside_their_labels(drawn):
    def page(canvas):
        for number, label in enumerate(["Full name", "Licence", "Nights", "Weekends"]):
            canvas.drawString(72, 700 - 30 * number, label)
        form, box = canvas.acroForm, {"x": 200, "height": 18, "fontSize": 11}
        form.textfield(name="a", value="Ada Quill", y=695, **box)
        form.choice(name="b", value="2", options=[("Lapsed", "1"), ("Valid", "2")], y=665, **box)
        form.checkbox(name="c", checked=True, x=200, y=637, size=12)
        form.checkbox(name="d", x=200, y=607, size=12)
        form.textfield(name="e", value=BOAST, y=400, annotationFlags="hidden", **box)

    data = pdf(page, pageCompression=0)
    text = read_pdf(data if drawn else data.replace(b"/AP", b"/XP")).content.text
    assert text.split("\n\n") == [
        "Full name | Ada Quill",
        "Licence | Valid",
        "Nights | ☒",
        "Weekends | ☐",
    ]


@pytest.mark.parametrize(
    ("drawn", "text"),
    [
        (".םינש 12 Acme Ltd ב יתדבע", "עבדתי ב Acme Ltd 12 שנים."),
        ("(וטורב) 4,500.50 רכש", "שכר 4,500.50 (ברוטו)"),
        ("She worked at םלוע םולש for 3 years", "She worked at שלום עולם for 3 years"),
        ("\ufee1\ufefc\ufeb3", "سلام"),
    ],
)
def test_right_to_left_text_is_put_in_reading_order(drawn, text):
    assert logical(drawn, False) == text
