import zipfile

from onrecord.client.inputs import Text
from tests.support.cases import rubric

WAIT = {"wait": 60}
DECIDING = rubric("order", decision={"pass": 0.7, "reject": 0.4})


async def test_a_screening_is_overridden_under_the_authenticated_name(web):
    api, approver = await web.bearer("integrator"), await web.bearer("approver", name="Bo Example")
    body = {
        "rubric": DECIDING.model_dump(mode="json", exclude_defaults=True),
        "evidence": [{"type": "text", "text": "order negative: there was none"}],
    }
    first, again = [
        await api.post("/v1/screenings", json=body, params=WAIT, headers={"Idempotency-Key": "k-1"})
        for _ in range(2)
    ]
    url = first.headers["location"]
    assert (again.headers["location"], first.json()["decision"]) == (url, "reject")
    override = {"decision": "pass", "reason": "The order was found."}
    case = (await approver.post(f"{url}/override", json=override)).json()
    assert (case["decision"], case["overrides"][0]["by"]) == ("pass", "Bo Example")
    assert (await api.post(f"{url}/links")).status_code == 409
    for check in ("verify", "replay"):
        assert (await approver.post(f"{url}/{check}")).json()["ok"] is True


async def test_uploaded_files_can_be_screened(web):
    api = await web.bearer("integrator")
    files = {"files": ("resume.txt", b"Ann Example has kept bees for ten years.")}
    response = await api.post(
        "/v1/screenings/files", data={"rubric": "candidate-screening"}, files=files
    )
    assert (response.status_code, response.json()["mode"]) == (202, "screen")


async def test_every_export_is_logged(web, tmp_path):
    case = await web.client.start(rubric(), evidence=Text("order: A-17"))
    auditor = await web.bearer("auditor", name="Di Example")
    for _ in range(2):
        response = await auditor.post(f"/v1/cases/{case.case}/export")
    assert response.headers["content-disposition"] == f'attachment; filename="{case.case}.zip"'
    (tmp_path / "bundle.zip").write_bytes(response.content)
    with zipfile.ZipFile(tmp_path / "bundle.zip") as bundle:
        assert bundle.namelist()
        assert bundle.testzip() is None
    log = (await web.client.access_log(case=case.case)).items
    assert [(e.name, e.action) for e in log] == [("Di Example", "POST /v1/cases/{case}/export")] * 2


async def test_a_hold_blocks_erasure_and_an_erased_case_is_gone(web, prompt_erasure):
    case, admin = await web.client.start(rubric()), await web.bearer("admin", name="Ed Example")
    url, link = f"/v1/cases/{case.case}", await web.link(case.case)
    assert (await admin.post(f"{url}/hold")).json() == {"held": True}
    assert (await admin.post(f"{url}/erase")).status_code == 409
    assert (await admin.post(f"{url}/release")).json() == {"held": False}
    erased = await admin.post(f"{url}/erase")
    assert (erased.status_code, erased.json()["erased"]) == (200, [case.case])
    assert (await web.client.erasure(case.case)).by == "Ed Example"
    assert (await admin.get(url)).status_code == 410
    assert (await admin.post(f"{url}/verify")).json()["status"] == "erased"
    assert await web.site.linked_case(link.removeprefix("/r/")) is None
