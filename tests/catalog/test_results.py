"""Results and search, on both databases, with keys in memory."""

import random
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from onrecord import teams
from onrecord.catalog import ordering, search, tables
from onrecord.catalog.results import Query
from onrecord.errors import InputError, OnrecordError
from onrecord.policy.amendments import Corrected, Readdressed
from onrecord.policy.messages import Cancel
from onrecord.policy.verdicts import Verdict
from onrecord.rubrics.schema import Rubric
from tests.support.histories import NOW, History
from tests.support.nurses import nurse, nursing, said

LATER = {"at": NOW + timedelta(days=1)}


@pytest.fixture
def note(index):
    def note(*histories):
        for each in histories:
            assert index.note(each.record)
        return histories[0]

    return note


@pytest.fixture
def results(catalog):
    def results(rubric="nurse", **asked):
        tables = catalog.results
        return tables.page(Query(rubric, **asked), tables.columns(rubric, asked.get("digest")))

    return results


@pytest.fixture
def subjects(results):
    return lambda *where, **asked: " ".join(r.subject for r in results(where=where, **asked).items)


@pytest.fixture
def ward(note):
    def money(amount):
        return {"amount": amount, "currency": "GBP"}

    def calm(level):
        return Verdict(state="sufficient" if level > 3 else "weak", score=level)

    both = ["Monday", "Friday"]
    note(
        nurse(
            "six", years="P6Y", nights=True, pay=money(41000), ward="ICU", days=both, calm=calm(5)
        ),
        nurse("long", years="P17Y", nights=False, pay=money(9000), ward="Émergency", calm=calm(3)),
        nurse("new", years=said("P8M", "negative"), nights=True, ward="Burns", days=["Friday"]),
        nurse("one", nights=False),
        nurse("none"),
        nurse("elsewhere", nursing(name="porter"), years="P30Y"),
    )


def test_one_good_answer_does_not_outrank_a_whole_interview(ward, results, subjects):
    rows = results().items
    assert [row.subject for row in rows] == ["six", "long", "new", "one", "none"]
    assert (rows[3].score, rows[3].bounds) == (1, (0.2, 1))
    assert subjects(sort="score") == subjects()
    assert (rows[2].values["years"], rows[2].criteria["years"].state) == ("P8M", "negative")
    assert "days" in rows[0].criteria and "days" not in rows[1].criteria


def test_sorts_by_any_field_with_the_unknown_last_and_ties_by_rank(ward, subjects):
    expected = {
        "years": "long six new one none",
        "Years on a ward:asc": "new six long one none",
        "pay": "six long new one none",
        "nights": "six new long one none",
        "nights:asc": "long one six new none",
        "ward": "new long six one none",
        "calm:asc": "long six new one none",
        "name": "long new none one six",
        "subject:desc": "six one none new long",
        "coverage:asc": "none one new six long",
        "lower_bound:asc": "none one new long six",
    }
    found = {sort: subjects(sort=sort) for sort in expected}
    assert found == expected


def test_filters_by_values_states_levels_and_fields_of_the_case(ward, subjects):
    expected = {
        "years>=6y": "six long",
        "years > 72mo": "long",
        "years<7y": "six new",
        "years<=8mo": "new",
        "years=6y": "six",
        "years=5y": "",
        "years!=5y": "six long new",
        "years!=6y": "long new",
        "years=negative": "new",
        "years=not observed": "one none",
        "nights=Yes": "six new",
        "pay<10000": "long",
        "ward=emergency": "long",
        "ward~URN": "new",
        "ward!=icu": "long new",
        "days=friday": "six new",
        "days=Monday": "six",
        "calm>=4": "six",
        "calm state=weak": "long",
        "score>=50%": "six long new",
        "coverage<0.5": "one none",
        "status=closed": "six",
        "outcome!=complete": "long new one none",
        "name~ON": "long one none",
        "opened_at=2026-03-10": "six long new one none",
        "opened_at>2026-03-10": "",
    }
    found = {filter: subjects(filter) for filter in expected}
    assert found == expected
    assert subjects("nights=yes", "years>=2y", sort="pay") == "six"


def test_a_mistake_is_named_with_what_would_do(ward, results):
    for asked, hint in (
        ({"sort": "yeers"}, "criteria are years, nights"),
        ({"sort": "years:up"}, ":asc or :desc"),
        ({"where": ["years"]}, "years>=2y"),
        ({"where": ["years>2"]}, "a number and a unit"),
        ({"where": ["days=Sunday"]}, "Monday, Friday"),
        ({"where": ["decision=yes"]}, "pass, hold, reject"),
        ({"where": ["score>70"]}, "0.7 or 70%"),
        ({"where": ["calm=good"]}, "a level or one of"),
        ({"cursor": "-1"}, "cursor"),
    ):
        with pytest.raises(InputError, match=hint):
            results(**asked)


