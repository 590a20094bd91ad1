import asyncio
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.errors import InputError
from onrecord.judging.drafting import Brief, confirmed, draft, interview_rubric
from onrecord.judging.requirements import split
from onrecord.policy.verdicts import Usage
from onrecord.rubrics.loading import parse_rubric

LEVELS = [{"level": 1, "text": "It names no price."}, {"level": 5, "text": "It names the price."}]
PRICE = {
    "points": [1],
    "id": "price",
    "label": "Price",
    "text": "A price is named.",
    "question": "What does it cost?",
    "weight": 2,
    "levels": LEVELS,
}
LINES = [
    "Knows Java",
    "Knows JavaScript",
    "should give the order number within the first two sentences of the reply",
    "should not give the card number",
    "C++",
    "C#",
]


class Writes:
    def __init__(self, criteria):
        self.reply = {"title": "Replies", "description": "Sales replies.", "criteria": criteria}

    async def write(self, system, user, schema=None):
        return json.dumps(self.reply), Usage()


def texts(drafted):
    return [each.text for each in drafted.rubric.criteria]


async def test_each_line_becomes_one_criterion_in_the_owners_words():
    drafted = await draft("replies", Brief(wishes="\n".join(LINES)))
    assert texts(drafted) == LINES
    assert (parse_rubric(drafted.yaml), drafted.left_out) == (drafted.rubric, ())


async def test_a_complaint_is_quoted_and_only_the_same_words_weigh_more():
    complaints = "- They never gave a reference\n- Wrong VAT!\n- wrong VAT\n- Wrong VAT rate"
    drafted = await draft("replies", Brief(complaints=complaints))
    assert texts(drafted)[0].endswith("complaint: “They never gave a reference”")
    assert [each.weight for each in drafted.rubric.criteria] == [1, 2, 1]
    assert "complaint" in drafted.points[0].check


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Be brief. Cite Dr. Wu, e.g. in a note.", ["Be brief.", "Cite Dr. Wu, e.g. in a note."]),
        ("Never:\n1. swear\n2) lie\nBe kind", ["Never: swear", "Never: lie", "Be kind"]),
        ("Be kind. Never:\n\n• swear", ["Be kind.", "Never: swear"]),
        ("- Never:\n  - swear\n- Be kind", ["Never: swear", "Be kind"]),
        ("## Must\nSQL\nGo\n\n**Nice**\n- [ ] C", ["Must: SQL", "Must: Go", "Nice: C"]),
        ("- Gives the price\r\n  and the date\r\n---\r\n", ["Gives the price and the date"]),
        ("Word " * 12 + "and\nmore. Next.", ["Word " * 12 + "and more.", "Next."]),
        ("要有礼貌。不要给卡号。", ["要有礼貌。", "不要给卡号。"]),
        ("5 years\n-5 °C or colder\nSkills:", ["5 years", "-5 °C or colder", "Skills:"]),
    ],
)
def test_requirements_are_found_by_their_layout(text, found):
    assert split(text) == found


@pytest.mark.parametrize(
    ("priority", "weights"), [("Java, above all", [2, 1]), ("What they know", [1, 1])]
)
async def test_what_matters_most_gets_the_greatest_weight_or_is_listed(priority, weights):
    drafted = await draft("dev", Brief(wishes="\n".join(LINES[:2]), priority=priority))
    assert [each.weight for each in drafted.rubric.criteria] == weights
    assert [each.words for each in drafted.left_out] == [priority] * (weights == [1, 1])


async def test_what_does_not_fit_is_named():
    drafted = await draft("many", Brief(wishes="\n".join(f"Skill {n}" for n in range(202))))
    assert [each.words for each in drafted.left_out] == ["Skill 200", "Skill 201"]
    assert "“Skill 201” was left out: a rubric holds at most 200 criteria" in drafted.warnings


_pieces = st.sampled_from(
    [
        *["Java", "JavaScript", "not", "Never", "好", "C#", "Dr.", ".", "?", ":", "**", "##", "ß"],
        "x" * 60,
    ]
)
_line = st.tuples(st.sampled_from(["", "- ", "  - ", "  ", "1. ", "\n"]), st.lists(_pieces))


