"""Each thing that a message can do, and what the respondent and staff then get."""

from datetime import timedelta

import pytest

from onrecord.errors import ClosedError, RefusedError
from onrecord.policy import events
from onrecord.policy.evidence import Content, Submission
from onrecord.policy.messages import (
    Cancel,
    HandBack,
    Message,
    RequestPerson,
    Skip,
    Submit,
    TakeOver,
    Unskip,
)
from onrecord.policy.v2.phrases import PHRASES
from onrecord.policy.verdicts import ActClaim, Citation, Reply
from tests.support.cases import reply_from, rubric
from tests.support.simulation import Simulation, submit

ORDER = {"id": "order", "help": "It is on your receipt.", "why": "So that we can find it."}
FAQ = [{"question": "When do you open?", "answer": "At nine."}]


def shop(**fields):
    return rubric(ORDER, "item", "reason", faq=FAQ, **fields)


def drafting(**drafts):
    return lambda request: reply_from(request).model_copy(update={"drafts": drafts})


def raised(run):
    return [(each.kind, each.quote and each.quote.text) for each in run.case.raised]


def notices(run):
    last = list(run.record.moments())[-1]
    return run.record.policy.notices_for(last.after, last.event)


def test_the_greeting_comes_once_and_an_answer_is_acknowledged():
    run = Simulation(shop(greeting="Hello from the shop."))
    assert (run.case.say, run.case.question.id) == ("Hello from the shop.", "q1")
    assert (run.answer("order: 1").case.say, run.asking) == ("Thank you.", "item")


def test_with_nothing_to_say_there_is_no_say():
    assert Simulation(shop()).case.say is None
    assert Simulation(shop(**{"from": "Acme"})).case.say == "These questions come from Acme."


@pytest.mark.parametrize(
    ("message", "said", "for_staff"),
    [
        ("!asks_meaning: Where do I find that?", "It is on your receipt.", None),
        ("!asks_why: What for?", "So that we can find it.", None),
        ("!asks_other 1: Are you open?", "At nine.", None),
        ("!asks_other 7: Do you deliver?", PHRASES["no_answer"], "question"),
        ("!defers: Can I answer later?", "until 15 January 2030 at 00:00 UTC", None),
        ("!frustrated: Is anyone reading these?", PHRASES["sorry"], "frustrated"),
        ("!other_matter: You charged us twice.", PHRASES["other_matter"], "other_matter"),
        ("!language ja: 日本語で", PHRASES["no_language"], "language"),
        ("!chats: Hello!", PHRASES["chat"], None),
    ],
)
def test_a_message_that_is_no_answer_gets_a_reply_and_spends_no_question(message, said, for_staff):
    run = Simulation(shop())
    asked = run.case.question
    case = run.answer(message).case
    assert (case.status, case.question, case.questions_asked) == ("waiting", asked, 1)
    assert said in case.say
    assert raised(run) == ([(for_staff, message)] if for_staff else [])
    assert notices(run) == ("question", *["raised"] * bool(for_staff))
    assert run.answer("order: 1").asking == "item"


def test_one_message_can_answer_ask_and_bring_up_another_matter():
    run = Simulation(shop()).answer("order: 1\n!asks_other 1: Open?\n!other_matter: Charged twice")
    assert run.case.say == f"Thank you. At nine. {PHRASES['other_matter']}"
    assert (run.asking, raised(run)) == ("item", [("other_matter", "!other_matter: Charged twice")])


def test_another_matter_in_the_last_answer_is_still_passed_on():
    run = Simulation(rubric("order")).answer("order: 1\n!other_matter: Charged twice")
    assert run.case.say == f"{PHRASES['other_matter']} {PHRASES['done']}"
    assert notices(run) == ("result", "message", "raised")


def test_without_help_the_question_is_put_more_plainly_or_staff_are_asked():
    plain = Simulation(rubric(), assessor=drafting(order="What number is on your receipt?"))
    case = plain.answer("!asks_meaning: Eh?").case
    assert (case.question.id, case.question.text) == ("q1", "What number is on your receipt?")
    assert (case.say, case.questions_asked, case.raised) == (PHRASES["reworded"], 1, ())
    stuck = Simulation(rubric()).answer("!asks_meaning: Eh?")
    assert (stuck.case.say, stuck.case.raised[0].kind) == (PHRASES["no_help"], "question")


