import json

import pytest

from onrecord.catalog.versions import Candidate
from onrecord.errors import NotFoundError, RefusedError
from onrecord.rubrics.loading import dump_rubric, parse_rubric
from tests.support.clients import variant_of
from tests.support.judging import LEVELS, graded, plant
from tests.support.providers import ProviderServer, rubbish, say

LOW = [{"sources": level, "clarity": 3 + level % 2} for level in (1, 2, 2, 1)]
HIGH = [{"sources": level, "clarity": 7 - level} for level in (4, 3, 4, 4)]


async def overrule(client, cases):
    for case in cases:
        await client.rate(case, "sources", fair=False, reason="too_harsh", by="Ann", note="MY NOTE")


async def test_the_same_low_scores_blame_the_agent_if_accepted_and_the_rubric_if_overruled(client):
    weak_agent, bad_criterion, healthy = graded(), graded(), graded()
    accepted = await plant(client, weak_agent, LOW, stream="bot")
    for case in accepted[:2]:
        await client.rate(case, "sources", fair=True, by="Ann")
    overruled = (await plant(client, bad_criterion, LOW))[:3]
    await overrule(client, overruled)
    await plant(client, healthy, HIGH)

    (work,) = (await client.suggest(weak_agent.name)).suggestions
    (ruler,) = (await client.suggest(bad_criterion.name)).suggestions
    none = await client.suggest(healthy.name)

    assert (work.kind, work.criterion, work.stream) == ("low", "sources", "bot")
    assert (ruler.kind, ruler.criterion) == ("overruled", "sources")
    assert "points at the work" in work.wording
    assert "points at the rubric" in ruler.wording
    assert (set(work.cases), set(ruler.cases)) == (set(accepted), set(overruled))
    assert (none.suggestions, none.latest_only) == ((), False)
    sources = (await client.score_history(bad_criterion.name)).versions[0].criteria["sources"]
    assert (sources.mean, sources.spread) == pytest.approx((1 / 6, 1 / 6))
    assert (sources.overrule_rate, sources.reasons) == (0.75, {"too_harsh": 3})

    accepted = await client.accept_suggestion(work.id, by="Bo")
    instructed = await client.version(accepted.rubric, accepted.version)
    assert instructed.rubric == weak_agent
    assert instructed.instructions == work.change["text"]
    assert "The sources is given." in instructed.instructions
    assert (await client.suggest(weak_agent.name)).suggestions == ()


async def test_accepting_builds_on_what_is_live_and_leaves_it_live(client):
    standard, versions = graded(), client.services.catalog.versions
    await overrule(client, await plant(client, standard, LOW[:1]))
    live = standard.model_copy(update={"title": "Published since"})
    versions.add(Candidate(rubric=live, source=dump_rubric(live), author="Ann", model="openai:j"))
    versions.promote(standard.name, 1, "Ann")

    review = await client.suggest(standard.name)
    assert review.latest_only
    assert "only 1 run" in review.summary
    assert await client.suggest(standard.name) == review
    accepted = await client.accept_suggestion(review.suggestions[0].id, by="Bo")

    candidate = await client.version(accepted.rubric, accepted.version)
    assert (candidate.number, candidate.author, candidate.model) == (2, "Bo", "openai:j")
    assert [each.bar for each in candidate.rubric.criteria] == [2, 3]
    assert candidate.rubric.title == "Published since"
    assert parse_rubric(candidate.source) == candidate.rubric
    assert versions.live(standard.name).number == 1
    with pytest.raises(RefusedError, match="accepted already"):
        await client.dismiss_suggestion(accepted.id, by="Bo")


async def test_a_suggestion_that_the_scores_no_longer_support_is_withdrawn(client):
    standard = graded()
    cases = await plant(client, standard, LOW[:1])
    (first,) = (await client.suggest(standard.name)).suggestions
    await overrule(client, cases)
    (second,) = (await client.suggest(standard.name)).suggestions

    assert (first.kind, second.kind) == ("low", "overruled")
    with pytest.raises(NotFoundError):
        await client.accept_suggestion(first.id, by="Bo")
    await client.dismiss_suggestion(second.id, by="Bo")
    assert (await client.suggest(standard.name)).suggestions == ()
    assert client.services.catalog.versions.list(standard.name) == ()


async def test_a_model_words_the_change_from_no_evidence_and_a_template_stands_in(
    client, monkeypatch
):
    standard, warnings = graded(), []
    await overrule(client, await plant(client, standard, LOW[:1]))
    client = variant_of(client, on_warning=warnings.append)
    levels = [{"level": level, "text": f"Sharper {level}."} for level in LEVELS]
    off_scale = say({"text": "A source is named.", "levels": levels[1:]})
    script = [rubbish(), off_scale, say({"text": "A source is named.", "levels": levels})]
    with ProviderServer(script) as provider:
        for name, value in provider.environment.items():
            monkeypatch.setenv(name, value)
        reviews = [await client.suggest(standard.name, model="openai:writer") for _ in script]

    changes = [review.suggestions[0].change["type"] for review in reviews]
    assert (changes, len(warnings)) == (["move_bar", "move_bar", "reword"], 2)
    sent = json.dumps([call.body for call in provider.calls])
    assert [each for each in ("as it was written", "MY NOTE", "Ann", "case-") if each in sent] == []
    accepted = await client.accept_suggestion(reviews[-1].suggestions[0].id, by="Bo")
    reworded = (await client.version(accepted.rubric, accepted.version)).rubric.criteria[0]
    assert (reworded.text, reworded.levels[4]) == ("A source is named.", "Sharper 4.")


async def test_promoting_one_accepted_suggestion_never_silently_undoes_another(client):
    standard = graded()
    (case,) = await plant(client, standard, [{"sources": 2, "clarity": 2}])
    for id in ("sources", "clarity"):
        await client.rate(case, id, fair=False, reason="too_harsh", by="Ann")
    found = (await client.suggest(standard.name)).suggestions
    accepted = [await client.accept_suggestion(each.id, by="Bo") for each in found]
    first, second = [await client.version(standard.name, each.version) for each in accepted]
    assert [each.bar for each in second.rubric.criteria] == [2, 2]

    client.services.catalog.versions.promote(standard.name, second.number, "Bo")
    compared = await client.gate(first, by="Bo", max_calls=0)
    assert [(each.version, each.criterion) for each in compared.undone] == [(3, "clarity")]
    with pytest.raises(RefusedError, match="undoes the suggestion about clarity"):
        await client.promote(standard.name, first.number, by="Bo")