@given(st.lists(_line, max_size=8), st.lists(_line, max_size=3), st.data())
def test_a_draft_accounts_for_every_line_whatever_a_model_makes_of_them(wishes, complaints, data):
    given, brief = {}, {}
    for topic, lines in (("wishes", [("", ["Kind"]), *wishes]), ("complaints", complaints)):
        numbered = [(mark, [*words, f"w{n}"][::-1]) for n, (mark, words) in enumerate(lines)]
        given[topic] = [re.findall(r"\w+", " ".join(words)) for _, words in numbered]
        brief[topic] = "\n".join(mark + " ".join(words) for mark, words in numbered)
    cited = data.draw(st.lists(st.lists(st.integers(0, 6), max_size=3), max_size=3))
    writer = Writes([PRICE | {"id": f"c{n}", "points": each} for n, each in enumerate(cited)])
    drafted = asyncio.run(draft("any", Brief(**brief), writer if cited else None))

    for topic, lines in given.items():
        kept = re.findall(r"\w+", " ".join(p.words for p in drafted.points if p.topic == topic))
        rest = iter(kept)
        assert all(word in rest for line in lines for word in line)
    own = {each.id: each.text.casefold() for each in parse_rubric(drafted.yaml).criteria}
    for point in drafted.points:
        assert bool(point.criteria) != any(f"“{point.words}” was" in w for w in drafted.warnings)
        for id in point.criteria:
            assert own[id] == "a price is named." or point.words.casefold().rstrip(". ") in own[id]


async def test_what_a_model_merges_or_passes_over_stays_in_the_owners_words():
    writer = Writes([PRICE | {"points": [1, 2, 4]}])
    brief = Brief(wishes="\n".join(LINES[:3]), complaints="No Java")
    drafted = await draft("dev", brief, writer)
    assert (drafted.by_model, texts(drafted)) == (True, [PRICE["text"], *LINES[1:3]])
    assert [each.words for each in drafted.points_of("price")] == ["Knows Java", "No Java"]
    assert "no criterion of its own" in drafted.points[1].check


@pytest.mark.parametrize(
    "criteria", [[PRICE, PRICE], [PRICE, PRICE | {"id": "tone", "points": [9]}], [], None]
)
async def test_a_models_draft_that_is_flawed_or_invented_is_not_used(criteria):
    drafted = await draft("dev", Brief(wishes=LINES[0]), Writes(criteria))
    assert (drafted.by_model, texts(drafted)) == (False, LINES[:1])
    assert "in your own words" in drafted.warnings[0]


async def test_the_owner_keeps_rewords_or_drops_each_criterion():
    drafted = await draft("dev", Brief(wishes="\n".join(LINES[:3])))
    final = confirmed(drafted, {"knows_java": "Has shipped Java.", "knows_javascript": None})
    assert texts(final) == ["Has shipped Java.", LINES[2]]
    assert final.warnings[0] == "“Knows JavaScript” was left out: you dropped it"


@pytest.mark.parametrize(
    ("name", "wishes", "problem"),
    [("a b", "Kind", "no space"), ("x", " ?! ", "say what"), ("x", "a" * 100_001, "100,000")],
    ids=["name", "empty", "huge"],
)
async def test_nothing_is_drafted_from_what_cannot_be_used(name, wishes, problem):
    with pytest.raises(InputError, match=problem):
        await draft(name, Brief(wishes=wishes))


def test_the_interview_asks_for_each_part_of_a_brief():
    assert [each.id for each in interview_rubric().criteria] == list(Brief.model_fields)


async def test_must_have_and_nice_to_have_are_taken_at_their_word():
    wishes = "must have a van\nknows optional chaining\n\nNice to have:\n- Welsh\n- a ladder"
    drafted = await draft("fitters", Brief(wishes=wishes))
    needs = [(each.must_have, each.required) for each in drafted.rubric.criteria]
    assert needs == [(True, True), (False, True), (False, False), (False, False)]
    assert drafted.points[2].check == "You wrote “Nice to have”, so it is optional."
    assert not any('"nice"' in each.lower() for each in drafted.warnings)
