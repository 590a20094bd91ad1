"""An open case outlives a change to the workflow's code, if the change is patched in."""

from onrecord import Client
from onrecord.lookback import histories
from onrecord.workers import hosting
from tests.chaos.builds import Patched, Unpatched
from tests.support.cases import ScriptedAssessor, own_queue, rubric, running_worker


def install(monkeypatch, build):
    others = [each for each in hosting.WORKFLOWS if each is not hosting.CaseWorkflow]
    monkeypatch.setattr(hosting, "WORKFLOWS", (build, *others))
    monkeypatch.setattr(hosting, "BUILD_ID", "onrecord-next")
    monkeypatch.setattr(histories, "CaseWorkflow", build)


async def memo(client, case):
    return set(await (await (await client._handle(case.case)).describe()).memo())


async def test_a_case_begun_on_one_build_ends_on_the_next(deployment, monkeypatch):
    settings, assessor = own_queue(deployment), ScriptedAssessor()
    async with await Client.connect(settings) as client:
        async with running_worker(settings, assessor):
            case = await client.start(rubric("order", "item"))
            case = await client.answer(case.case, "order: A-17")
        install(monkeypatch, Patched)
        async with running_worker(settings, assessor):
            case = await client.answer(case.case, "item: a lamp", question=case.question.id)
            replay = await client.replay(case.case)
            newer = await client.start(rubric())
        assert (case.outcome, len(assessor.requests), replay.ok) == ("complete", 2, True)
        # It keeps to the old path where it had been already, and takes the new one beyond.
        assert await memo(client, case) == {"closing"}
        assert await memo(client, newer) == {"sealing"}


async def test_replay_catches_the_same_change_when_it_is_not_patched(client, monkeypatch):
    case = await client.start(rubric())
    monkeypatch.setattr(histories, "CaseWorkflow", Patched)
    assert (await client.replay(case.case)).ok
    monkeypatch.setattr(histories, "CaseWorkflow", Unpatched)
    replay = await client.replay(case.case)
    assert not replay.ok and "Nondeterminism" in replay.histories[0].problem
