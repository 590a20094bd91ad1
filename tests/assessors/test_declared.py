import textwrap

import pytest

from onrecord.assessors.base import ModelError
from onrecord.assessors.models import assessor_for, check_model
from onrecord.client.terms import new_terms
from onrecord.errors import NotFoundError, SettingsError
from onrecord.gate.trying import try_on
from onrecord.settings import Settings
from onrecord.workers.diagnosis import services
from tests.support.assessing import passage, request
from tests.support.docs import block
from tests.support.histories import rubric

MODEL = "custom:keywords"
EXAMPLE = block("models.md", "python", "class Keywords")


@pytest.fixture
def declare(tmp_path):
    def declare(source=EXAMPLE, **settings):
        (tmp_path / "config.toml").write_text(block("models.md", "toml", "[assessors."))
        (tmp_path / "keywords.py").write_text(source)
        return Settings(home=tmp_path, **settings)

    return declare


def doing(body):
    head = "import asyncio\nfrom onrecord import *\nclass Keywords:\n"
    return head + f"    async def assess(self, request):\n{textwrap.indent(body, ' ' * 8)}\n"


async def states(settings):
    terms = new_terms("sample", rubric(ids=("order", "item")), MODEL, mode="screen")
    case = await try_on(terms, "My order is A-17.", assessor_for(MODEL, settings))
    return [each.state for each in case.criteria.values()]


async def test_the_documented_assessor_judges_and_the_record_names_its_code(declare):
    assert await states(declare()) == ["sufficient", "not_observed"]
    before, after = (assessor_for(MODEL, declare(EXAMPLE + end)).setup() for end in ("", "#"))
    assert (before.model, before.prompt) == (MODEL, "keywords-1")
    assert before.settings["source"] != after.settings["source"]


@pytest.mark.parametrize(
    "source",
    [
        EXAMPLE.replace("text=line", "text='words that nobody wrote'"),
        doing("return {'order': 'sufficient'}"),
        doing("return Reply().model_copy(update={'claims': ['order']})"),
    ],
    ids=["an invented quote", "another type", "unchecked fields"],
)
async def test_what_would_not_pass_from_a_model_does_not_pass_from_it(declare, source):
    assert (await states(declare(source)))[0] == "unassessed"


async def test_it_cannot_supply_a_value_that_code_did_not_read(declare):
    quote = "Citation(evidence='e1', text='A-17')"
    reading = f"{{'value': 9, 'by': 'code', 'citation': {quote}}}"
    claim = f"Claim(criterion='order', state='sufficient', reading={reading})"
    body = f"return Reply(claims=[{claim}], usage=Usage(input_tokens=-5))"
    reply = await assessor_for(MODEL, declare(doing(body))).assess(request(passage("A-17")))
    assert (reply.claims[0].reading, reply.usage.tokens, reply.usage.calls) == (None, 0, 1)


@pytest.mark.parametrize(
    ("body", "failure"),
    [
        ("raise KeyError(request.passages[0].text)", "rejected"),
        ("raise SystemExit", "rejected"),
        ("raise ConnectionResetError", "unreachable"),
        ("await asyncio.sleep(60)", "timeout"),
        ("raise ModelError('throttled', 'Busy.')", "throttled"),
        ("raise ModelError('busy', 'Busy.')", "rejected"),
    ],
)
async def test_its_failures_are_classified_and_quote_no_evidence(declare, body, failure):
    assessor = assessor_for(MODEL, declare(doing(body), model_timeout=0.01))
    with pytest.raises(ModelError) as raised:
        await assessor.assess(request(passage("Zelda Quill")))
    assert (raised.value.failure, raised.value.__context__) == (failure, None)
    assert "Zelda" not in str(raised.value)


@pytest.mark.parametrize(("given", "seconds"), [("5", 5), ("Fri, 1 Jan", None), (-1, None)])
async def test_its_retry_after_is_a_number_of_seconds_or_nothing(declare, given, seconds):
    assessor = assessor_for(MODEL, declare(doing(f"raise ModelError('throttled', '', {given!r})")))
    with pytest.raises(ModelError) as raised:
        await assessor.assess(request(passage("A-17")))
    assert raised.value.retry_after == seconds


def test_only_a_declared_name_is_ever_imported(declare):
    settings = declare("raise RuntimeError('it was imported')")
    check_model(MODEL, settings, credentials=True)
    for name in ("custom:keywords.py:Keywords", "custom:os:getcwd", "custom:other"):
        with pytest.raises(NotFoundError, match=r"not declared under \[assessors\]; use keywords"):
            assessor_for(name, settings)
    with pytest.raises(SettingsError, match=r"\[assessors.keywords\] function: cannot load"):
        assessor_for(MODEL, settings)


async def test_the_doctor_loads_it_and_can_call_it(declare):
    for call, told in [(False, "code that loads"), (True, "answered")]:
        assert told in str(await services.model(declare(model=MODEL), fix=False, call=call))
    with pytest.raises(SettingsError, match="cannot load"):
        await services.model(declare("import absent", model=MODEL), fix=False, call=False)


async def test_the_doctor_does_not_pass_a_verdict_that_a_case_would_refuse(declare):
    inventing = EXAMPLE.replace("text=line", "text='words that nobody wrote'")
    for source, status in [(EXAMPLE, "ok"), (inventing, "warning")]:
        found = await services.model(declare(source, model=MODEL), fix=False, call=True)
        assert found.status == status
    assert "words that are not in the evidence" in str(found)


async def test_the_doctor_names_a_misspelt_assessor_that_is_not_the_default(declare):
    tables = {
        name.lower(): {"kind": "python", "function": f"keywords.py:{name}"}
        for name in ("Keywords", "Keywrods")
    }
    found = await services.model(declare(model=MODEL, assessors=tables), fix=False, call=False)
    assert found.status == "warning" and "cannot load keywords.py:Keywrods" in found.detail