def test_a_named_time_moves_the_reminder():
    run = Simulation(shop(reminders={"every": "1h", "most": 1})).wait(hours=2)
    run.answer("!defers: I will look it up in 3 days").wait(days=5)
    reminded = [e.at - run.state.opened_at for e in run.events if isinstance(e, events.Reminded)]
    assert reminded == [timedelta(hours=1), timedelta(days=3, hours=2)]


def test_a_typed_request_for_a_person_escalates_and_says_so():
    case = Simulation(shop(closing="Bye.")).answer("order: 1\n!wants_person: A human, please").case
    assert (case.outcome, case.reason) == ("escalated", "person_requested")
    assert (case.say, case.criteria["order"].state) == (PHRASES["escalated"], "sufficient")


def test_the_second_frustration_escalates():
    case = Simulation(shop()).answer("!frustrated: Ugh").answer("!frustrated: Useless").case
    assert (case.outcome, case.reason, len(case.raised)) == ("escalated", "frustrated", 2)


def test_a_withdrawal_cancels_without_the_words_for_those_who_finish():
    case = Simulation(shop(closing="We will be in touch.")).answer("!withdraws: Never mind").case
    assert (case.outcome, case.reason, case.say) == ("cancelled", "withdrawn", PHRASES["withdrawn"])


def test_a_doubtful_withdrawal_is_asked_about_and_its_yes_or_no_needs_no_model():
    def doubtful():
        run = Simulation(shop()).answer("!withdraws unsure: It may be fine now")
        assert (run.case.question.text, run.case.question.options) == (
            PHRASES["stop"],
            ("Yes", "No"),
        )
        return run

    assert doubtful().answer("yes.").case.reason == "withdrawn"
    going_on = doubtful().answer("No")
    assert (going_on.case.question.text, going_on.case.say) == ("order?", PHRASES["carry_on"])
    assert (len(going_on.requests), going_on.case.questions_asked) == (1, 1)
    assert doubtful().answer("order: 1").asking == "item"


def test_a_language_with_a_translation_rewords_the_open_question():
    german = {
        "de": {"criteria": {"order": {"question": "Welche Bestellung?"}}, "closing": "Tschüss"}
    }
    run = Simulation(shop(translations=german)).answer("!language de: Auf Deutsch, bitte")
    case = run.case
    assert (case.language, case.question.text, case.questions_asked) == (
        "de",
        "Welche Bestellung?",
        1,
    )
    assert (case.say, case.raised) == ("Wir können auf Deutsch weitermachen.", ())
    assert run.answer("order: 1\nitem: a\nreason: b\n!language de: ja").case.say == "Tschüss"


def test_a_language_without_translated_questions_is_owned_up_to():
    run = Simulation(shop()).answer("!language fr: En français")
    assert (run.case.question.text, run.case.raised[0].kind) == ("order?", "language")
    assert run.case.say.startswith("Les questions ne sont malheureusement pas traduites.")


def test_a_correction_supersedes_what_only_it_replaces():
    run = Simulation(shop()).answer("order: 1").answer("order weak: not sure\n!corrects: sorry")
    assert (run.states["order"], run.case.evidence[0].superseded_by) == ("weak", "e2")
    assert (run.asking, run.case.questions_asked) == ("item", 2)
    assert run.case.say.startswith(PHRASES["corrected"])
    both = Simulation(shop()).answer("order: 1\nitem: lamp").answer("order: 2\n!corrects: sorry")
    assert (both.case.evidence[0].superseded_by, both.states["item"]) == (None, "sufficient")
    assert both.case.criteria["order"].quotes[0].text == "order: 2"


def test_what_settles_nothing_is_asked_for_again_with_a_reason_and_then_raised():
    run = Simulation(shop()).answer("Lovely weather")
    assert run.case.say == f"{PHRASES['not_found']} It is on your receipt."
    assert (run.asking, run.case.questions_asked, run.case.raised) == ("order", 2, ())
    run.answer("Still sunny")
    assert (run.asking, raised(run)) == ("item", [("unused", "Still sunny")])


def test_answering_something_else_keeps_the_question_open_at_no_cost():
    case = Simulation(shop()).answer("item: a lamp").case
    assert (case.question.id, case.say) == ("q1", f"Thank you. {PHRASES['still_open']}")


def test_a_failed_check_says_what_form_is_wanted():
    code = {"id": "code", "check": {"pattern": r"A-\d{4}"}, "example": "A-1234"}
    assert Simulation(rubric(code)).answer("1042").case.say.endswith("It looks like this: A-1234")


def test_replies_have_a_cap_of_their_own():
    run = Simulation(shop(budget={"replies": 2}))
    for _ in range(3):
        run.answer("!asks_why: Why?")
    assert (run.case.outcome, run.case.reason) == ("incomplete", "reply_budget")


