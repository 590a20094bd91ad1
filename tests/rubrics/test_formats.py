import csv
import io
import json
import unicodedata

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord.errors import RubricError
from onrecord.rubrics.loading import dump_rubric, load_rubric, parse_rubric, shipped_names
from onrecord.rubrics.schema import CallTool, Criterion, Rubric

YAML = """\
name: refund
criteria:
  - {id: order, text: "The café's order, by number", weight: 0.75, levels: {1: None, 5: Given}}
  - {id: reason, text: A reason is given, weight: 0.25, required: false}
"""
CSV = """\
id,text,weight,required,level 1,level 5
order,"The café's order, by number",0.75,yes,None,Given
reason,A reason is given,0.25,no,,
"""
CLEAN = parse_rubric(YAML)
JSON = json.dumps(CLEAN.model_dump(mode="json"), indent="\t")
FORMS = {
    "yaml": YAML,
    "json": JSON,
    "fenced": f"```yaml\n{YAML}```\n",
    "csv": CSV,
    "semicolons": "sep=;\r\nID;Text;Weight;Required;1;5\r\n"
    "order;The café's order, by number;0,75;WAHR;None;Given\r\n;;;;;\r\n"
    "reason;A reason is given;0,25;FALSCH;;\r\n",
    "report": "Refund rubric\nExported by\tAna\n\n"
    "\tCriterion\tDescription\tWeight (%)\tRequired?\t1 - Poor\tLevel_5\tNotes\n"
    "\torder \tThe café's order, by number\t75\tY\tNone\tGiven\tcheck this\n"
    "\treason\tA reason is given\t25%\tN\t\t\t\n\tTotal\t\t100\t\t\t\t\n",
    "one-cell-levels": "text|id|levels|weight|required\n"
    "The café's order, by number|order|1: None; 5: Given|75%|\n"
    "A reason is given|reason||25%|false\n",
}
seeded = settings(max_examples=100, derandomize=True, deadline=None, database=None)