@pytest.mark.parametrize("asked", [{"sort": "years"}, {"where": ["name~n"]}])
def test_pages_add_up_to_the_whole_table(ward, results, asked):
    rows, cursor = [], None
    while cursor or not rows:
        page = results(limit=1, cursor=cursor, **asked)
        rows, cursor = [*rows, *page.items], page.cursor
    assert rows == list(results(limit=None, **asked).items)


def test_the_order_survives_running_out_of_room(note, results, monkeypatch):
    monkeypatch.setattr(ordering, "_END", 64)
    rubric = nursing("years", pay={"value": {"type": "number"}})
    amounts = [0, 100, *range(1, 9), *random.Random(1).choices(range(-5, 12), k=8)]
    note(*(nurse(f"n{n}", rubric, pay=amount) for n, amount in enumerate(amounts)))
    assert [row.values["pay"] for row in results(sort="pay:asc").items] == sorted(amounts)


def test_a_subject_has_one_row_and_a_rehearsal_has_none(index, note, results, subjects):
    first = note(nurse("ana", years="P3Y"))
    second = note(nurse("ana", years="P4Y", terms=LATER))
    note(nurse("ana", years="P9Y", terms={"previous": second.case, "rehearsal": True, **LATER}))
    assert [row.case for row in results().items] == [second.case]
    assert subjects("years=3y") == "" and subjects(all_cases=True) == "ana ana"
    index.forget(second.case)
    assert [row.case for row in results().items] == [first.case]


def test_namesakes_keep_their_rows_and_a_linked_case_replaces_its_own(note, results):
    namesakes = [nurse("Ana Lee", terms={"email": f"{each}@example.com"}) for each in "ab"]
    unnamed, other = nurse(None), nurse(None)
    linked = nurse(None, terms={"previous": unnamed.case})
    note(linked, unnamed, other, *namesakes)
    assert {row.case for row in results().items} == {h.case for h in (linked, other, *namesakes)}


def test_versions_variants_policies_and_screenings_share_one_table(note, results, subjects):
    old = nursing("ward", years={"value": {"type": "integer"}})
    plain = Rubric.model_validate(
        {
            "name": "nurse",
            "criteria": [{"id": "name", "text": "A name is given."}],
            "variants": [
                {"id": "theatre", "when": "Theatre.", "criteria": [{"id": "scrub", "text": "S."}]}
            ],
        }
    )
    verdicts, oldest = {"name": "weak", "scrub": "sufficient"}, NOW - timedelta(days=1)
    note(
        nurse("new", nursing("years"), years="P2Y", terms={"mode": "screen", **LATER}),
        nurse("old", old, years=40, ward="ICU"),
        History(plain, subject="first", policy=1, variant="theatre", evidence=verdicts, at=oldest),
    )
    table = results(sort="years")
    columns = [(each.id, each.type) for each in table.columns]
    assert columns == [("years", "duration"), ("ward", "text"), ("name", None), ("scrub", None)]
    assert [row.values.get("years") for row in table.items] == ["P2Y", 40, None]
    assert table.mixes_versions and subjects("years=sufficient", sort="subject") == "new old"
    assert subjects("years>30", digest=old.sha256()) == "old"
    assert subjects("variant=theatre") == subjects("name=weak") == "first"
    assert subjects(sort="case.name:desc") == "old new first"


def test_the_row_follows_a_later_answer_and_a_correction(note, results, subjects):
    ana = note(nurse("ana", years="P3Y", nights=True, days=["Monday"]), nurse("bo", years="P5Y"))
    note(ana.answer(years=said("P7Y")))
    assert subjects(sort="years") == "ana bo"
    note(ana.send(Cancel()))
    fix = {"by": "Sam", "reason": "Misread.", "id": "1", "state": "sufficient"}
    note(ana.amend(Corrected, criterion="years", value="P4Y", **fix))
    assert subjects(sort="years") == "bo ana" and subjects("years=4y") == "ana"
    assert results().items[0].criteria["years"].corrected
    note(ana.amend(Corrected, criterion="nights", value=False, **fix))
    assert subjects("days=sufficient") == ""
    assert not results().unread


PEOPLE = {
    "C-1042": ("Zoë O’Brien-Müller", "zoe.obrien@example.com"),
    "C-2042": ("Søren Łukasz Straße", "SL@Example.org"),
    "C-3": ("王伟", None),
    "C-4": ("Ana Bananas", None),
}