def test_an_act_whose_quote_is_not_found_rests_on_the_whole_message():
    slip = ActClaim(kind="Other_Matter", citation=Citation(evidence="e9", text="never written"))
    run = Simulation(shop(), assessor=lambda request: Reply(acts=(slip,)))
    assert raised(run.answer("You charged us twice")) == [("other_matter", "You charged us twice")]


def test_a_skip_keeps_typed_words_and_can_be_undone_at_no_cost():
    run = Simulation(shop()).send(Skip(items=submit("reason: cracked").items))
    assert (run.states["order"], run.states["reason"], run.asking) == (
        "declined",
        "sufficient",
        "item",
    )
    case = run.send(Unskip()).case
    assert (case.question.id, case.say, case.questions_asked) == ("q1", PHRASES["unskipped"], 2)
    assert (run.answer("order: 1").states["order"], run.case.question.id) == ("sufficient", "q2")
    with pytest.raises(RefusedError, match="no such skip"):
        run.send(Unskip())


def test_during_a_take_over_words_go_to_staff_and_are_not_assessed():
    run = Simulation(shop()).send(TakeOver(by="Sam")).answer("order: 1")
    assert (run.requests, run.states["order"]) == ([], "not_observed")
    assert (raised(run), run.case.say) == ([("message", "order: 1")], PHRASES["with_staff"])
    assert (notices(run), run.case.evidence[0].kind) == (("message", "raised"), "message")
    run.send(HandBack(by="Sam")).answer("item: a")
    assert [each.evidence for each in run.requests[0].passages] == ["e2"]


def test_a_request_for_a_person_during_a_take_over_reaches_them_and_outlasts_it():
    run = Simulation(shop()).send(TakeOver(by="Sam")).send(RequestPerson())
    assert (run.case.status, raised(run)) == ("waiting", [("person", None)])
    assert run.send(HandBack(by="Sam")).case.reason == "person_requested"


def test_words_that_a_close_overtakes_are_raised():
    run = Simulation(shop())
    run.receive(submit("order: 1"))
    assert raised(run.send(Cancel())) == [("unread", "order: 1")]


def test_a_picture_that_was_not_read_goes_to_a_person():
    picture = Submission(kind="document", name="a.png", content=Content(text=""), flags=("unread",))
    run = Simulation(shop()).send(Submit(items=(picture,)))
    assert (run.requests, run.case.raised[0].kind) == ([], "attachment")
    assert PHRASES["picture"] in run.case.say


def test_context_such_as_a_mails_headers_earns_no_credit():
    text = "order: A-1042\n\nitem: lamp"
    mail = Submission(kind="document", name="a", content=Content(text=text, context=((0, 15),)))
    code = {"id": "code", "check": {"pattern": r"A-\d{4}"}}
    run = Simulation(rubric("order", "item", code), Submit(items=(mail,)))
    assert run.states == {"order": "unassessed", "item": "sufficient", "code": "not_observed"}
    assert run.case.criteria["item"].quotes[0].start == 15


def test_nothing_is_taken_after_the_deadline_even_if_no_worker_has_closed_the_case():
    run = Simulation(shop())
    run.driver.now = run.state.deadline + timedelta(seconds=15)
    with pytest.raises(ClosedError, match="deadline"):
        run.receive(submit("order: 1"))
    assert run.run().case.say == PHRASES["deadline"]


def test_a_respondent_never_sees_the_bar():
    secret = {"id": "ward_years", "text": "Has at least two years on a ward.", "question": None}
    leaky = drafting(ward_years="Is it so that one has at least two years on a ward?")
    question = Simulation(rubric(secret), "A note.", assessor=leaky).case.question
    assert (question.text, question.why) == ("Could you tell me about this: ward years?", "")
    assert Simulation(rubric(secret, show_criteria=True)).case.question.why == secret["text"]


@pytest.mark.parametrize(
    ("fields", "topic"),
    [
        ({"id": "can_start_within_4"}, "Can start within … weeks"),
        ({"id": "can_start_within_4_2"}, "Can start within … weeks"),
        ({"id": "can_start_within_6"}, "Can start within … weeks"),
        ({"id": "least_18", "text": "Must be at least 18."}, "Must be at least …"),
        ({"id": "asks_under_45_500", "text": "Asks under £45,500."}, "Asks under £…"),
        ({"id": "iso_9001_b2", "text": "ISO 9001, B2."}, "ISO 9001, B2"),
        ({"id": "can_start_within_4", "label": "Start date"}, "Start date"),
        ({"id": "can_start"}, "can start"),
        ({"id": "right_to_work", "text": "Right to work in the UK."}, "right to work"),
    ],
)
def test_an_id_that_nobody_chose_is_never_asked(fields, topic):
    unworded = {"text": "Can start within 4 weeks.", "question": None} | fields
    question = Simulation(rubric(unworded, wording="rubric")).case.question
    assert question.text == f"Could you tell me about this: {topic}?"


