"""Well-formed, fictional inputs for the fuzzer to start from."""

import io
import json
import zipfile
from datetime import datetime
from functools import cache
from pathlib import Path

import msgforge

import onrecord
from onrecord.cases.bodies import Body
from onrecord.rubrics.loading import parse_rubric
from tests.support import documents, histories, providers

BUNDLE = Path(__file__).parent.parent / "record" / "format-1" / "readable.zip"
CASE = "case-d31157e9d6075359fbf03943"
PIN = "afcb88183b8fbd0022b6194d8f481e7ab654db6f5f969e6d9bf7b37f74608efd"

_RUBRIC = """\
name: refund
budget: {questions: 3, time: 2d}
decision: {pass: 0.8, reject: 0.2}
criteria:
  - id: order
    text: |
      The order is given.
    weight: 2
    check: {pattern: 'A-\\d+'}
    actions: {sufficient: [{tool: refund, arguments: {id: "{order}"}}], weak: [ask, stop]}
variants:
  - id: shop
    when: It is a shop.
    criteria: [{id: size, text: Its size., levels: {1: None, 2: All}, bar: 2}]
"""
_ROWS = [
    ["id", "text", "weight", "required", "level 1", "level 2", "variant", "email"],
    ["order", "The order is given.", 2, True, "None", "All", "Junior", "ada@example.com"],
    ["item", "=A1&B1", 0.5, "no", datetime(2030, 1, 2), None, None, None],  # noqa: DTZ001
]
_PARAGRAPHS = (
    '<w:p><w:pPr><w:pStyle w:val="Heading1"/><w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/>'
    '</w:numPr></w:pPr><w:r><w:rPr><w:vanish/><w:color w:val="FFFFFF"/><w:sz w:val="2"/></w:rPr>'
    "<w:t>Hidden</w:t></w:r><w:ins><w:r><w:t>New</w:t><w:tab/><w:br/></w:r></w:ins><w:del><w:r>"
    '<w:delText>Old</w:delText><w:sym w:char="F0B7"/></w:r></w:del></w:p>',
    '<w:tbl><w:tr><w:trPr><w:gridBefore w:val="1"/></w:trPr><w:tc><w:tcPr><w:gridSpan w:val="2"/>'
    '<w:shd w:fill="000000"/></w:tcPr><w:p><w:r><w:t>Cell</w:t></w:r></w:p></w:tc></w:tr></w:tbl>',
    "<w:p><m:oMath><m:f><m:num><m:r><m:t>3</m:t></m:r></m:num><m:den/></m:f></m:oMath><w:r>"
    '<w:fldChar><w:ffData><w:ddList><w:result w:val="0"/><w:listEntry w:val="Yes"/></w:ddList>'
    "</w:ffData></w:fldChar></w:r></w:p>",
)
_OPEN_DOCUMENT = (
    '<text:list><text:list-item><text:p text:style-name="A">One<text:s/></text:p></text:list-item>'
    '</text:list><table:table><table:table-column table:number-columns-repeated="2"/>'
    '<table:table-row table:number-rows-repeated="2"><table:table-cell><text:p>Cell</text:p>'
    "</table:table-cell></table:table-row></table:table>",
    '<style:style style:name="A" style:parent-style-name="A">'
    '<style:text-properties fo:color="#ffffff" style:text-position="super"/></style:style>',
)
_PAGE = (
    "<html><meta charset=utf-8><style>@media screen{.a>p:not(.b){color:#fff;font:0/0 a}}"
    ":root{--c:rgb(1 2 3/50%)}b{color:var(--c);opacity:.01;position:absolute;left:-99em}</style>"
    "<div class=a style='background:hsl(0,0%,100%);clip:rect(0,0,0,0)'><p hidden>One<b>two</b>"
    "<ol start=3><li value=9>x</ol><table><tr><td colspan=2>y<td>z</table><pre> a\n b</pre>"
    "<blockquote>q</blockquote><img alt=pic><select><option selected>o</select></div>"
)


def rubrics():
    as_json = parse_rubric(_RUBRIC).model_dump_json(exclude_defaults=True)
    table = "id,text,weight,required,level 1,level 2\norder,The order is given.,2,yes,None,All\n"
    return _encoded(_RUBRIC, as_json, table, "name: a\ncriteria:\n- &a {id: b, text: c}\n")


def subject_tables():
    table = 'id,name,email,variant,notes\n1,Ada Quill,ada@example.com,junior,"Two\nlines"\n'
    return [
        *_encoded(table, "sep=;\n" + table.replace(",", ";"), "id,file\n1,a.txt\nTotal,\n"),
        table.replace(",", "\t").encode("utf-16"),
    ]


