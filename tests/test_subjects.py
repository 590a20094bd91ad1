import openpyxl
import pytest

from onrecord.errors import InputError
from onrecord.subjects import BadRow, Subject, read_subjects, read_uploaded


@pytest.fixture
def read(tmp_path):
    def read(text, *files, encoding="utf-8", variants=()):
        for name in files:
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text("Fictional evidence")
        (tmp_path / "subjects.csv").write_bytes(text.encode(encoding))
        return read_subjects(tmp_path / "subjects.csv", variants)

    return read


def test_a_folder_gives_one_subject_for_each_stem_or_subfolder(tmp_path):
    names = "ana.pdf ana.txt ben/cv.pdf ben/more/a.md ben/Thumbs.db .DS_Store ~$ana.docx cy/.keep"
    for name in names.split():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "ben/loop").symlink_to(tmp_path)
    ana, ben, cy = read_subjects(tmp_path)
    assert (ana.id, [file.name for file in ana.files]) == ("ana", ["ana.pdf", "ana.txt"])
    assert (ben.id, [file.name for file in ben.files]) == ("ben", ["cv.pdf", "a.md"])
    assert cy.id == "cy" and "holds no files" in cy.problem


def test_an_email_names_a_person_before_a_name_does_and_a_subject_line_last(read):
    ann, twice, bo = read("Subject,Name,Email\nHi,Ann,Ann@x.example\nHi,A,ann@X.example\nHi,Bo,\n")
    assert (ann.id, ann.email, ann.former_id) == ("ann@x.example", "Ann@x.example", "Hi")
    assert "line 2 has the same email" in twice.problem and bo.id == "Bo"
    (named,) = read("Name,Email,Notes\nAnn,ann@x.example,Led it\n")
    assert (named.name, named.text) == ("Ann", "Notes: Led it")


def test_each_kind_of_column_goes_to_its_own_field(read, tmp_path):
    text = (
        "Name,E-mail,ID,Variant,Resume,URL,Notes,Empty\n"
        "Ana,ana@example.com,007,graduate,cv\\ana.pdf; b.txt,https://example.com/a;b,Led it,\n"
    )
    assert read(text, "cv/ana.pdf", "b.txt") == [
        Subject(
            id="007",
            place=f"{tmp_path / 'subjects.csv'}:2",
            files=(tmp_path / "cv/ana.pdf", tmp_path / "b.txt"),
            urls=("https://example.com/a;b",),
            text="Name: Ana\nNotes: Led it",
            variant="graduate",
            email="ana@example.com",
            name="Ana",
        )
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "id,Notes\n1E5,Zoë\n007,b\n",
        "sep=;\r\nID;Notes\r\n1E5;Zoë\r\n;\r\n007;b",
        'Spring intake\n\n\t Id \tNotes\t\n\t1E5 \tZoë\t\n\t="007"\tb\t\n\tTotal\t2\t\n',
        "```csv\nid,Notes\n1E5,Zoë,\nid,Notes\n007,b,\n```\n",
    ],
)
def test_resaved_forms_give_the_same_subjects(read, text, encoding):
    subjects = read(text, encoding=encoding)
    assert [(s.id, s.text) for s in subjects] == [("1E5", "Notes: Zoë"), ("007", "Notes: b")]


def test_a_workbook_is_recognised_whatever_it_is_called(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Candidate", "Years"])
    book.active.append([1001, 3.0])
    book.save(tmp_path / "subjects.csv")
    (subject,) = read_subjects(tmp_path / "subjects.csv")
    assert (subject.id, subject.text) == ("1001", "Years: 3")


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        (",,x", "has no id"),
        ("#N/A,,x", "has no id"),
        ("a,,x", "line 2 has the same id"),
        ("b,,led it, twice", "has 4 cells and the header has 3"),
        ("b,x", "has 2 cells and the header has 3"),
        ('b,,"open', "does not close it"),
        ("b,gone.pdf,x", 'there is no file "gone.pdf"'),
        ("b,/,x", 'there is no file "/"'),
    ],
)
def test_one_bad_row_fails_alone(read, row, problem):
    first, bad, last = read(f"id,file,notes\na,,x\n{row}\nz,,x\n")
    assert (type(first), type(bad), type(last)) == (Subject, BadRow, Subject)
    assert problem in bad.problem and bad.place.endswith("subjects.csv:3")


