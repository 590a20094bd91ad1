"""The gate, promotion and rollback, on real cases."""

# ruff: noqa: F811

import asyncio

import pytest

from onrecord import Text
from onrecord.errors import InputError, NotFoundError, RefusedError, RubricError
from onrecord.rubrics.loading import parse_rubric
from tests.support.cases import eventually, reply_from
from tests.support.gate import name, screening, scripted_gate  # noqa: F401

pytestmark = pytest.mark.usefixtures("scripted_gate")

HALF = Text("order: A-17\nitem negative: none")


@pytest.fixture
def file(tmp_path, name):
    def write(**changes):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.yaml"
        path.write_text(screening(name, **changes))
        return path

    return write


async def closed(client, name, count):
    """The index follows the record."""

    async def indexed():
        return len((await client.cases(rubric=name, status="closed")).items) == count

    await eventually(indexed)


async def test_harm_is_flagged_another_change_is_promoted_and_rolled_back(
    client, assessor, name, file
):
    await client.propose(screening(name), by="Ana")
    first = await client.promote(name, 1, by="Ana")
    assert (first.comparison, first.previous) == (None, None)
    held = await client.screen(name, HALF)
    await closed(client, name, 1)
    running = await client.start(name, evidence=Text("order weak: perhaps"))
    calls = len(assessor.requests)

    harmful = await client.gate(file(reject=0.6), by="Ana")
    (flip,) = harmful.flips
    assert (harmful.flagged, flip.case, flip.flags) == (True, held.case, ("new_rejection",))
    assert [each.what for each in flip.causes] == ["decision.reject"]
    with pytest.raises(RefusedError, match="rejects a subject"):
        await client.promote(name, 2, by="Sam")

    await client.propose(screening(name, passing=0.9), by="Ana")
    with pytest.raises(RefusedError, match="has not been compared"):
        await client.promote(name, 3, by="Sam")
    harmless = await client.gate(name, by="Ana")
    assert (harmless.flagged, harmless.candidate.version, harmless.cases) == (False, 3, 1)
    assert [each.second_look for each in assessor.requests[calls:]] == [True]
    assert (await client.version(name)).number == 1
    assert (await client.promote(name, 3, by="Sam")).comparison == harmless.id

    three_quarters = "order: A-17\nitem weak: a lamp"
    await client.answer(running.case, three_quarters)
    assert (await client.answer(running.case, "No more to say.")).decision == "pass"
    assert (await client.screen(name, Text(three_quarters))).decision == "hold"
    with pytest.raises(RefusedError, match="has not been compared"):
        await client.promote(name, 2, by="Sam", acknowledge="Its comparison is out of date.")

    await client.rollback(name, by="Kim", reason="Too many holds.")
    assert (await client.screen(name, Text(three_quarters))).decision == "pass"
    assert (await client.screen(f"{name}@3", Text(three_quarters))).decision == "hold"
    stored = await client.versions(name)
    assert [each.number for each in stored.versions] == [3, 2, 1]
    assert [(e.action, e.version, e.by, e.reason) for e in stored.log] == [
        ("rollback", 1, "Kim", "Too many holds."),
        ("promote", 3, "Sam", None),
        ("promote", 1, "Ana", None),
    ]


async def test_a_smaller_run_clears_no_flag_and_the_first_promotion_can_be_undone(
    client, name, file
):
    await client.screen(file(), HALF)
    await client.screen(file(), Text("order: A\nitem: B"))
    await closed(client, name, 2)
    candidate = file(reject=0.6)
    flagged = await client.gate(candidate, by="Ana")
    assert (flagged.baseline.version, flagged.candidate.version) == (1, 2)
    assert not (await client.gate(candidate, by="Ana", limit=1)).flagged
    assert not (await client.gate(candidate, by="Ana", baseline=candidate)).flagged
    with pytest.raises(RefusedError, match=f"comparison {flagged.id} flagged"):
        await client.promote(name, 2, by="Sam", acknowledge="  ")
    with pytest.raises(NotFoundError, match=f"{name}@2"):
        await client.screen(name, HALF)

    entry = await client.promote(name, 2, by="Sam", acknowledge="The bar has risen.")
    assert (entry.reason, entry.comparison) == ("The bar has risen.", flagged.id)
    assert (await client.version(name)).source == candidate.read_text()
    await client.rollback(name, by="Sam", live=2)
    assert (await client.version(name)).rubric == parse_rubric(screening(name))
    with pytest.raises(RefusedError, match="not the live one"):
        await client.rollback(name, by="Sam", live=2)


