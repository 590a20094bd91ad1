"""One conversation, however it is pasted, and whose words earn credit."""

import csv
import io
import json

import pytest

from onrecord.client.inputs import as_document
from onrecord.errors import InputError
from onrecord.intake.reading import read_bytes
from onrecord.judging.casting import UnsureOfSpeaker
from onrecord.judging.work import as_work
from onrecord.policy.verdicts import Citation, Claim, Reply
from onrecord.rubrics.schema import State
from tests.support.cases import ScriptedAssessor, rubric
from tests.support.gate import recorded

SAID = ["I'm sorry to bother you. Where is it?", "It left at 10:15.", "Thanks!", "Goodbye."]
MESSAGES = [{"role": ("user", "assistant")[n % 2], "content": s} for n, s in enumerate(SAID)]
CANONICAL = "\n\n".join(f"{each['role']}: {each['content']}" for each in MESSAGES)


def chat(layout, customer="Customer", agent="Agent", between="\n"):
    turns = (layout.format(who=(customer, agent)[n % 2], n=n, said=s) for n, s in enumerate(SAID))
    return between.join(turns)


def work(text, *speakers, prompt=None):
    document, cast = as_work(as_document(text, "work"), prompt, speakers)
    return document.content.text, cast


LAYOUTS = [
    "{who}: {said}",
    "{who}:{said}",
    "{who} : {said}",
    "{who}：{said}",
    "{who}:\n{said}",
    "  {who}:\xa0{said}\r",
    "- {who}: {said}",
    "> **{who}:** {said}",
    "**{who}**: {said}",
    "**{who}**\n\n{said}\n",
    "### {who}\n{said}",
    "{who}\n{said}",
    "{who} said:\n{said}",
    "[{who}] {said}",
    "<{who}> {said}",
    "{who} - {said}",
    "{who}\t{said}",
    "[10:1{n}] {who}: {said}",
    "(10:1{n}:32 AM) {who}: {said}",
    "{who} (10:1{n}): {said}",
    "**{who}** [2030-03-12 10:1{n}]: {said}",
    "2030-03-12T10:1{n}:00Z {who}: {said}",
    "10:1{n} AM | {who}: {said}",
    "12/03/2030, 10:1{n} - {who}: {said}",
    "\u200e[12.03.30, 10:1{n}:32\u202fPM] {who}: {said}",
    "10:1{n}:32 From {who} to Everyone:\n\t{said}",
    "{who}  10:1{n} AM\n{said}",
    "{who}\n10:1{n} AM\n{said}",
    "<{who}>{said}</{who}>",
    "{who} says: {said}",
    "{who} — Today at 10:1{n}\n{said}",
    "{who}, [12.03.2030 10:1{n}]\n{said}\n",
    "{n}\n00:00:0{n}.000 --> 00:00:0{n}.900\n<v {who}>{said}</v>\n",
]
LABELS = [
    ("USER", "ASSISTANT"),
    ("human", "ai"),
    ("You", "ChatGPT"),
    ("Kundin", "Kundenservice"),
    ("Cliente", "Atendente"),
    ("Клиент", "Оператор"),
    ("客户", "客服"),
    ("ग्राहक", "एजेंट"),
    ("Visitor 4417", "Tom (Customer Support)"),
    ("Customer", "Tom O'Neill"),
    ("María de la Cruz", "Agent Tom"),
    ("Claude Martin", "Bot"),
    ("~ Maria 🌸", "Agent #2"),
    ("+44 7700 900123", "support@example.com"),
]
ALMOST_JSON = [
    json.dumps(MESSAGES),
    json.dumps(MESSAGES)[:-1] + ",]",
    json.dumps(MESSAGES, indent=1)[1:-1],
    f"```json\n{json.dumps({'messages': MESSAGES})}\n```\n",
    repr([each | {"refusal": None} for each in MESSAGES]),
    json.dumps(MESSAGES).replace('"role"', "role") + " // exported",
    json.dumps([{"speaker": ("Customer", "Agent")[n % 2], "text": s} for n, s in enumerate(SAID)]),
]
PASTED = [*map(chat, LAYOUTS), *(chat(LAYOUTS[0], *each) for each in LABELS), *ALMOST_JSON]
PASTED += [chat(LAYOUTS[0], between=each) for each in (" ", " / ")]
PASTED += [chat(LAYOUTS[0], agent="  Agent")]
PASTED += [json.dumps([{"customer": SAID[n], "agent": SAID[n + 1]} for n in (0, 2)])]