def test_our_own_words_earn_no_credit_when_they_come_back():
    code = {"id": "code", "question": "Which order? One is A-1234.", "example": "A-9999"}
    run = Simulation(rubric(code | {"check": {"pattern": r"A-\d{4}"}}))
    run.answer("Still looking.\n> Which order? One\n> is A-1234.\nIt looks like this: A-9999")
    assert run.states["code"] == "not_observed"
    assert run.answer("Which order? One is A-1234. Mine is A-1042").case.outcome == "complete"
    assert run.case.criteria["code"].quotes[0].text == "A-1042"


def test_a_question_that_waited_behind_another_follows_a_change_of_language():
    german = {"de": {"criteria": {"item": {"question": "Welcher Artikel?"}}}}
    run = Simulation(shop(translations=german), language="de").skip().send(Unskip())
    assert run.answer("!language en: English, please").skip().case.question.text == "item?"


@pytest.mark.parametrize("first", [TakeOver(by="Robin"), Cancel()])
def test_a_take_over_behind_someone_elses_action_is_refused(first):
    run = Simulation(shop())
    queued, second = [Message(id="1", body=first)], Message(id="2", body=TakeOver(by="Kim"))
    with pytest.raises(RefusedError):
        run.record.policy.admit(run.state, queued, second, run.now)


def test_an_opening_that_settles_nothing_gets_the_first_question_and_troubles_nobody():
    case = Simulation(shop(greeting="Welcome."), submit("Hello, it is broken")).case
    assert (case.say, case.question.criterion, case.raised) == ("Welcome.", "order", ())


def test_words_that_crossed_with_the_first_question_are_not_taken_for_its_answer():
    run = Simulation(shop(), submit("Hello")).answer("It is broken", unprompted=True)
    assert (run.asking, run.case.questions_asked, run.case.raised) == ("order", 1, ())
    assert run.answer("order: A-17", unprompted=True).asking == "item"


def test_words_that_crossed_with_a_later_question_and_settle_nothing_reach_staff():
    run = Simulation(shop()).answer("order: A-17").answer("It smells, too", unprompted=True)
    assert [each.kind for each in run.case.raised] == ["unused"]


def test_a_time_after_the_deadline_is_not_called_fine():
    case = Simulation(shop(budget={"time": "1d"})).answer("!defers: I will look in 3 days").case
    assert case.say == PHRASES["too_late"].format(deadline="2 January 2030 at 00:00 UTC")


def test_an_answer_that_is_repeated_in_annoyance_is_not_asked_for_a_third_time():
    run = Simulation(shop()).answer("The blue one")
    run.answer("!frustrated: I already told you.\nThe blue one")
    assert (run.asking, run.case.say) == ("item", PHRASES["sorry"])
    assert [kind for kind, _ in raised(run)] == ["frustrated", "unused"]
    assert Simulation(shop()).answer("The blue one").answer("!frustrated: Ugh").asking == "order"


def test_a_complaint_that_the_faq_answers_gets_no_second_answer():
    def reads_it_both_ways(request):
        reply = reply_from(request)
        both = (each.model_copy(update={"kind": "frustrated"}) for each in reply.acts)
        return reply.model_copy(update={"acts": (*reply.acts, *both)})

    run = Simulation(shop(), assessor=reads_it_both_ways).answer("!asks_other 1: Ever open?")
    assert run.case.say == f"At nine. {PHRASES['flagged']} {PHRASES['still_open']}"
    assert [kind for kind, _ in raised(run)] == ["frustrated"]


def test_a_postscript_does_not_make_an_unseen_question_still_open():
    run = Simulation(shop()).answer("order: 1")
    run.receive(submit("reason: it leaks", question="q1"))
    case = run.run().case
    assert (case.say, case.question.id) == (PHRASES["added"], "q2")


def test_help_does_not_run_on_from_an_example():
    run = Simulation(rubric(ORDER | {"check": {"pattern": r"A-\d+"}, "example": "A-17"}))
    assert run.answer("Seventeen").case.say.endswith("A-17\n\nIt is on your receipt.")
