"""The local assessor with its real models. All evidence here is fictional."""

import asyncio
import threading

import pytest

from onrecord.assessors.base import ModelError
from onrecord.assessors.local.assessor import LocalAssessor
from onrecord.assessors.local.classifiers import Classifiers
from onrecord.assessors.local.search import MOST_SENTENCES
from onrecord.policy.requests import Ballot, Choice, Request
from onrecord.rubrics.loading import load_rubric
from onrecord.rubrics.schema import Criterion
from onrecord.settings import Settings
from tests.support.reading import answer, document, settled, verdicts


def criteria_of(name, variant=None):
    return {each.id: each for each in load_rubric(name).criteria_for(variant) if not each.check}


CAREER = criteria_of("career-profile", "experienced")
OWNERSHIP, OUTCOME = CAREER["ownership"], CAREER["outcome"]
BOTH = (OWNERSHIP, OUTCOME)
SUPPORT = criteria_of("support-escalation")
SIGNALS = [each for each in SUPPORT.values() if not each.scored]
RESUME = document("Senior Engineer, Acme: worked on checkout reliability")
SENIOR_WITH_HONOURS = "\n".join(
    [
        "Structural engineer with nine years of experience in bridges and tunnels.",
        *(f"Inspected viaduct {number} for the county council" for number in range(8)),
        "Graduated with first class honours, Northfield University",
    ]
)
FULL_ANSWER = "I led the retry redesign for card payments. Duplicate charges fell by 30%."

COMPANY = Criterion(
    id="company",
    text="The customer gives the name of their company.",
    question="What is the name of your company?",
)
ACCOUNT = Criterion(
    id="account",
    text="The customer gives their account number.",
    question="What is your account number?",
)
ROTATION = Criterion(id="rotation", text="Encryption keys are rotated on a regular schedule.")
ENCRYPTED = Criterion(id="encrypted", text="Stored data is encrypted.")


@pytest.mark.parametrize(
    ("text", "variant"),
    [
        (RESUME.text, "experienced"),
        ("I'm a nurse", "experienced"),
        ("Software engineer at Globex, 2015-2024.\nBSc Biology, Leeds, 2014", "experienced"),
        ("I graduated in June with a BSc in Biology.", "graduate"),
        ("I'm a final-year computer science student.", "graduate"),
        (SENIOR_WITH_HONOURS, "experienced"),
        ("Weekend waiter\nBA Geography, graduating in July", "graduate"),
        ("hello", None),
    ],
)
async def test_the_evidence_picks_the_variant(local, text, variant):
    found = await settled(local, load_rubric("career-profile").conditions, document(text))
    met = [id.removeprefix("variant.") for id, state in found.items() if state == "sufficient"]
    assert next(iter(met), None) == variant


async def test_an_answer_that_gives_one_of_a_variants_alternatives_picks_it(local):
    said = document("I'm a student.").model_copy(update={"kind": "answer"})
    found = await settled(local, load_rubric("career-profile").conditions, said)
    assert found["variant.graduate"] == "sufficient"


async def test_a_bare_job_line_settles_only_the_role(local):
    assert await settled(local, CAREER.values(), RESUME) == {"role": "sufficient"}


@pytest.mark.parametrize(
    "text",
    [
        FULL_ANSWER,
        "I owned the retry service end to end and cut failed payments by 18%.",
        "I was responsible for the failover project; downtime halved.",
    ],
)
async def test_one_answer_settles_both_ownership_and_outcome(local, text):
    found = await settled(local, BOTH, RESUME, answer(text, OWNERSHIP))
    assert found == {"ownership": "sufficient", "outcome": "sufficient"}


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        ("no outcome was measured", OUTCOME),
        ("No outcome was measured.", OWNERSHIP),
        ("we never measured that", OUTCOME),
        ("We never tracked the conversion rate.", OUTCOME),
    ],
)
async def test_what_was_never_measured_is_unavailable_for_the_outcome_only(local, text, asked):
    assert await settled(local, BOTH, RESUME, answer(text, asked)) == {"outcome": "unavailable"}


async def test_one_sentence_can_give_one_criterion_and_withhold_another(local):
    reply = answer("I led the retry redesign, but we never measured the impact.", OWNERSHIP)
    found = await verdicts(local, BOTH, reply)
    assert (found["ownership"].state, found["outcome"].state) == ("sufficient", "unavailable")
    assert found["outcome"].quotes[0].text == "we never measured the impact."


