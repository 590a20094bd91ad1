import base64
import csv
import io
import secrets

import pytest
from selectolax.lexbor import LexborHTMLParser as Html

from onrecord.client.inputs import Text, Upload
from onrecord.errors import DamagedError
from tests.support.cases import eventually, rubric

MARKUP = "\"'></textarea></title><xss onx=1>{{7*7}}"
BANDS = {"pass": 0.7, "reject": 0.4}


async def post(http, path, files=None, **fields):
    return await http.post(path, data={"csrf": http.csrf, **fields}, files=files)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


async def test_markup_stays_text_on_every_page(web, client):
    said = {"text": MARKUP, "question": MARKUP}
    offer = {"id": "item", **said, "actions": {"negative": [{"message": MARKUP}]}}
    marked = rubric(
        {"id": "order", **said}, offer, {"id": "x", **said}, title=MARKUP, decision=BANDS
    )
    upload = Upload(f"Notes\norder: {MARKUP}".encode(), "<xss onx=1>.txt")
    started = await client.start(marked, evidence=upload, subject=MARKUP, context={MARKUP: MARKUP})
    case, http = started.case, await web.browser("admin", name=MARKUP)
    here, link = f"/cases/{case}", await web.link(case)
    pages = [await http.get(link)]
    await client.answer(case, f"item negative: {MARKUP}")
    pages += [await http.get(here), await http.get("/approvals")]
    await post(http, f"{here}/approve", approval="d2", reason=MARKUP)
    await client.wait(case)
    pages += [await http.get(link + page) for page in ("", "/answers/1", "/documents")]
    pages.append(await post(http, f"{here}/extend", duration=MARKUP))
    await post(http, f"{here}/take-over")
    await post(http, f"{here}/hold", reason=MARKUP)
    for path in ("", "/decisions/d2", "/evidence/e1", "/evidence/e2", "/erase"):
        pages.append(await http.get(here + path))
    pages += [await post(http, f"{here}/{action}") for action in ("diff", "links")]
    for path in ("/cases", "/access-log", "/dashboard"):
        pages.append(await http.get(path, params={"q": MARKUP, "rubric": MARKUP}))
    pages.append(await post(http, "/cases/new", rubric=MARKUP, subject=MARKUP, note=MARKUP))

    for page in pages:
        assert page.status_code in (200, 404, 422), page.url
        assert "&lt;xss" in page.text and "<xss" not in page.text, page.url
        assert not Html(page.text).css("xss, [onx], [style]"), page.url


async def test_the_list_finds_a_subject_and_its_export_keeps_formulas_as_text(web, client):
    subject = f"=SUM({secrets.token_hex(4)})"
    case = (await client.start(rubric(), subject=subject, evidence=Text("order: A"))).case
    await eventually(lambda: _listed(client, case))
    http = await web.browser("auditor", name=subject)
    assert case in (await http.get("/cases", params={"q": subject, "view": "waiting"})).text
    assert case not in (await http.get("/cases", params={"q": subject, "view": "closed"})).text

    (row,) = rows_of((await http.get("/cases/export", params={"q": subject})).text)
    assert (row["subject"], row["lower_bound"][:5]) == (f"'{subject}", "0.333")
    assert (await client.access_log(name=subject)).items[0].action == "GET /cases/export"


async def _listed(client, case):
    return (await client.cases(search=case, status="waiting")).items


async def test_an_uploaded_table_never_makes_the_server_read_a_file(web, client, tmp_path):
    (path := tmp_path / "private.txt").write_text("ON-THE-SERVER")
    a, b = f"=a{secrets.token_hex(4)}", secrets.token_hex(4)
    table = f"name,file,resume,note\n{a},,,{path}\n{b},{path},,\n{b}2,,{path},\n".encode()
    http = await web.browser("operator")
    page = await post(
        http, "/cases/invite", {"files": ("people.csv", table)}, rubric="career-profile"
    )
    data = Html(page.text).css_first("a[download]").attributes["href"].partition(",")[2]
    first, *refused = rows_of(base64.b64decode(data).decode())

    assert first["subject"] == f"'{a}"
    assert ["cannot name files" in row["problem"] for row in refused] == [True, True]
    (logged,) = (await client.access_log(case=first["case"])).items
    assert logged.action == "POST /cases/invite"
    await client.wait(first["case"])
    assert (await client.evidence(first["case"], "e1")).content.text == f"note: {path}"


async def test_a_guess_at_an_uploaded_tables_code_page_is_shown(web):
    table = {"files": ("people.csv", "name,file\nZoë,cv.pdf\n".encode("cp1252"))}
    page = await post(
        await web.browser("operator"), "/cases/invite", table, rubric="career-profile"
    )
    assert "people.csv: it is not UTF-8, and was read as CP1252" in Html(page.text).text()


async def test_the_start_form_sent_twice_makes_one_case(web, client):
    http, subject = await web.browser("operator"), secrets.token_hex(4)
    for _ in range(2):
        page = await post(http, "/cases/new", rubric="career-profile", subject=subject, key="k")
        assert f"{web.url}/r/" in page.text
    (case,) = await client.cases_of(subject)
    await client.wait(case)