@cache
def office(kind):
    data = {
        "docx": lambda: documents.word("Hello", *_PARAGRAPHS),
        "xlsx": lambda: documents.workbook(_ROWS),
        "odt": lambda: documents.open_document(*_OPEN_DOCUMENT),
    }[kind]()
    with zipfile.ZipFile(io.BytesIO(data)) as file:
        members = {name: file.read(name) for name in file.namelist()}
    if kind == "docx":  # The template's 400 KB of styles would slow every run.
        del members["word/stylesWithEffects.xml"]
        members["word/styles.xml"] = (
            f'<w:styles {documents.WORD_NAMESPACES}><w:style w:type="paragraph" '
            'w:styleId="Heading1"><w:name w:val="heading 1"/><w:basedOn w:val="Normal"/>'
            '<w:rPr><w:sz w:val="28"/></w:rPr></w:style></w:styles>'
        ).encode()
    return members


def parts(kind):
    read = ("document", "sheet", "Strings", "styles", "numbering", "workbook", "content.xml")
    return [
        name.encode() + b"\n" + data
        for name, data in office(kind).items()
        if any(word in name for word in read)
    ]


def pages():
    return _encoded(_PAGE)


def emails():
    body = "Hé\n\nOn Monday, Bo wrote:\n> earlier\n-- \nAda"
    attached = {"é.txt": b"x"}
    return [
        documents.email(body, subject="Ré: order", html=_PAGE, attachments=attached),
        documents.email(body, headers={"Auto-Submitted": "auto-replied", "Cc": "a@example.com"}),
        documents.email(
            "See below\n\n_____\nFrom: Bo <help@example.org>\nSent: 4 March 2024 09:12\n"
            "Subject: order\n\nWhich?\n--- Forwarded message ---\nFrom: a\nTo: b",
            subject="Re: order",
        ),
    ]


def rich_texts():
    return _encoded(
        r"{\rtf1\ansi{\colortbl;\red255\green255\blue255;}{\header A}{\cf1 b}\v c\plain "
        r"\'e9\u233?\cell\row{\*\annotation d}\fs2 e}"
    )


def outlook_mails():
    message = msgforge.Message(subject="Re: é", text_body="Hé", to=[("a@example.com", "Ada")])
    return [message.attach_bytes("a.txt", b"x").as_bytes()]


def texts():
    markdown = "# Title\n<!-- hidden -->\n```\ncode\n```\n[a]: # (b)\n"
    resume = json.dumps({"basics": {"name": "Ada"}, "work": [{"name": "A", "highlights": ["b"]}]})
    return [*_encoded(markdown, resume), *subject_tables(), "Café".encode("cp1252")]


def transcripts():
    call = {"function": {"name": "f", "arguments": "{}"}}
    turns = [
        {"role": "user", "content": [{"type": "text", "text": "Hi"}]},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "model", "parts": [{"functionCall": {"name": "f"}}, {"toolResult": {"error": 1}}]},
        {"type": "ai", "data": {"content": [{"type": "tool-f", "output": {"type": "json"}}]}},
        {"role": "user", "content": [{"type": "tool_result", "content": "password: tea4two"}]},
    ]
    node = {"message": {"author": {"role": "user"}, "content": {"parts": ["Hi"]}}, "parent": None}
    return _encoded(
        json.dumps({"system": "Be kind.", "messages": turns}),
        "\n".join(map(json.dumps, turns)),
        json.dumps({"mapping": {"a": node}, "current_node": "a"}),
    )


def secrets():
    return _encoded(
        "password: tea4two\nAuthorization: Bearer abcdefghij0123456789\ncvv 123",
        '{"api_key": "abcdefghij0123456789", "url": "https://ada:tea4two@example.com/"}',
        "-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n5555-5555-5555-4444",
    )


def replies():
    verdict = providers.verdict("order", "sufficient", "A-17", evidence="e1", score=2, question="?")
    said = providers.verdicts(verdict).text
    fenced = f"<think>Hm.</think>\n```json\n{said}\n```"
    return _encoded(said, fenced, providers.pick("o0123456789", 0.5).text)


def quotes():
    return _encoded("“can’t ﬁnd 2.5…”\nI can't  find 2.5 of it.", "STRASSE é\nDie Straße e\u0301.")


@cache
def entries():
    with zipfile.ZipFile(BUNDLE) as file:
        return [file.read(name) for name in file.namelist() if name.startswith("entries/")]


def bodies():
    record = histories.History(histories.rubric()).answer(order="sufficient").record
    return [Body(events=(event,)).encode() for _, event in record.events]


def datasets():
    folders = sorted((Path(onrecord.__file__).parent / "evals" / "sets").glob("*/"))
    return [
        (each / "criteria.json").read_bytes()
        + b"\0"
        + (each / "cases.jsonl").read_bytes().partition(b"\n")[0]
        for each in folders
    ]


def _encoded(*texts):
    return [text.encode() for text in texts]