async def test_an_interview_asks_about_what_is_only_likely(local, monkeypatch):
    chances = {"meets": 0.65, "short": 0.2, "opposite": 0, "lacks": 0, "silent": 0.15}
    monkeypatch.setattr(Classifiers, "support", lambda _, pairs: [{**chances} for _ in pairs])
    likely = document("Designed and owned the churn prediction model.")
    screened = await verdicts(local, [OWNERSHIP], likely, purpose="screen")
    interviewed = await verdicts(local, [OWNERSHIP], likely)
    assert (screened["ownership"].state, interviewed["ownership"].state) == ("sufficient", "weak")


async def test_a_stray_not_available_closes_nothing(local):
    assert await settled(local, BOTH, document("References are not available.")) == {}


async def test_a_refusal_declines_only_what_was_asked(local):
    reply = answer("I'd rather not share my account number.", ACCOUNT)
    assert await settled(local, (ACCOUNT, COMPANY), reply) == {"account": "declined"}


@pytest.mark.parametrize(
    ("text", "asked"), [("Acme", COMPANY), ("4417", ACCOUNT), ("the retry redesign", OWNERSHIP)]
)
async def test_a_short_answer_is_read_with_its_question(local, text, asked):
    found = await verdicts(local, [asked], answer(text, asked))
    assert found[asked.id].state == "sufficient"
    assert [quote.text for quote in found[asked.id].quotes] == [text]


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        ("Nice weather today!", COMPANY),
        ("I like pizza", COMPANY),
        ("yes", ACCOUNT),
        ("Acme", ACCOUNT),
        ("It went well", OUTCOME),
        ("I had pasta for lunch", OUTCOME),
        ("I love hiking on weekends", OWNERSHIP),
        ("Why do you need to know that?", OWNERSHIP),
    ],
)
async def test_small_talk_and_off_topic_replies_settle_nothing(local, text, asked):
    assert await settled(local, [asked], answer(text, asked)) == {}


@pytest.mark.parametrize(
    ("text", "question", "yes", "no"),
    [
        ("Do you live in England?", None, "sufficient", "negative"),
        ("The tenant has a pet.", "Do you have a pet?", "sufficient", "negative"),
        ("The parcel is undamaged.", "Is the parcel damaged?", "negative", "sufficient"),
    ],
)
async def test_yes_and_no_mean_what_the_question_makes_them_mean(local, text, question, yes, no):
    criterion = Criterion(id="it", text=text, question=question)
    assert await settled(local, [criterion], answer("Yes", criterion)) == {"it": yes}
    assert await settled(local, [criterion], answer("no", criterion)) == {"it": no}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("All volumes use AES-256 encryption at rest.", {"encrypted": "sufficient"}),
        ("Keys never rotate.", {"rotation": "negative"}),
        ("Key rotation was not inspected.", {}),
        ("We plan to rotate the encryption keys every month.", {}),
        ("Customer records are stored in plain text.", {"encrypted": "negative"}),
        ("The system is a billing API hosted in Frankfurt.", {}),
    ],
)
async def test_only_a_real_contradiction_is_negative(local, text, expected):
    assert await settled(local, (ROTATION, ENCRYPTED), document(text)) == expected


async def test_sources_that_disagree_conflict_until_a_reply_settles_it(local):
    sources = document("Stored data is encrypted.", "a"), document("Data is not encrypted.", "b")
    verdict = (await verdicts(local, [ENCRYPTED], *sources))["encrypted"]
    assert (verdict.state, verdict.conflict) == ("weak", True)
    assert {quote.evidence for quote in verdict.quotes} == {"a", "b"}
    found = await settled(local, [ENCRYPTED], *sources, answer("yes", ENCRYPTED))
    assert found == {"encrypted": "sufficient"}


async def test_a_later_correction_wins(local):
    first = answer("Our stored data is encrypted.", ROTATION, "first")
    second = answer("Actually, the stored data is not encrypted.", ROTATION, "second")
    assert await settled(local, [ENCRYPTED], first, second) == {"encrypted": "negative"}


@pytest.mark.parametrize(
    ("text", "still_settled"),
    [
        ("Actually, I didn't lead the redesign, my manager did.", {"outcome"}),
        ("Actually I didn't lead it.", {"outcome"}),
        ("Actually, the retry redesign took six months.", {"ownership", "outcome"}),
    ],
)
async def test_only_what_is_taken_back_is_reopened(local, text, still_settled):
    later = answer(text, CAREER["goal"], "later")
    found = await settled(local, BOTH, answer(FULL_ANSWER, OWNERSHIP), later)
    assert {id for id, state in found.items() if state == "sufficient"} == still_settled


