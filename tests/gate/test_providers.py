"""The gate with the real assessor and prompts, against a mock provider."""

from onrecord.assessors.models import assessor_for
from onrecord.settings import Settings
from tests.support.cases import rubric
from tests.support.gate import compared, recorded
from tests.support.providers import ProviderServer, keyword_model


async def test_only_the_other_model_reaches_the_provider(monkeypatch):
    with ProviderServer([], then=keyword_model({"order": "A-17", "item": "lamp"})) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        old, new = (assessor_for(f"openai:{each}", Settings()) for each in ("old", "new"))
        rules = rubric("order", "item", decision={"pass": 0.7, "reject": 0.4})
        record = await recorded(rules, "It is A-17.", "A lamp.", assessor=old, model="openai:old")
        assert (record.state.closure.decision, len(server.calls)) == ("pass", 2)
        report = await compared(record, assessor=new, model="openai:new")
    assert [call.body["model"] for call in server.calls] == ["old", "old", "new", "new"]
    assert (report.flips, report.as_recorded, report.spent.calls) == ((), 1, 2)
    assert report.spent == report.candidate.totals.usage