def test_a_comma_parts_files_unless_it_is_in_a_name(read):
    one, two = read('id,files\na,"Lee, A.pdf"\nb,"x.md, y.md"\n', "Lee, A.pdf", "x.md", "y.md")
    assert (len(one.files), len(two.files)) == (1, 2)


def test_an_evidence_column_may_hold_the_text_itself(read):
    prose, missing = read(f"id,evidence\na,{'I led CI/CD work in Node.js ' * 30}\nb,b.pdf\n")
    assert prose.text.startswith("evidence: I led") and isinstance(missing, BadRow)


def test_variants_are_matched_to_the_rubrics_own(read):
    known, unknown = read("id,variant\na,GRADUATE\nb,intern\n", variants=["graduate", "senior"])
    assert known.variant == "graduate" and "graduate, senior" in unknown.problem


@pytest.mark.parametrize(
    ("text", "problem"),
    [("a,b\n1,2\n", "column headed id"), ("id\n", "no subjects"), ("id,ID\n1,2\n", "two columns")],
)
def test_an_unusable_table_is_refused_whole(read, text, problem):
    with pytest.raises(InputError, match=problem):
        read(text)


def test_only_the_foot_of_a_table_can_be_a_total(read):
    assert [each.id for each in read("name,years\nSum,3\nLee,4\nTotal,7\n")] == ["Sum", "Lee"]


def test_an_upload_gives_urls_and_notes_and_never_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").write_text("On the server.")
    table = b"id,file,resume\na,https://example.com/a,notes\nb,notes,\n"
    a, b = read_uploaded(table, "people.csv")
    assert (a.urls, a.files, a.text) == (("https://example.com/a",), (), "resume: notes")
    assert (b.place, "cannot name files" in b.problem) == ("people.csv:3", True)


@pytest.mark.parametrize(("rows", "problem"), [(0, "people.csv"), (2001, "2,001 rows")])
def test_an_upload_that_is_empty_or_too_long_is_refused_whole(rows, problem):
    table = "id\n" + "".join(f"p{n}\n" for n in range(rows))
    with pytest.raises(InputError, match=problem):
        read_uploaded(table.encode(), "people.csv")


@pytest.mark.parametrize("heading", ["Candidate Name ", "Applicant’s full name", "Applicant"])
def test_a_wordy_heading_still_gives_the_name_which_is_not_a_note(read, heading):
    zoe, mo = read(f"{heading},Contact e-mail,From\nZoë,zoe@x.example,A friend\nMo,,\n")
    assert (zoe.id, zoe.name, zoe.notes) == ("zoe@x.example", "Zoë", "From: A friend")
    assert (mo.id, mo.name, mo.email) == ("Mo", "Mo", None)


def test_a_plain_heading_outranks_a_wordy_one_and_keeps_its_ids(read):
    (ann,) = read("Name,Customer name,Work email\nAnn,Acme,ann@x.example\n")
    assert (ann.id, ann.email, ann.notes) == ("Ann", "ann@x.example", "Customer name: Acme")


def test_a_column_that_may_have_been_meant_as_the_name_is_pointed_out():
    warnings = []
    read_uploaded(b"Email,Driver name\na@x.example,Ann\n", "t.csv", (), warnings.append)
    read_uploaded(b"Name,Company name\nAnn,Acme\n", "t.csv", (), warnings.append)
    (warning,) = warnings
    assert warning.startswith('t.csv:1: "Driver name" is read as evidence')