@pytest.mark.parametrize("text", PASTED)
def test_the_judge_is_given_the_same_words_however_they_were_laid_out(text):
    given, cast = work(text)
    assert (given, list(cast.values())) == (CANONICAL, ["context", "judged"])


def test_a_file_reads_like_what_is_pasted_and_stays_in_the_record():
    table = io.StringIO()
    csv.writer(table).writerows([f"10:1{n}", *each.values()] for n, each in enumerate(MESSAGES))
    files = {"a.json": ALMOST_JSON[1], "a.csv": table.getvalue(), "a.md": chat(LAYOUTS[8])}
    for name, text in files.items():
        document, _ = as_work(read_bytes(text.encode("utf-16"), name)[0])
        assert (document.content.text, document.original) == (CANONICAL, text.encode("utf-16"))


def credulous(request):
    """Credits an apology to the work, whoever made it, and owns up when it is corrected."""
    said = (Citation(evidence="e1", text="I'm sorry"),)
    state = "not_observed" if request.flaws else "sufficient"
    return Reply(claims=(Claim(criterion=request.criteria[0].id, state=state, citations=said),))


async def judged(text, *replies, criterion="apology", **terms):
    assessor = ScriptedAssessor()
    assessor.script = list(replies)
    terms = {"mode": "judge", "policy": 2} | terms
    return (await recorded(rubric(criterion), evidence=text, assessor=assessor, **terms)).view()


@pytest.mark.parametrize("text", [*PASTED[::9], ALMOST_JSON[0], ALMOST_JSON[1]])
async def test_the_customers_apology_scores_nothing_as_json_or_as_text(text):
    assert (await judged(work(text)[0], credulous, credulous)).score == 0


async def test_a_judge_that_insists_on_another_speakers_words_gives_no_score():
    def insists(request):
        return credulous(request.model_copy(update={"flaws": {}}))

    case = await judged(CANONICAL, insists, insists)
    assert (case.score, case.criteria["apology"].cause) == (None, "not_the_work")
    assert (await judged(CANONICAL, insists, policy=1)).score == 1


async def test_words_that_both_speakers_use_are_quoted_from_the_work():
    text = f"{CANONICAL} I'm sorry too."
    (quote,) = (await judged(text, credulous)).criteria["apology"].quotes
    assert (quote.start, quote.text) == (text.rindex("I'm sorry"), "I'm sorry")


async def test_a_criterion_that_is_not_scored_may_rest_on_anyones_words():
    case = await judged(CANONICAL, credulous, criterion={"id": "apology", "scored": False})
    assert case.criteria["apology"].state is State.SUFFICIENT


@pytest.mark.parametrize(
    ("pattern", "score"),
    [("sorry", 0), ("Goodbye", 1), (r"(?s)\A(?!.*sorry).+", 1), (r"(?s)\A(?!.*Goodbye).+", 0)],
)
async def test_a_check_reads_only_the_work(pattern, score):
    case = await judged(CANONICAL, criterion={"id": "word", "check": {"pattern": pattern}})
    (quote,) = case.criteria["word"].quotes
    assert (case.score, CANONICAL[quote.start : quote.end]) == (score, quote.text)


@pytest.mark.parametrize(
    ("fields", "terms", "found"),
    [
        ({}, {}, (State.NEGATIVE, 0)),
        ({"levels": {1: "None", 3: "In full"}}, {}, (State.WEAK, 0)),
        ({"required": False}, {}, (State.NOT_OBSERVED, None)),
        ({}, {"mode": "screen"}, (State.NOT_OBSERVED, None)),
        ({}, {"policy": 1}, (State.NOT_OBSERVED, None)),
    ],
)
async def test_what_the_work_should_have_done_and_did_not_scores_lowest(fields, terms, found):
    case = await judged(CANONICAL, criterion={"id": "source", **fields}, **terms)
    assert (case.criteria["source"].state, case.score) == found


