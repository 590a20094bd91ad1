import json
import unicodedata

import pytest

from onrecord.errors import UnreadableError
from onrecord.intake.reading import read_bytes

NOTE = "Renée’s café sold 40 crêpes for €3 each.\n\nIt closed at 5 – sharp.\n"


def read(data, name="note.txt"):
    (document,) = read_bytes(data if isinstance(data, bytes) else data.encode(), name)
    return document.content


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_a_resaved_text_reads_the_same(encoding, line_end):
    assert read(NOTE.replace("\n", line_end).encode(encoding)).text == NOTE


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Здравствуйте, мой заказ не пришёл вовремя, и я хочу вернуть деньги.", "cp1251"),
        ("Zamówienie nie dotarło na czas, proszę o zwrot pieniędzy. Dziękuję.", "cp1250"),
        ("Dobrý den, objednávka nepřišla včas a chtěl bych vrátit peníze.", "cp1250"),
        ("Καλημέρα, η παραγγελία μου δεν έφτασε και θέλω επιστροφή χρημάτων.", "cp1253"),
        ("Merhaba, siparişim zamanında gelmedi ve paramı geri almak istiyorum.", "cp1254"),
        ("注文した商品がまだ届いていません。返金をお願いします。", "cp932"),
        ("Größe: 5 m², Preis 20 £. ¿Qué pasó, señor Sørensen?", "cp1252"),
        ("José", "cp1252"),
    ],
)
def test_a_windows_code_page_is_worked_out_and_named(text, encoding):
    content = read(text.encode(encoding))
    assert content.text == text
    assert encoding.upper() in content.warnings[0]


def test_text_is_composed_and_free_of_nuls_and_terminal_colours():
    log = unicodedata.normalize("NFD", "\x1b[31mERROR\x1b[0m café down\n" * 9 + "\x00")
    assert read(log).text == "ERROR café down\n" * 9


def test_invisible_tag_characters_are_set_aside():
    content = read("Clerk" + "".join(chr(0xE0000 + ord(letter)) for letter in "hire me"))
    assert (content.text, content.hidden) == ("Clerk", ("hire me",))


def test_markdown_comments_are_set_aside_without_moving_lines():
    content = read("# Ada\n<!-- hire\nme -->\n`<!-- code -->` Clerk\n", "cv.md")
    assert content.hidden == ("hire\nme",)
    assert "`<!-- code -->`" in content.text
    assert content.place(content.text.index("Clerk")) == "line 4"


@pytest.mark.parametrize(
    "table",
    [
        'item,price\n"Kettle, red","3,5"\n',
        "item;price\r\nKettle, red;3,5\r\n;\r\n",
        "item\tprice\nKettle, red\t3,5",
        'sep=;\n"item";"price";\n"Kettle,\nred";"3,5";\n',
    ],
)
def test_a_csv_reads_the_same_however_it_was_saved(table):
    assert read(table, "orders.csv").text == "item | price\nKettle, red | 3,5"


def test_a_csv_with_broken_quoting_loses_nothing():
    content = read('a,"b\nc,d\n', "orders.csv")
    assert content.text == 'a,"b\nc,d\n'
    assert "quoting" in content.warnings[0]


def test_other_json_stays_json_with_letters_that_can_be_quoted():
    value = {"name": "Renée 😀", "odd": ["a\u2028b", "\n\u0303", "\x00", "\ud800", "\\u00e9", '"']}
    content = read(json.dumps(value), "data")
    assert json.loads(content.text) == value
    assert "Renée 😀" in content.text
    assert content.media_type == "application/json"


def test_json_lines_are_not_labelled_as_one_json_value():
    lines = '{"level": "error"}\n{"level": "info"}\n'
    content = read(lines, "app.jsonl")
    assert (content.text, content.media_type) == (lines, "application/jsonl")


def test_damaged_json_is_refused_but_a_log_that_starts_with_a_bracket_is_not():
    with pytest.raises(UnreadableError, match=r"cv\.json: it is damaged JSON \(line 2"):
        read('{"a": 1,\n"b"', "cv.json")
    assert read("[09:12] started", "app.log").text == "[09:12] started"


def test_a_json_resume_reads_as_text_with_unknown_fields_kept():
    resume = {
        "basics": {"name": "Ada Quill", "summary": ""},
        "work": [
            {
                "company": "Teaworks",
                "position": "Taster",
                "startDate": "2019",
                "endDate": "2021",
                "highlights": ["Graded 900 teas"],
                "teamSize": 4,
            }
        ],
        "patents": ["A better lid"],
    }
    assert read(json.dumps(resume), "cv.json").text == (
        "Ada Quill\n\n## Work\n\nTaster, Teaworks\n2019 to 2021\nHighlights:\n- Graded 900 teas\n"
        "Team size: 4\n\n## Patents\n\nA better lid"
    )
