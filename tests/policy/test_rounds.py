"""Someone who answers by mail gets up to three questions at once."""

import pytest

from onrecord.cases.respondent_view import interview
from onrecord.gate.changes import Harness
from onrecord.gate.models import Models
from onrecord.gate.replay import replay
from onrecord.gate.scenarios import scenario_of
from onrecord.lookback.replay import rederive
from onrecord.policy.events import Received
from onrecord.policy.evidence import Content, Submission
from onrecord.policy.messages import Message, Submit
from onrecord.policy.v2.phrases import PHRASES
from tests.support.cases import ScriptedAssessor, rubric
from tests.support.simulation import Simulation

FIVE = ("order", "item", "reason", "size", "shop")


def mail(case, *general, **answers):
    """Each keyword is a question's id."""
    items = tuple(
        Submission(kind="answer", name="email", content=Content(text=text), question=question)
        for question, text in [*((None, each) for each in general), *answers.items()]
    )
    message = Message(id=f"mail-{len(case.events)}", via="mail", body=Submit(items=items))
    admitted = case.record.policy.admit(case.state, (), message, case.now)
    case.driver._note(Received(at=case.now, message=admitted))
    return case.run()


def put(case):
    return [each.criterion for each in (case.state.open_question, *case.state.also_open)]


def after_one_mail(*criteria, **fields):
    return mail(Simulation(rubric("name", *(criteria or FIVE), **fields)), "name: Robin")


def test_each_question_put_is_in_the_record_and_spends_the_budget():
    case = after_one_mail()
    assert put(case) == ["order", "item", "reason"] and case.case.questions_asked == 4
    assert [each.id for each in case.events[-1].also] == ["q3", "q4"]
    mail(case, q2="order: A-17", q3="item: kettle", q4="reason: leaks")
    assert put(case) == ["size", "shop"] and case.case.say == "Thank you."


@pytest.mark.parametrize(("budget", "count"), [(2, 1), (3, 2), (4, 3), (9, 3)])
def test_the_budget_is_never_overspent(budget, count):
    assert len(put(after_one_mail(budget={"questions": budget}))) == count


def test_the_first_question_stays_open_at_no_cost_when_only_another_is_answered():
    case = mail(after_one_mail(), q3="item: kettle")
    assert put(case) == ["order", "reason"] and case.case.questions_asked == 4


def test_a_question_that_was_passed_over_is_put_again_with_no_blame():
    case = mail(after_one_mail(), "order: A-17")
    assert put(case) == ["item", "size", "shop"]
    assert case.case.say == "Thank you."
    case = mail(after_one_mail("order", "item"), "order: A-17")
    assert put(case) == ["item"] and case.case.say == "Thank you. This question is still open."


def test_an_answer_that_missed_is_asked_for_again_and_not_raised():
    case = mail(after_one_mail(), q2="order: A-17", q3="the blue one", q4="reason: leaks")
    assert put(case)[0] == "item" and "could not find the answer" in case.case.say
    assert not case.case.raised


def test_asking_back_under_the_second_question_gets_that_questions_help():
    helped = [{"id": id, "help": f"Help with the {id}."} for id in FIVE]
    case = mail(after_one_mail(*helped), q3="!asks_meaning")
    assert case.case.say == "Help with the item." and put(case) == ["order", "item", "reason"]


def test_going_back_to_the_page_brings_one_question_at_a_time():
    assert len(put(after_one_mail().answer("order: A-17"))) == 1


def test_a_question_that_needs_approval_comes_alone():
    case = Simulation(rubric(*FIVE, approval={"questions": True})).review()
    assert put(mail(case, "order: A-17").review()) == ["item"]


@pytest.mark.parametrize(
    ("text", "reason", "raised"),
    [("STOP", "withdrawn", 0), ("Person.\n\nIt is urgent.", "person_requested", 1)],
)
def test_the_two_words_that_a_mail_promises_need_no_model(text, reason, raised):
    case = after_one_mail()
    calls = len(case.requests)
    mail(case, text)
    assert (case.case.reason, len(case.case.raised), len(case.requests)) == (reason, raised, calls)


def test_stop_is_an_answer_where_the_question_offers_it():
    choice = {"id": "button", "value": {"type": "choice", "options": ["Stop", "Start"]}}
    assert mail(after_one_mail(choice, "shop"), "Stop").case.values == {"button": "Stop"}


def test_a_mail_that_was_mostly_understood_is_not_called_unclear():
    case = mail(after_one_mail(), q2="The blue one", q3="item: kettle", q4="reason: leaks")
    assert put(case)[0] == "order"
    assert case.case.say == f"Thank you. {PHRASES['one_not_found']}"


def test_an_answer_from_the_faq_says_what_it_answers():
    faq = [{"question": "When do you open?", "answer": "At nine."}]
    case = mail(after_one_mail(faq=faq), q2="order: A-17\n!asks_other 1: Open today?")
    assert case.case.say == "Thank you.\n\n“When do you open?” At nine."


def invited(**fields):
    return Simulation(rubric(*FIVE, **fields), invited_by_mail=True)


def test_an_invitation_asks_three_which_count_once_it_is_answered_by_mail():
    case = invited()
    assert put(case) == ["order", "item", "reason"] and case.case.questions_asked == 1
    mail(case, **{"q1": "order: A-17", "q1-2": "item: kettle", "q1-3": "reason: leaks"})
    assert put(case) == ["size", "shop"] and case.case.questions_asked == 5
    assert rederive(case.record).ok
    assert len(put(invited(budget={"questions": 2}))) == 2


def test_someone_who_follows_the_link_is_asked_one_at_a_time_and_loses_no_budget():
    case = invited(budget={"questions": 5, "per_criterion": 1})
    assert [each.text for each in interview(case.record).lines] == ["order?"]
    for id in FIVE:
        assert case.asking == id
        assert not case.answer(f"{id}: given").state.also_open
    assert case.case.outcome == "complete" and rederive(case.record).ok


def test_an_invitation_can_still_be_answered_after_the_page_has_moved_on():
    case = mail(invited().answer("order: A-17"), **{"q1-3": "reason: leaks"})
    assert (case.record.submissions[-1].asked, case.states["reason"]) == ("reason?", "sufficient")
    assert put(case) == ["item"] and case.case.questions_asked == 2


@pytest.mark.parametrize("on_the_page", [False, True])
async def test_the_gate_replays_the_answers_to_an_invitation(on_the_page):
    case = invited().answer("order: A-17") if on_the_page else invited()
    first = {} if on_the_page else {"q1": "order: A-17"}
    mail(case, **first, **{"q1-3": "reason: leaks"})
    models = Models(lambda model: ScriptedAssessor(), "local", max_calls=10)
    again = await replay(scenario_of(case.record), Harness(rubric=case.state.rubric), models)
    assert again.record.state.evidence == case.state.evidence