@pytest.mark.parametrize("few", [1000, 1])
def test_search_finds_part_of_a_name_address_or_key(index, note, subjects, monkeypatch, few):
    monkeypatch.setattr(search, "_FEW", few)
    made = {id: nurse(id, terms={"name": n, "email": e}) for id, (n, e) in PEOPLE.items()}
    note(*made.values())
    expected = {
        "ZOE": "C-1042",
        "zoe\u0308": "C-1042",
        "muller o'bri": "C-1042",
        "ukas soren strasse": "C-2042",
        "@example": "C-1042 C-2042",
        "sl@example.org": "C-2042",
        "042": "C-1042 C-2042",
        "c-10": "C-1042",
        "王": "C-3",
        "A. Bananas": "C-4",
        "so": "C-2042",
        "oe": "",
        "bananana": "",  # It has all of the right runs of three.
        "%": "",
    }
    assert {query: subjects(search=query, sort="subject") for query in expected} == expected
    for query, found in expected.items():
        listed = {row.case for row in index.cases(search=query).items}
        assert listed == {made[id].case for id in found.split()}, query


def test_search_pages_and_filters_like_any_list(index, note):
    made = [nurse(f"ana {n}", terms={"at": NOW + timedelta(hours=n)}) for n in range(5)]
    note(*made, nurse("bo"), nurse("ana", nursing(name="porter")))
    first = index.cases(search="ana", rubric="nurse", limit=3)
    rest = index.cases(search="ana", rubric="nurse", limit=3, cursor=first.cursor)
    assert [row.case for row in (*first.items, *rest.items)] == [h.case for h in reversed(made)]
    assert rest.cursor is None


def test_a_corrected_address_replaces_the_old_one(index, note, subjects):
    ana = note(nurse("C-1", terms={"email": "typo@example.com"}))
    note(ana.amend(Readdressed, email="Right@example.com", by="Sam"))
    assert (subjects(search="typo"), subjects(search="right")) == ("", "C-1")
    found = [index.summaries.sent_to(f"{each}@example.com") for each in ("typo", "RIGHT")]
    assert found == [[], [ana.case]]


def test_nothing_personal_is_in_the_clear_and_erasure_takes_every_row(index, note, dump, keys):
    terms = {"name": "Quillon Vexley", "email": "quillon@example.com"}
    pay = {"amount": 73914.25, "currency": "GBP"}
    case = note(nurse("Key-Wxyz", years="P17Y", pay=pay, ward="Oncology", terms=terms)).case
    stored = dump().lower()
    for secret in ("quil", "vexl", "wxyz", "p17y", "73914.2", "oncol", str(17 * 365 * 86400)):
        assert secret not in stored
    assert index.cases(search="vexley").items
    keys.erased.add(case)  # As in a backup of the catalog, where the rows are still there.
    assert not index.cases(search="vexley").items and index.summaries.read([case]) == {}
    index.forget(case)
    assert dump().count(case) == 1


def test_a_page_opens_only_its_own_rows(note, results, keys):
    note(*(nurse(f"n{n}", nursing("years"), years=f"P{n + 1}Y") for n in range(12)))
    for asked in ({}, {"sort": "years"}, {"where": ["years<5y"]}, {"search": "n11"}):
        keys.fetched = 0
        assert results(limit=2, **asked).items and keys.fetched <= 3


def test_damaged_rows_are_counted_and_a_rebuild_mends_them(catalog, index, note, results, subjects):
    ana = note(nurse("ana", years="P3Y"))
    with catalog._database.writing() as connection:
        connection.execute(update(tables.summaries).values(sealed=b"?"))
        connection.execute(update(tables.cells).values(sort_key=b"?"))
    note(nurse("bo", years="P2Y"))
    assert (subjects(), results().unread) == ("bo", 1)
    index.rebuild(ana.record)
    assert (subjects(sort="years"), results().unread) == ("ana bo", 0)


def test_an_older_record_does_not_undo_a_newer_summary(catalog, index, note, subjects):
    ana = note(nurse("ana", years="P3Y"))
    before = ana.record
    index.note(ana.answer(years=said("P9Y")).record)
    with catalog._database.writing() as connection:  # As a worker of the first release leaves it.
        connection.execute(update(tables.cases).values(summarised=0))
        assert connection.scalar(select(tables.cases.c.sequence)) > 0
    assert not index.note(before) and index.summaries.behind() == [ana.case]
    assert index.note(ana.record) and not index.summaries.behind()
    assert subjects("years=9y") == "ana"


def test_another_team_finds_nothing(index, note, results):
    ana = note(nurse("ana", terms={"email": "ana@example.com"}))
    with teams.limited_to(("support-*",)):
        assert not index.cases(search="ana").items
        assert not index.summaries.read([ana.case]) and not index.summaries.sent_to(
            "ana@example.com"
        )
        with pytest.raises(OnrecordError, match="limited to"):
            results()
