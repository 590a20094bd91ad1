import json

import pytest

from tests.support.cases import rubric
from tests.support.judging import graded, http_agent, indexed
from tests.support.web import in_process

CHAT = [
    {"role": "user", "content": "Where is my parcel?"},
    {"role": "assistant", "content": "Soon."},
]


def inline(standard):
    return standard.model_dump(mode="json", exclude_defaults=True)


async def test_a_request_can_rerun_only_against_a_target_that_the_deployment_declares(client):
    with http_agent("Tuesday.") as agent:
        declared = {"bot": {"kind": "http", "url": agent.url}}
        async with in_process(client, targets=declared) as web:
            http = await web.bearer("integrator")
            body = {"rubric": inline(graded("sources")), "transcript": CHAT}
            for stranger in (agent.url, "openai:writer"):
                refused = await http.post("/v1/judgements", json={**body, "target": stranger})
                assert (refused.status_code, agent.asked) == (404, [])
            assert (await http.get("/v1/targets")).json() == ["bot"]

            started = await http.post("/v1/judgements", json={**body, "target": "bot"})
            read = await http.get(started.headers["location"], params={"wait": 60, "min_score": 0})

    assert (started.status_code, agent.asked) == (202, [{"messages": CHAT[:1]}])
    assert (read.json()["rerun"]["target"], read.json()["passed"]) == ("bot", True)


async def test_no_request_names_a_file_or_reads_a_case_beyond_its_role(web, tmp_path):
    path = tmp_path / "work.txt"
    path.write_text("sources@4: on the server")
    case = (await web.client.start(rubric(), evidence=path)).case
    integrator, operator = await web.bearer("integrator"), await web.bearer("operator")
    body = {"rubric": "answer-quality"}

    statuses = [
        (await http.post("/v1/judgements", json=body | given)).status_code
        for http, given in [
            (integrator, {"case": case}),
            (operator, {"case": str(path)}),
            (operator, {"rubric": str(path), "transcript": CHAT}),
            (operator, {"transcript": CHAT, "panel": [f"local:{path}"]}),
            (operator, {"transcript": [{"thoughts": "Hmm."}]}),
            (operator, {}),
        ]
    ]
    assert statuses == [403, 404, 404, 422, 422, 422]
    assert (await operator.put("/v1/streams/bot", json={"rubric": str(path)})).status_code == 404


@pytest.mark.long
async def test_a_streams_scores_lead_through_feedback_to_a_candidate_and_a_labelled_set(web):
    standard, http = graded("sources"), await web.bearer("operator", name="Ann")
    name, stream = standard.name, f"/v1/streams/team/{standard.name}"
    output = {"evidence": [{"type": "text", "text": "sources@2: some"}]}
    assert (await http.post(f"{stream}/outputs", json=output)).status_code == 404
    assert "answer-quality" in (await http.get(stream)).json()["offered"]
    await web.client.pin_stream("another", standard, by="Bo")
    assert (await http.put(stream, json={"rubric": f"{name}@1"})).json()["by"] == "Ann"

    case = (await http.post(f"{stream}/outputs?wait=60", json=output)).json()["case"]
    rating = {"criterion": "sources", "fair": False, "reason": "too_harsh", "score": 3}
    assert (await http.post(f"/v1/cases/{case}/ratings", json=rating)).json()["by"] == "Ann"
    await indexed(web.client, name, 1)

    (version,) = (await http.get(f"/v1/rubrics/{name}/history")).json()["versions"]
    assert (version["version"], version["criteria"]["sources"]["overrule_rate"]) == (1, 1)
    review = (await http.post(f"/v1/rubrics/{name}/suggestions", json={})).json()
    accepted = await http.post(f"/v1/suggestions/{review['suggestions'][0]['id']}/accept")
    changed = (await http.get(f"/v1/rubrics/{name}@{accepted.json()['version']}")).json()
    assert changed["criteria"][0]["bar"] == 2
    assert (await http.get(stream)).json()["pinned"]["rubric"] == f"{name}@1"
    files = (await http.post(f"/v1/rubrics/{name}/corrections/export", json={})).json()["files"]
    assert json.loads(files["cases.jsonl"])["labels"]["sources"]["score"] == 3


async def test_a_draft_is_made_from_a_description(web):
    body = {"name": "replies", "description": "It should cite a source."}
    draft = (await (await web.bearer("operator")).post("/v1/drafts", json=body)).json()
    assert draft["rubric"]["criteria"][0]["text"] == draft["points"][0]["words"]
