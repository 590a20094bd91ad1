"""The gate over the API."""

# ruff: noqa: F811

from onrecord import Text
from tests.support.cases import eventually
from tests.support.gate import name, screening, scripted_gate  # noqa: F401


async def test_a_version_goes_through_the_gate_under_the_tokens_name(web, scripted_gate, name):
    http, path = await web.bearer("operator", name="Sam Example"), f"/v1/rubrics/{name}"
    await http.post(f"{path}/versions", json={"source": screening(name)})
    await http.post(f"{path}/versions/1/promote")
    await web.client.screen(name, Text("order: A-17\nitem negative: none"))

    async def indexed():
        return (await web.client.cases(rubric=name, status="closed")).items

    await eventually(indexed)
    stored = await http.post(f"{path}/versions", json={"source": screening(name, reject=0.6)})
    assert (stored.status_code, stored.json()["number"]) == (201, 2)
    compared = (await http.post(f"{path}/versions/2/gate", json={"limit": 5})).json()
    assert (compared["flags"], compared["by"]) == ({"new_rejection": 1}, "Sam Example")
    assert (await http.get(f"{path}/comparisons/{compared['id']}")).json() == compared
    assert (await http.post(f"{path}/versions/2/promote")).status_code == 409
    await http.post(f"{path}/versions/2/promote", json={"acknowledge": "Meant."})
    assert (await http.get(path)).json()["decision"]["reject"] == 0.6
    undone = [await http.post(f"{path}/rollback", json={"live": 2}) for _ in range(2)]
    assert [each.status_code for each in undone] == [200, 409]
    listed = (await http.get(f"{path}/versions")).json()
    assert (listed["live"], {entry["by"] for entry in listed["log"]}) == (1, {"Sam Example"})


async def test_a_request_names_no_file_and_no_other_rubric(web, name, tmp_path):
    http, path = await web.bearer("operator"), f"/v1/rubrics/{name}/versions"
    (file := tmp_path / "mine.yaml").write_text(screening(name))
    for body in (
        {"source": str(file)},
        {"source": screening("another")},
        {"source": screening(name), "model": f"local:{file}"},
    ):
        assert (await http.post(path, json=body)).status_code == 422
    assert (await http.get(path)).status_code == 404


async def test_a_new_version_keeps_the_live_model_unless_told_otherwise(web, name):
    http, path = await web.bearer("operator"), f"/v1/rubrics/{name}/versions"
    await http.post(path, json={"source": screening(name), "model": "openai:mine"})
    await http.post(f"{path}/1/promote")
    source = screening(name, weight=2)
    kept = await http.post(path, json={"source": source})
    dropped = await http.post(path, json={"source": source, "model": None})
    assert (kept.json()["model"], dropped.json()["model"]) == ("openai:mine", None)