def xlsx(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_the_same_rubric_whatever_its_extension(tmp_path, form, encoding):
    (tmp_path / "refund.txt").write_bytes(FORMS[form].encode(encoding))
    assert load_rubric(tmp_path / "refund.txt").sha256() == CLEAN.sha256()


def test_decomposed_accents_do_not_change_the_digest():
    assert parse_rubric(unicodedata.normalize("NFD", YAML)) == CLEAN


def test_a_workbook_is_the_same_rubric():
    assert parse_rubric(xlsx(csv.reader(io.StringIO(CSV))), "refund.xlsx") == CLEAN


def test_a_workbook_number_has_one_reading_and_the_same_text_has_two():
    header = ["id", "text", "weight"]
    assert parse_rubric(xlsx([header, ["a", "A", 1.234]])).criteria[0].weight == 1.234
    with pytest.raises(RubricError, match="two ways"):
        parse_rubric(xlsx([header, ["a", "A", "1.234"]]))


@pytest.mark.parametrize("header", ["Label,Text", "Criterion,Description", "Name,Requirement"])
def test_a_sheet_with_no_ids_gets_them_from_its_labels(header):
    sheet = f"{header}\nNight shifts,Can work nights\nNight shifts,Has done so\n,Is registered\n"
    assert [(each.id, each.label) for each in parse_rubric(sheet, "r.csv").criteria] == [
        ("night_shifts", "Night shifts"),
        ("night_shifts_2", "Night shifts"),
        ("is_registered", None),
    ]


def test_a_sheet_can_hold_settings_variants_checks_and_actions():
    sheet = """\
Name,hiring
Pass: 70%
reject,40%
Budget questions,4
id,text,variant,when,pattern,actions
skills,Has skills,all,,,weak: escalate
degree,Has a degree,graduate,Just graduated,BSc|MSc,
,,senior,Has worked,,
goal,Has a goal,"Graduate, senior",,,
"""
    assert parse_rubric(sheet, "x.csv") == parse_rubric("""\
name: hiring
decision: {pass: 0.7, reject: 0.4}
budget: {questions: 4}
criteria: [{id: skills, text: Has skills, actions: {weak: [escalate]}}]
variants:
  - id: graduate
    when: Just graduated
    criteria:
      - {id: degree, text: Has a degree, check: {pattern: BSc|MSc}}
      - {id: goal, text: Has a goal}
  - {id: senior, when: Has worked, criteria: [{id: goal, text: Has a goal}]}
""")


@pytest.mark.parametrize(
    ("sheet", "line", "said"),
    [
        ("a,b\n1,2", 1, "no header row"),
        ("id,weight\na,1", 1, 'no "text" column'),
        ("id,text,wieght\na,A,2", 1, 'did you mean "weight"'),
        ("id,text,Text\na,A,B", 1, "two columns"),
        ("id,text,weight\na,A,1\nb,B,1,5", 3, "4 cells"),
        ("id,text,\na,A,\nb,Short, and clear", 3, "under no heading"),
        ('id,text,weight\na,A,"1,234"', 2, "two ways"),
        ("id;text;weight\na;A;1.000", 2, "write 1000 or 1"),
        ("id,text,weight\na,A,30%\nb,B,2", 3, "for all or for none"),
        ("id,text,required\na,A,x\nb,B,", 3, "yes or no in every row"),
        ("id,text\na,#REF!", 2, "correct its formula"),
        ("id,text\na,A\n\na,B", 4, "also on line 2"),
        ("id,text,variant\na,A,graduate", 2, 'has no "when"'),
        ("retension,1y\nid,text\na,A", 1, 'did you mean "retention"'),
    ],
)
def test_what_is_ambiguous_in_a_sheet_gets_a_message(sheet, line, said):
    with pytest.raises(RubricError) as caught:
        parse_rubric(sheet, "r.csv")
    (message,) = str(caught.value).splitlines()
    assert message.startswith(f"r.csv:{line}: ") and said in message


@pytest.mark.parametrize("name", shipped_names())
def test_a_shipped_rubric_survives_dumping(name):
    rubric = load_rubric(name)
    assert parse_rubric(dump_rubric(rubric)) == rubric


awkward = st.text() | st.text("ano01.:#-'\"“” \n\t{}[],&*!|>%~\u0301\x85\u2028")
texts = awkward.filter(lambda text: text.strip())
numbers = st.floats(-1e15, 1e15) | st.integers(-(10**15), 10**15)


@seeded
@given(texts, awkward, awkward | numbers | st.booleans() | st.none(), st.floats(1e-9, 1e6))
def test_any_text_survives_dumping(text, key, value, weight):
    call = CallTool(tool="no", arguments={key: value})
    criterion = Criterion(id="007", text=text, weight=weight, actions={"weak": (call,)})
    rubric = Rubric(name="null", title=text, criteria=(criterion,))
    assert parse_rubric(dump_rubric(rubric)).sha256() == rubric.sha256()


@st.composite
def damaged(draw):
    data = draw(st.sampled_from(list(FORMS.values()))).encode()
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(data)))
        patch = draw(st.binary(max_size=3) | awkward.map(lambda text: text[:4].encode()))
        data = data[:at] + patch + data[at + draw(st.integers(0, 8)) :]
    return data


@seeded
@given(st.binary() | damaged(), st.sampled_from(["r.yaml", "r.json", "r.csv"]))
def test_any_bytes_give_a_rubric_or_a_rubric_error(data, name):
    try:
        assert parse_rubric(data, name).sha256()
    except RubricError as error:
        assert all(line.startswith(f"{name}:") for line in str(error).split("\n"))


def test_a_sheet_can_hold_what_respondents_are_told_and_its_translations():
    sheet = (
        "Language,English\ngreeting,Hello.\nGreeting (de),Hallo.\nclosing.escalated,We will call.\n"
        "FAQ,Is it free?,Yes.\nfaq (de),Ist es kostenlos?,Ja.\n\n"
        "id,text,Question (de),question,help,label\n"
        "order,The order is named.,Welche Bestellung?,Which order?,See the receipt.,Order\n"
    )
    read = parse_rubric(sheet.encode(), "shop.csv")
    (order,), german = read.criteria, read.translations["de"]
    assert (read.language, read.greeting, german.greeting) == ("en", "Hello.", "Hallo.")
    assert (read.faq[0].answer, german.faq[0].answer) == ("Yes.", "Ja.")
    assert (order.question, order.help, order.label) == (
        "Which order?",
        "See the receipt.",
        "Order",
    )
    assert german.criteria["order"].question == "Welche Bestellung?"
    assert read.closing.escalated == "We will call."


def test_a_question_column_with_a_note_in_brackets_is_no_translation_by_itself():
    read = parse_rubric(b"id,text,Question (opt)\norder,It is named.,Which?\n", "shop.csv")
    assert (read.criteria[0].question, read.translations) == ("Which?", {})