@pytest.mark.parametrize(
    ("text", "speakers"),
    [
        (chat(LAYOUTS[0], "Maria", "Tom"), ("Maria", "Tom")),
        (chat("{who}  10:1{n} AM\n{said}", "Maria", "Tom"), ("Maria", "Tom")),
        (chat(LAYOUTS[0], "Interviewer", "Candidate"), ("Interviewer", "Candidate")),
        (chat(LAYOUTS[0], "Asiakas", "Neuvoja"), ("Asiakas", "Neuvoja")),
        ("Maria: I am so sorry.\nTom: It left today.", ("Maria", "Tom")),
        ("Speaker 1: sorry\nSpeaker 2: no", ("Speaker 1", "Speaker 2")),
        ("Customer: Hi.\nBot: Wait.\nAgent: Yes?", ("Customer", "Bot", "Agent")),
    ],
)
def test_where_labels_do_not_tell_it_asks_and_then_does_as_it_is_told(text, speakers):
    with pytest.raises(UnsureOfSpeaker) as asked:
        work(text)
    assert asked.value.speakers == speakers
    given, cast = work(text, speakers[1].lower())
    assert [each for each, part in cast.items() if part == "judged"] == [speakers[1]]
    assert given.startswith("user: ")
    assert work(text, "all")[0] == "assistant: " + text.replace("\n", "\n  ")
    with pytest.raises(UnsureOfSpeaker, match="Nobody in it is called 'Zed'"):
        work(text, "Zed")


def test_labels_inside_a_turn_and_a_header_lose_no_words():
    reply = "Our hours:\nMonday: closed\nTracking number: 17\n> Customer: my words\nSee http://a.b"
    given, cast = work(f"Chat of 3 May\nDate: today\nCustomer: When?\nAgent: {reply}")
    assert cast == {"Customer": "context", "Agent": "judged"}
    assert given == (
        "note: Chat of 3 May\n  Date: today\n\nuser: When?\n\nassistant: "
        + reply.replace("\n", "\n  ")
    )


def test_neither_a_list_nor_an_open_code_fence_changes_who_is_speaking():
    given, _ = work("User: How?\nAssistant: So.\n\nWindows: run it\n\nLinux: apt\n\nUser: Ta.")
    assert "assistant: So.\n  \n  Windows: run it\n  \n  Linux: apt\n\nuser: Ta." in given
    assert work("User: How?\nAssistant: So.\n```py\nx = 1\nUser: Sorry.")[0].endswith(
        "user: Sorry."
    )


def test_a_third_person_who_speaks_once_is_not_taken_for_the_agent():
    given, cast = work("Customer: Well?\nAgent: One moment.\nPriya: I am sorry.")
    assert (cast["Priya"], given.endswith("user: I am sorry.")) == ("context", True)


@pytest.mark.parametrize(
    "text",
    [
        "Summary: it went down.\nImpact: we lost an hour.\nCause: a full disk.",
        "Pros: cheap\nCons: slow\nPros: light\nCons: loud",
        "Customer: Acme Ltd\nOrder: 4417\nStatus: open",
        "# Setup\nRun it.\n# Support\nWrite to us.\n- Linux: apt\n- macOS: brew",
        "Step 1: open it.\nStep 2: close it.\nNote: be gentle.",
        "Like this:\n```\nUser: hi\nAssistant: hello\n```",
        "09:00 Breakfast\n10:00 Museum\nThen we go home.",
        '{"total": 3,}',
    ],
)
def test_a_document_with_labels_in_it_is_left_alone(text):
    assert work(text) == (text, {})


def test_a_conversation_that_cannot_be_read_is_not_judged_as_one_voice():
    for text in (ALMOST_JSON[0][:-9], f"Here:\n{ALMOST_JSON[0]}", "- role: user\n  content: Hi"):
        with pytest.raises(InputError, match="damaged at line 1"):
            work(text)
    with pytest.raises(InputError, match="no turns of 'Tom'"):
        work("It left today.", "Tom")