async def test_a_name_brings_its_model_unless_a_file_or_a_model_is_given(
    client, name, tmp_path, monkeypatch
):
    await client.propose(screening(name), by="Ana", model="openai:mine")
    await client.promote(name, 1, by="Ana")
    assert (await client.services.resolver.resolve(name, None))[1] == "openai:mine"
    assert (await client.services.resolver.resolve(name, "local"))[1] == "local"
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text(screening(name, passing=0.8))
    found, model = await client.services.resolver.resolve(name, None)
    assert (found.decision.passing, model) == (0.8, client.settings.model)


async def test_a_run_cut_short_is_flagged_until_a_whole_one_is_made(client, assessor, name, file):
    await client.screen(file(), HALF)
    await closed(client, name, 1)
    assessor.setup = lambda: type(assessor).setup(assessor).model_copy(update={"model": "other"})
    try:
        short = await client.gate(file(), by="Ana", model="openai:other", max_calls=1)
        with pytest.raises(RefusedError, match="cap on model calls"):
            await client.promote(name, short.candidate.version, by="Sam")
        whole = await client.gate(name, by="Ana")
    finally:
        del assessor.setup
    assert (await client.promote(name, short.candidate.version, by="Sam")).comparison == whole.id


async def test_erased_cases_and_second_opinions_are_no_scenarios(client, name, file):
    kept, gone = [await client.screen(file(), HALF) for _ in range(2)]
    await client.rejudge(kept.case)
    await client.erase(gone.case, by="Ana")
    await closed(client, name, 2)
    compared = await client.gate(file(reject=0.6), by="Ana", limit=1)
    assert ([flip.case for flip in compared.flips], compared.omitted) == ([kept.case], {})


async def test_a_message_that_came_during_an_assessment_replays_where_it_came(
    client, assessor, name, file
):
    began, go_on = asyncio.Event(), asyncio.Event()

    async def slow(request):
        began.set()
        await go_on.wait()
        return reply_from(request)

    assessor.script = [slow]
    case = await client.start(file(), evidence=Text("order: A-17"), wait=False)
    await began.wait()
    await client.add(case.case, Text("item: a lamp"), wait=False)
    go_on.set()
    await closed(client, name, 1)
    compared = await client.gate(file(passing=0.8), by="Ana")
    assert (compared.as_recorded, compared.spent.calls, compared.flips) == (1, 0, ())


async def test_what_cannot_be_compared_is_refused_and_stores_nothing(client, name, file):
    for bad, match in [
        ({"withdraw": ["logs"]}, "calls no tool named 'logs'"),
        ({"model": "gpt"}, "not a model's name"),
        ({"baseline": "incident"}, "share its name"),
        ({"limit": 0}, "the limit is"),
    ]:
        with pytest.raises(InputError, match=match):
            await client.gate(file(), by="Ana", **bad)
    with pytest.raises(NotFoundError):
        await client.versions(name)


async def test_trying_a_rubric_stores_nothing(client, name):
    case = await client.try_rubric(parse_rubric(screening(name)), "order: A-17")
    assert (case.criteria["order"].state, case.question.text) == ("sufficient", "Which item?")
    assert (await client.cases(rubric=name)).items == ()


async def test_a_comparison_of_no_cases_lapses_once_one_closes(client, name, file):
    await client.propose(screening(name), by="Ana")
    await client.promote(name, 1, by="Ana")
    assert (await client.gate(file(reject=0.6), by="Ana")).cases == 0
    await client.screen(name, HALF)
    await closed(client, name, 1)
    with pytest.raises(RefusedError, match="has not been compared"):
        await client.promote(name, 2, by="Sam")


async def test_a_mistyped_name_is_offered_the_live_rubric(client, name):
    await client.propose(screening(name), by="Ana")
    await client.promote(name, 1, by="Ana")
    with pytest.raises(RubricError, match=f'did you mean "{name}"'):
        await client.start(name.upper())