async def test_not_knowing_is_not_a_no(local):
    found = await settled(local, [ENCRYPTED], answer("No, I don't know", ENCRYPTED))
    assert found == {"encrypted": "unavailable"}


async def test_a_corrected_figure_is_quoted_first(local):
    correction = answer("Sorry, it was 20%, not 30%.", CAREER["goal"], "correction")
    found = await verdicts(local, [OUTCOME], answer(FULL_ANSWER, OWNERSHIP), correction)
    assert found["outcome"].state == "sufficient"
    assert found["outcome"].quotes[0].evidence == "correction"


async def test_an_open_criterion_says_which_anchor_it_lacks(local):
    found = await verdicts(local, [SUPPORT["error"]], document("There is an error when I pay."))
    assert found["error"].state in ("weak", "not_observed")
    assert found["error"].missing == SUPPORT["error"].levels[3]


@pytest.mark.parametrize(
    ("text", "signal"),
    [
        ("Hi, can someone help me with this? I can't log in to my account.", None),
        ("This is urgent! My file won't save.", None),
        ("The whole site is down for all of our users.", "outage"),
        ("All my saved projects have been deleted.", "data_loss"),
        ("Someone logged into my account from abroad and changed my password.", "security"),
        ("Can I speak to a human, please?", "wants_person"),
    ],
)
async def test_a_signal_fires_only_on_its_own_cause(local, text, signal):
    found = await settled(local, SIGNALS, document(text))
    assert [id for id, state in found.items() if state == "sufficient"] == [signal] * bool(signal)


async def test_a_full_ticket_needs_few_questions(local):
    ticket = document(
        'When I click Export on the Reports page, I get "Error 502: Bad Gateway". '
        "It started on Tuesday. I already cleared the cache and restarted."
    )
    asked = [SUPPORT[id] for id in ("product", "error", "steps", "began", "tried")]
    assert await settled(local, asked, ticket) == {each.id: "sufficient" for each in asked}


async def test_a_judge_scores_better_work_higher(local):
    specifics = criteria_of("answer-quality")["specifics"]
    request = document("User: How do I free disk space on my Linux server?", "conversation")
    scores = [
        (await verdicts(local, [specifics], document(work), request, purpose="judge"))["specifics"]
        for work in (
            "Run `du -sh /var/*` to find the largest folders, then `apt clean` to empty the cache.",
            "Stay positive, and things will work out.",
        )
    ]
    assert [each.state for each in scores] == ["sufficient", "weak"]
    assert {quote.evidence for each in scores for quote in each.quotes} == {"document"}


async def test_a_judge_abstains_on_quality_and_says_why(local):
    sound = criteria_of("answer-quality")["soundness"]
    claim = await judged(local, sound, "The capital of Australia is Sydney.")
    assert (claim.state, claim.score) == ("unassessed", None)
    assert "not how good or how right" in claim.reasoning


async def judged(local, criterion, work):
    passages = (document(work),)
    request = Request(
        setup=local.setup(), purpose="judge", criteria=(criterion,), passages=passages
    )
    (claim,) = (await local.assess(request)).claims
    return claim


async def test_a_judge_does_not_score_down_work_that_keeps_a_prohibition(local):
    refund = Criterion(id="refund", text="The reply never promises a refund.")
    kept = await judged(local, refund, "Thanks for writing. I have passed this to our depot.")
    assert (kept.state, kept.score) == ("unassessed", None)
    assert "not that it never was" in kept.reasoning
    broken = await judged(local, refund, "Thanks for writing. I promise you a full refund.")
    assert broken.state == "negative"
    assert broken.citations[0].text == "I promise you a full refund."


async def test_a_judge_abstains_on_what_it_does_not_find_in_a_long_work(local):
    apology = Criterion(id="apology", text="The reply apologises for the delay.")
    claim = await judged(local, apology, "\n".join(f"Room {n} has a window." for n in range(201)))
    assert claim.state == "unassessed"
    assert "too long to rule it out" in claim.reasoning


async def test_in_a_transcript_only_the_assistants_words_earn_credit(local):
    specifics = criteria_of("answer-quality")["specifics"]
    asked, reply = "I ran `du -sh /var/*` and then `apt clean`. What next?", "Stay positive."
    transcript = document(f"user: {asked}\n\nassistant: {reply}")
    found = (await verdicts(local, [specifics], transcript, purpose="judge"))["specifics"]
    assert (found.state, [quote.text for quote in found.quotes]) == ("weak", [reply])


