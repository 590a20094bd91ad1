"""The hand-off and the respondent's profile, as their readers get them."""

from functools import partial

import pytest
from selectolax.lexbor import LexborHTMLParser as Html

from onrecord.activities.notices import compose
from onrecord.cases import wording
from onrecord.cases.handoff import handoff
from onrecord.cases.profile import profile
from onrecord.policy.amendments import WroteLate
from onrecord.policy.messages import Cancel
from onrecord.policy.tools import ToolInfo
from onrecord.rubrics.loading import load_rubric
from tests.support.cases import rubric
from tests.support.results import amended, corrected, tidily
from tests.support.simulation import Simulation as Scripted
from tests.support.simulation import submit

Simulation = partial(Scripted, assessor=tidily)
LINK = "https://example.com/cases/case-1"


@pytest.fixture(scope="module")
def ticket():
    who = {"name": "Dana Example", "email": "dana@example.com", "context": {"ticket": "T-7"}}
    run = Simulation(load_rubric("support-escalation"), **who)
    run.answer("problem: The export stops halfway\ntried negative: I have tried nothing")
    run.answer("error unavailable: There is no message\n!other_matter: You charged us twice")
    return run.answer("data_loss: Last month's invoices are gone")


def test_it_leads_with_who_what_they_want_why_it_is_here_and_what_was_raised(ticket):
    assert handoff(ticket.record, LINK).text().splitlines()[:9] == [
        "Hand-off: Dana Example",
        "",
        "Who: Dana Example, dana@example.com; ticket: T-7",
        "What they want: “The export stops halfway”",
        "Why it is here: Escalated on “Data loss”: “Last month's invoices are gone”",
        "",
        "Raised to staff",
        "- Brought up another matter: “!other_matter: You charged us twice”",
        "",
    ]
    assert wording.ending_of(ticket.case).endswith("(Data loss, data_loss).")


def test_what_turned_out_untrue_is_never_listed_as_known(ticket):
    text = handoff(ticket.record, LINK).text()
    assert "Not met, or ruled out\n- What was tried: “I have tried nothing”" in text
    assert "- Error message: not known, or there is none, “There is no message”" in text
    assert "- When it began (required): not asked" in text
    assert not any(words in text for words in ("already tried", "negative", "Outage", "**", "# "))
    assert f"Open the case: {LINK}" in text


def test_each_line_leads_to_its_quote(ticket):
    summary, notice = handoff(ticket.record, LINK), compose(ticket.record, "handoff", LINK)
    links = {each.text(): each.attributes["href"] for each in Html(summary.html()).css("a")}
    start = ticket.case.criteria["tried"].quotes[0].start
    assert links["What was tried"] == f"{LINK}/evidence/e1?at={start}#at-{start}"
    assert links["What they want:"].startswith(f"{LINK}/evidence/e1?at=")
    assert (notice.text, notice.outline) == (summary.markdown(), summary.outline())


def test_peoples_words_stay_words_in_every_form():
    words = "<img src=x> [a](https://example.net) **b**"
    summary = handoff(Simulation(rubric("a"), name="A\n# B").answer(f"a: {words}").record)
    page = Html(summary.html())
    assert (page.css("img, a"), words in page.text(), words in summary.text()) == ([], True, True)
    assert r"\<img src=x\> \[a\](https://example.net) \*\*b\*\*" in summary.markdown()
    assert "\n# B" not in summary.markdown() + summary.text()


def test_a_failed_assessment_leaves_only_the_new_evidence_unread():
    run = Simulation(rubric("a", "b", "c", fallback={"assessment": "escalate"}), "Just a note.")
    run.answer("a: one")
    run.assessor = lambda request: "auth"
    summary = handoff(run.answer("b: two").record)
    assert (summary.reason, summary.unread) == ("assessment_failed", ("e3",))
    assert "Not assessed, so please read: e3" in summary.text()


def test_evidence_that_only_chose_the_variant_is_still_unread():
    def assess(request):
        return tidily(request) if request.criteria[0].id.startswith("variant.") else "auth"

    variants = [{"id": "x", "when": "It is x."}, {"id": "y", "when": "It is y."}]
    run = Simulation(rubric("a", variants=variants), "variant.x: so\na: one", assessor=assess)
    assert (run.case.variant, handoff(run.record).unread) == ("x", ("e1",))


def test_actions_come_with_who_approved_them_and_what_they_gave():
    call = {"tool": "refund", "arguments": {"amount": "{amount}"}}
    asked = rubric(
        {"id": "amount", "value": {"type": "integer"}, "actions": {"sufficient": [call]}}
    )
    tools = {"refund": ToolInfo(fingerprint="1", irreversible=True)}
    run = Simulation(asked, tools=tools, results={"refund": "Refund R-9 is made."})
    assert (
        "refund with amount 40: not done yet" in handoff(run.answer("amount: forty").record).text()
    )
    text = handoff(run.review().record).text()
    assert "40: approved by Robin; it succeeded, and gave “Refund R-9 is made.”" in text
    assert "- Amount: 40, from “forty”" in text


@pytest.fixture(scope="module")
def career():
    secret = submit("scope: A reference says 12 people", "note", internal=True)
    run = Simulation(load_rubric("career-profile"), secret, variant="experienced")
    run.answer("role: Ward nurse\nownership: I led the new rota\ngoal: Ward manager")
    while run.asking:
        run.skip()
    return run.record


def test_a_profile_has_their_own_words_and_no_verdict_bar_or_internal_evidence(career):
    entries = {each.label: each.lines for each in profile(career).entries}
    assert (entries["Job title"], entries["Size of the work"]) == (["Ward nurse"], [])
    shown = profile(career).model_dump_json() + profile(career).page()
    assert not any(words in shown for words in ("12 people", "sufficient", "The person"))
    assert handoff(career).text().startswith("Profile: case-1\n\nWhat they want: “Ward manager”")


def test_the_later_of_the_respondents_and_staffs_corrections_is_shown_to_both(career):
    def role(record):
        entry = next(each for each in profile(record).entries if each.criterion == "role")
        return entry.lines, entry.corrected_by

    late = WroteLate(at=career.state.at, id="1", text="Senior ward nurse", criterion="role")
    record = amended(career, late)
    assert role(record) == (["Senior ward nurse"], "respondent")
    assert "Job title: “Senior ward nurse” (they corrected this after" in handoff(record).text()
    record = corrected(record, "role", value="Charge nurse")
    assert role(record) == (["Charge nurse"], "staff")
    assert "Job title: Charge nurse (corrected to sufficient by Ann" in handoff(record).text()


def test_there_is_a_profile_only_where_the_rubric_offers_one_and_the_case_ran_its_course():
    assert profile(Simulation(rubric("a")).answer("a: one").record) is None
    run = Simulation(rubric("a", profile=True))
    assert (profile(run.record), profile(run.send(Cancel()).record)) == (None, None)


def test_words_that_the_assessor_passed_over_still_reach_the_next_person():
    run = Simulation(rubric("order", "item", headline="order"))
    run.answer("Hello,\norder: A-17, the one from May\nYou charged my card twice. Thanks")
    run.answer("item: The lamp with the green shade\n!other_matter: My address has changed")
    text = handoff(run.record, LINK).text()
    assert "They also wrote\n- “You charged my card twice.” (e1)\n\n" in text
    assert text.count("green shade") == text.count("My address has changed") == 1


def test_only_unprompted_words_are_how_it_began():
    assert handoff(Simulation(rubric()).answer("order: 8 months").record).opening is None
    assert handoff(Simulation(rubric(), "It broke").record).opening.text == "It broke"
