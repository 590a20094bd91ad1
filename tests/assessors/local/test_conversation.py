"""What a message does, and what it settles, with the real models. Everything here is fictional."""

import pytest

from onrecord.policy.requests import Request
from onrecord.policy.verdicts import Verdict
from onrecord.rubrics.schema import Criterion, Faq
from tests.support.reading import answer, document, settled

BIKE = Criterion(id="bike", text="Make of bicycle", question="What make is the bike?")
FRAME = Criterion(
    id="frame", text="We have the frame number.", question="What is the frame number?"
)
TAKEN = Criterion(
    id="taken", text="The owner says when the bike was taken.", question="When was it taken?"
)
BIKES = Criterion(id="bikes", text="Number of bikes taken", question="How many bikes were taken?")
LOCKED = Criterion(id="locked", text="The bike was locked.", question="Was it locked?")
STEPS = Criterion(
    id="steps",
    text="The customer says which actions lead to the problem.",
    question="What steps do you take just before it happens?",
)
THEFT = (BIKE, FRAME, TAKEN, LOCKED)
FAQ = (
    Faq(question="How long does a claim take?", answer="About ten working days."),
    Faq(question="Is there an excess?", answer="Yes, the first £50."),
)


async def hear(local, text, asked=FRAME, before=(), **fields):
    passages = (document("My bike has been stolen."), *before, answer(text, asked, "new"))
    return await local.assess(
        Request(
            setup=local.setup(),
            criteria=THEFT,
            passages=passages,
            heard=("new",),
            faq=FAQ,
            **fields,
        )
    )


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        ("Billing > Invoices > Export", STEPS),
        ("6", BIKES),
        pytest.param(
            "bromptn", BIKE, marks=pytest.mark.xfail(reason="a lone misspelt name passes for noise")
        ),
        ("WTU1029384K", FRAME),
        ("satruday nite", TAKEN),
        ("yeah with a d lock", LOCKED),
    ],
)
async def test_a_terse_or_misspelt_answer_settles_its_question(local, text, asked):
    assert await settled(local, [asked], answer(text, asked)) == {asked.id: "sufficient"}


async def test_one_reply_settles_several_criteria(local):
    reply = answer("It's a Trek. It was stolen on Friday night, and it was locked up.", BIKE)
    found = await settled(local, THEFT, reply)
    assert found == dict.fromkeys(["bike", "taken", "locked"], "sufficient")


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Where on the bike would I see that?", "asks_meaning"),
        ("what do you want that for", "asks_why"),
        ("Can I answer this tomorrow?", "defers"),
        ("I'd like to talk to somebody real", "wants_person"),
        ("Never mind, the police found it so I don't need to claim", "withdraws"),
        ("Is anyone actually reading these?", "frustrated"),
        ("Also, you charged our card twice", "other_matter"),
        ("thanks a million", "chats"),
        ("???", "asks_meaning"),
    ],
)
async def test_what_is_no_answer_is_named_and_earns_nothing(local, text, kind):
    reply = await hear(local, text)
    assert [act.kind for act in reply.acts] == [kind]
    assert {claim.state for claim in reply.claims} <= {"not_observed", "weak"}


async def test_each_thing_that_a_message_does_has_its_own_quote(local):
    reply = await hear(local, "Last Sunday, but why do you need to know?", TAKEN)
    assert [(act.kind, act.citation.text) for act in reply.acts] == [
        ("answers", "Last Sunday"),
        ("asks_why", "why do you need to know?"),
    ]
    (taken,) = (claim for claim in reply.claims if claim.criterion == "taken")
    assert (taken.state, [each.text for each in taken.citations]) == ("sufficient", ["Last Sunday"])


async def test_an_answer_is_kept_when_another_matter_follows_it(local):
    reply = await hear(local, "a Trek. btw you took my premium twice this month", BIKE)
    assert [act.kind for act in reply.acts] == ["answers", "other_matter"]
    assert reply.claims[0].state == "sufficient"


async def test_not_knowing_yet_closes_nothing(local):
    reply = answer("I don't know. I'll look at the receipt tonight.", FRAME)
    assert await settled(local, THEFT, reply) == {}


@pytest.mark.parametrize(
    ("text", "entry"),
    [("how long until the claim is paid?", 1), ("Do you sell travel insurance?", None)],
)
async def test_another_question_is_matched_to_the_faq_or_to_nothing(local, text, entry):
    assert [(act.kind, act.faq) for act in (await hear(local, text)).acts] == [
        ("asks_other", entry)
    ]


@pytest.mark.parametrize(
    ("text", "language"),
    [("Ich habe die Nummer leider nicht mehr.", "de"), ("Could you ask me in French?", "fr")],
)
async def test_another_language_is_reported_unless_it_is_already_in_use(local, text, language):
    assert language in [act.language for act in (await hear(local, text)).acts]
    acts = (await hear(local, text, language=language)).acts
    assert language not in [act.language for act in acts]


async def test_a_correction_is_reported_and_quoted(local):
    before = [answer("It was taken on Monday.", TAKEN)]
    reply = await hear(local, "Sorry, I meant Wednesday, not Monday.", before=before)
    claims = {claim.criterion: claim for claim in reply.claims}
    assert [act.kind for act in reply.acts] == ["corrects"]
    assert (claims["taken"].citations[0].evidence, claims["frame"].state) == ("new", "not_observed")


async def test_with_standing_verdicts_only_what_changed_is_claimed(local):
    standing = {each.id: Verdict(state="not_observed") for each in (BIKE, FRAME, TAKEN)}
    reply = await hear(local, "GX55120", standing=standing, fresh=("new",))
    assert [claim.criterion for claim in reply.claims] == ["frame", "locked"]


async def test_the_excuse_for_putting_a_question_off_is_not_its_answer(local):
    reply = await hear(local, "My wife keeps the paperwork, I'll ask her when she gets in", BIKE)
    assert [each.kind for each in reply.acts] == ["defers"]
    assert [each.state for each in reply.claims if each.criterion == "bike"] == ["not_observed"]


async def test_an_answer_that_is_put_as_a_story_settles_its_question(local):
    tried = Criterion(
        id="tried",
        text="The customer says what they have tried",
        question="What have you tried so far?",
    )
    reply = answer("A different socket, and I left it on overnight.", tried)
    assert await settled(local, [tried], reply) == {"tried": "sufficient"}


async def test_a_reply_about_one_condition_does_not_meet_its_neighbour(local):
    java, script = (
        Criterion(
            id=name.lower(), text=f"The candidate knows {name}.", question=f"Do you know {name}?"
        )
        for name in ("Java", "JavaScript")
    )
    reply = answer("I have written Java for six years", java)
    assert await settled(local, [java, script], reply) == {"java": "sufficient"}


async def test_a_question_about_the_question_is_not_given_an_unrelated_entry(local):
    bot = Faq(
        question="Is anyone reading this, or am I talking to a bot?", answer="A program asks."
    )
    request = Request(
        setup=local.setup(),
        criteria=THEFT,
        passages=(answer("Where do I find that?", FRAME),),
        heard=("answer",),
        faq=(bot,),
    )
    assert [each.kind for each in (await local.assess(request)).acts] == ["asks_meaning"]