@pytest.mark.parametrize(
    ("role", "expected"),
    [
        ("auditor", {"export"}),
        ("approver", set()),
        (
            "operator",
            {"export", "take-over", "extend", "hold", "cancel", "links", "address", "say", "note"},
        ),
    ],
)
async def test_a_role_is_offered_only_what_it_may_do(web, client, role, expected):
    here = f"/cases/{(await client.start(rubric())).case}"
    page = Html((await (await web.browser(role)).get(here)).text)
    offered = {form.attributes["action"].rpartition("/")[2] for form in page.css("main form")}
    assert ("correct" in offered) == (role != "auditor")
    assert offered - {"ratings", "correct"} == expected | {"verify", "replay"}
    assert not page.css('a[href$="/erase"]')


async def test_a_rejection_is_confirmed_overridden_verified_and_erased(web, client, prompt_erasure):
    screened = await client.screen(rubric("order", decision=BANDS), Text("order negative: none"))
    case, http = screened.case, await web.browser("admin", name="Ann")
    here = f"/cases/{case}"
    assert "Confirm the rejection" in (await http.get(here)).text
    await post(http, f"{here}/approve")
    await post(http, f"{here}/override", decision="pass", reason=MARKUP)
    shown = await client.show(case)
    assert (shown.confirmation.by, shown.decision) == ("Ann", "pass")
    assert "<xss" not in (await http.get(here)).text
    assert "is intact" in (await post(http, f"{here}/verify")).text
    assert "replay matches" in (await post(http, f"{here}/replay")).text
    assert "attachment" in (await http.get(f"{here}/report")).headers["content-disposition"]

    assert (await post(http, f"{here}/erase", confirm="yes")).status_code == 422
    assert await client.erasure(case) is None
    await post(http, f"{here}/erase", confirm=case[-6:], reason=MARKUP)
    await client.erase(case, by="Ann")  # Joins the erasure that the page began, and waits.
    erased = await http.get(here)
    assert erased.status_code == 410 and "&lt;xss" in erased.text
    assert "verifies as erased" in (await post(http, f"{here}/verify")).text


async def test_an_action_is_approved_only_by_its_own_id(web, client):
    case = (await client.start(rubric(approval={"questions": True}))).case
    http = await web.browser("approver")
    for approval in ("", "d9"):
        assert (await post(http, f"/cases/{case}/approve", approval=approval)).status_code == 409
    assert (await client.show(case)).status == "awaiting_approval"


async def test_a_large_document_is_shown_around_its_quotes_and_in_pages(web, client):
    filler = "Nothing of note here.\n" * 6000
    text = f"{filler}order: A-17\n{filler}".strip()
    case = (await client.start(rubric(), evidence=Text(text))).case
    http = await web.browser("auditor")
    decision = (await http.get(f"/cases/{case}/decisions/d1")).text
    assert Html(decision).css_first("mark").text() == "order: A-17" and len(decision) < 30_000

    path = f"/cases/{case}/evidence/e1"
    pages = [await http.get(path, params={"at": at}) for at in range(0, len(text), 50_000)]
    assert "".join(Html(p.text).css_first("article .words").text() for p in pages) == text
    assert any("/evidence/" in each.action for each in (await client.access_log(case=case)).items)


async def test_a_long_case_is_shown_a_window_at_a_time(web, client, monkeypatch):
    monkeypatch.setattr("onrecord.web.pages.case_page.TURNS", 2)
    case = (await client.start(rubric())).case
    for _ in range(3):
        await client.skip(case)
    http = await web.browser("auditor")
    latest = Html((await http.get(f"/cases/{case}")).text)
    earlier = Html((await http.get(latest.css_first("#grid .button").attributes["href"])).text)
    columns = [[a.text() for a in page.css(".grid thead a")] for page in (earlier, latest)]
    assert columns == [["d1", "d2"], ["d3", "d4"]]


async def test_a_mangled_address_is_never_a_server_error(web, client):
    case = (await client.start(rubric(), evidence=Text("order: A-17"))).case
    http, here, huge = await web.browser("admin"), f"/cases/{case}", 10**30
    for path in (
        *(f"{here}/evidence/{each}" for each in ("e0", "e01", "x/original", f"e1?snapshot={huge}")),
        *(f"{here}?upto=-5", f"{here}/decisions/x", "/cases/x", "/cases/x/erase"),
        *(f"/{each}?cursor=x" for each in ("cases", "approvals", "access-log")),
        *(f"/rubrics/career-profile{each}?version={huge}" for each in ("", "/gate", "/edit")),
        *("/rubrics/%00", "/cases/export?q=%00", "/dashboard?days=-1&rubric=%00"),
        f"{await web.link(case)}/answers/{huge}",
    ):
        assert (await http.get(path)).status_code < 500, path


async def test_a_damaged_case_can_be_verified_from_its_page(web, monkeypatch):
    async def damaged(case):
        raise DamagedError("entry 2 is malformed")

    monkeypatch.setattr(web.client.services.cases, "read", damaged)
    here = "/cases/case-" + "f" * 24
    page = await (await web.browser("auditor")).get(here)
    assert (page.status_code, "entry 2 is malformed" in page.text) == (500, True)
    assert Html(page.text).css_first("main form").attributes["action"] == f"{here}/verify"
