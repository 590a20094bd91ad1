"""Fictional documents, generated as tests and benchmarks need them."""

import io
import random
import zipfile
from email.message import EmailMessage

import docx
import openpyxl
import xlwt
from docx.oxml import parse_xml
from PIL import Image, ImageDraw
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

WORD_NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" '
    'xmlns:wps="http://schemas.microsoft.com/office/word/2010/wordprocessingShape" '
    'xmlns:wp="http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing" '
    'xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" '
    'xmlns:v="urn:schemas-microsoft-com:vml"'
)
_WORDS = ("the", "team", "moved", "billing", "to", "a", "new", "queue", "and", "cut", "delays")


def pdf(*pages, **options):
    """Each page is a string, or a function that draws on a 612 by 792 point canvas."""
    output = io.BytesIO()
    canvas = Canvas(output, pagesize=(612, 792), invariant=True, **options)
    for page in pages:
        canvas.setFont("Helvetica", 11)
        if isinstance(page, str):
            draw_lines(canvas, 72, 720, page.split("\n"))
        else:
            page(canvas)
        canvas.showPage()
    canvas.save()
    return output.getvalue()


def draw_lines(canvas, x, y, lines):
    for number, line in enumerate(lines):
        canvas.drawString(x, y - 14 * number, line)


def draw_scan(canvas, text="Signed and agreed by both parties"):
    """A picture of a page, with `text` where `drawString(72, 720, text)` would put it."""
    picture = Image.new("L", (612, 792), "white")
    ImageDraw.Draw(picture).text((72, 61), text, font_size=12)
    canvas.drawImage(ImageReader(picture), 0, 0, 612, 792)


def word(*blocks, edit=None):
    """Each block is a paragraph's text, or WordprocessingML that starts with `<w:`."""
    document = docx.Document()
    for block in blocks:
        if block.startswith("<w:"):
            (element,) = parse_xml(f"<w:body {WORD_NAMESPACES}>{block}</w:body>")
            document.element.body.sectPr.addprevious(element)
        else:
            document.add_paragraph(block)
    return _saved(document, edit)


def workbook(rows, edit=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return _saved(book, edit)


def old_workbook(rows, edit=None):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet")
    for number, row in enumerate(rows):
        for column, value in enumerate(row):
            sheet.write(number, column, value)
    return _saved(book, edit)


def open_document(body, styles="", kind="text"):
    prefixes = ("office", "text", "table", "style", "fo")
    namespaces = " ".join(f'xmlns:{each}="urn:{each}"' for each in prefixes)
    content = (
        f"<office:document-content {namespaces}><office:automatic-styles>{styles}"
        f"</office:automatic-styles><office:body><office:{kind}>{body}</office:{kind}>"
        "</office:body></office:document-content>"
    )
    media_type = f"application/vnd.oasis.opendocument.{kind}"
    return archive({"mimetype": media_type, "META-INF/manifest.xml": "", "content.xml": content})


def picture(size=(640, 200), text="", kind="png"):
    image, output = Image.new("RGB", size, "white"), io.BytesIO()
    ImageDraw.Draw(image).text((20, 20), text, "black", font_size=28, spacing=12)
    image.save(output, kind)
    return output.getvalue()


def quotable(content):
    """The text outside a content's context."""
    text = content.text
    for start, end in reversed(content.context):
        text = text[:start] + text[end:]
    return text.strip()


def email(body, *, subject="Order 1042", html=None, attachments=(), headers=()):
    message = EmailMessage()
    message["From"] = "Ada Quill <ada@example.com>"
    message["To"] = "help@example.org"
    message["Subject"] = subject
    for name, value in dict(headers).items():
        message[name] = value
    message.set_content(body)
    if html:
        message.add_alternative(html, subtype="html")
    for name, data in dict(attachments).items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message.as_bytes()


def archive(members):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as file:
        for name, data in members.items():
            file.writestr(name, data)
    return output.getvalue()


def prose(page, lines=45):
    """A page of filler lines, the same for the same page number."""
    chance = random.Random(page)
    return [" ".join(chance.choices(_WORDS, k=14)) for _ in range(lines)]


def _saved(document, edit):
    if edit:
        edit(document)
    output = io.BytesIO()
    document.save(output)
    return output.getvalue()
