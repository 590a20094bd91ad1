import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.errors import InputError
from onrecord.judging import statements
from onrecord.judging.drafting import Brief, draft, interview_rubric
from onrecord.judging.prompting import writer_for
from onrecord.rubrics.loading import parse_rubric
from onrecord.settings import Settings
from tests.support.providers import ProviderServer, refusal, say, server_error

WISHES = "Replies should be polite and brief, give the price and date, and never promise refunds."
WORDS = "it should be not never too and , . : - \n cite clearly good a ß 好 is "
LEVELS = [{"level": 1, "text": "It names no price."}, {"level": 5, "text": "It names the price."}]
PRICE = {"id": "price", "text": "A price is named.", "question": "What does it cost?", "weight": 2}


async def test_a_description_becomes_a_valid_rubric_with_levels_and_questions():
    drafted = await draft("replies", Brief(wishes=WISHES, priority="No refunds, above all."))
    rubric = parse_rubric(drafted.yaml)
    assert (rubric, drafted.warnings, drafted.by_model) == (drafted.rubric, (), False)
    assert [(each.text, each.weight) for each in rubric.criteria] == [
        ("Replies do not promise refunds.", 2),
        ("Replies are polite.", 1),
        ("Replies are brief.", 1),
        ("Replies give the price and date.", 1),
    ]
    assert rubric.criteria[0].levels[1] == "Replies do promise refunds."
    assert all(len(each.levels) == 3 and each.question for each in rubric.criteria)


async def test_complaints_become_standards_and_a_repeated_one_weighs_more():
    complaints = "- Way too long\n- It never cites a source\n- It didn't cite sources\n- Wrong VAT!"
    rubric = (await draft("replies", Brief(complaints=complaints))).rubric
    assert [(each.text, each.weight) for each in rubric.criteria] == [
        ("The work cites a source.", 2),
        ("The work is not too long.", 1),
        ("The work is free of this fault: Wrong VAT.", 1),
    ]


async def test_what_is_left_out_of_a_draft_is_named():
    topics = "alpha bravo charlie delta echo foxtrot golf hotel india juliet kilo"
    drafted = await draft("many", Brief(wishes="\n".join(f"- {each}" for each in topics.split())))
    assert len(drafted.rubric.criteria) == 10
    assert "Kilo" in drafted.warnings[0]


@given(st.lists(st.sampled_from(WORDS.split(" "))))
def test_any_words_give_statements(words):
    text = " ".join(words)
    found = [*statements.wished(text), *map(statements.remedy, statements.sentences(text))]
    assert all(each.strip() for each in found)


@pytest.mark.parametrize(
    ("name", "wishes", "problem"),
    [("a b", WISHES, "no space"), ("x", " ?! ", "say what"), ("x", "a" * 100_001, "100,000")],
    ids=["name", "empty", "huge"],
)
async def test_nothing_is_drafted_from_what_cannot_be_used(name, wishes, problem):
    with pytest.raises(InputError, match=problem):
        await draft(name, Brief(wishes=wishes))


async def test_a_models_draft_is_used_only_if_it_is_a_valid_rubric(monkeypatch):
    def reply(*criteria):
        return say({"title": "Replies", "description": "Sales replies.", "criteria": criteria})

    sound = {**PRICE, "levels": LEVELS}
    flawed = [reply(sound, sound), reply({**PRICE, "levels": []}), refusal(), server_error()]
    with ProviderServer([reply(sound), *flawed]) as provider:
        for name, value in provider.environment.items():
            monkeypatch.setenv(name, value)
        writer = writer_for("anthropic:writer", Settings())
        first, *rest = [await draft("replies", Brief(wishes=WISHES), writer) for _ in range(5)]

    assert (first.by_model, parse_rubric(first.yaml).criteria[0].id) == (True, "price")
    for each in rest:
        assert (each.by_model, len(each.rubric.criteria)) == (False, 4)
        assert "templates worded the draft" in each.warnings[0]


def test_the_interview_asks_for_each_part_of_a_brief():
    assert [each.id for each in interview_rubric().criteria] == list(Brief.model_fields)