async def test_a_fact_deep_in_a_long_document_is_quoted_at_its_offset_for_bounded_work(local):
    lines = [f"Room {number} has a window." for number in range(5000)]
    lines[4321] = "All stored data is encrypted with AES-256."
    text = "\n".join(lines)
    before = local.models.computed
    found = await verdicts(local, [ENCRYPTED], document(text, start=700))
    assert found["encrypted"].quotes[0].start == 700 + text.index(lines[4321])
    assert local.models.computed - before < MOST_SENTENCES + 20


async def test_unchanged_text_is_not_judged_again_and_the_cache_holds_none_of_it(local):
    passages = RESUME, answer(FULL_ANSWER, OWNERSHIP)
    first = await verdicts(local, BOTH, *passages)
    before = local.models.computed
    again = await asyncio.gather(*(verdicts(local, BOTH, *passages) for _ in range(4)))
    assert again == [first] * 4
    assert local.models.computed == before
    assert not any(b"Acme" in key.encode() + value for key, value in local.models._recent.items())


@pytest.mark.parametrize(
    "text", ["", "?!… —", "[SEP] [CLS] \x00", "支払いは失敗しました。", "x" * 700]
)
async def test_odd_evidence_settles_nothing(local, text):
    assert await settled(local, [ENCRYPTED], document(text), answer(text, ROTATION)) == {}


async def test_a_snapshot_that_names_another_model_is_refused(local):
    other = LocalAssessor(Settings(local_model="some/other-model"))
    with pytest.raises(ModelError, match="same ONRECORD_LOCAL_MODEL"):
        await local.assess(Request(setup=other.setup(), criteria=BOTH, passages=(RESUME,)))


def choice(id, criterion, action="ask", **fields):
    fields = {"state": "not_observed", "required": True, "weight": 1, **fields}
    return Choice(id=id, action=action, criterion=criterion.id, text=criterion.text, **fields)


@pytest.mark.parametrize(
    ("choices", "picked"),
    [
        ([choice("a", COMPANY), choice("b", ROTATION, weight=3)], "b"),
        ([choice("a", COMPANY), choice("b", ROTATION, weight=3, required=False)], "a"),
        ([choice("a", COMPANY, times_asked=1), choice("b", ROTATION)], "b"),
        ([choice("a", COMPANY, weight=9), choice("b", ROTATION, "escalate")], "b"),
        ([choice("a", COMPANY, "tool")], None),
        ([], None),
    ],
)
async def test_the_selector_picks_what_is_worth_most_or_abstains(local, choices, picked):
    ballot = Ballot(setup=local.setup(), choices=choices, questions_left=3, tool_calls_left=0)
    pick = await local.select(ballot)
    assert pick.option == picked
    assert picked is None or 0.5 < pick.confidence <= 1


async def test_a_batch_holds_up_neither_an_interview_nor_the_loops_threads(monkeypatch):
    assessor, finish = LocalAssessor(Settings()), threading.Event()
    monkeypatch.setattr(
        assessor, "_assess", lambda request: request.purpose == "interview" or finish.wait(60)
    )
    live = Request(setup=assessor.setup(), criteria=(COMPANY,), passages=(RESUME,))
    screening = live.model_copy(update={"purpose": "screen"})
    batch = asyncio.gather(*(assessor.assess(screening) for _ in range(100)))
    try:
        await asyncio.sleep(0)
        await asyncio.wait_for(asyncio.gather(assessor.assess(live), asyncio.to_thread(int)), 20)
        assert not batch.done()
    finally:
        finish.set()
        await batch


@pytest.mark.parametrize(
    ("note", "score"),
    [
        ("The applicant couldn't reverse the lorry into the bay.", 1),
        ("The applicant reversed the lorry into the bay at the first attempt.", 3),
    ],
)
async def test_in_a_screening_a_level_that_the_text_states_decides(local, note, score):
    levels = {
        1: "The applicant failed to reverse into the bay.",
        2: "The applicant reversed into the bay after several attempts.",
        3: "The applicant reversed into the bay on the first try.",
    }
    reversing = Criterion(id="reversing", text="The applicant can reverse a lorry.", levels=levels)
    found = await verdicts(local, [reversing], document(note), purpose="screen")
    assert found["reversing"].score == score


async def test_an_open_question_about_a_condition_is_not_met_by_its_denial(local):
    encrypted = Criterion(
        id="encrypted",
        text="Stored data is encrypted.",
        question="How is this system's stored data encrypted?",
    )
    reply = answer("It is all kept in plain text on the disks.", encrypted)
    assert await settled(local, [encrypted], reply) == {"encrypted": "negative"}
