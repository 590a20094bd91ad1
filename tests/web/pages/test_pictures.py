from selectolax.lexbor import LexborHTMLParser as Html

from onrecord.client.inputs import Upload
from tests.support.cases import rubric
from tests.support.documents import picture


async def test_a_picture_is_sealed_and_shown_to_staff_and_nothing_else_is_served_as_one(
    web, client
):
    photo, page = picture(), b"<html><script>run()</script>order: A-17"
    evidence = [Upload(photo, "photo.html"), Upload(page, "page.png")]
    case = await client.start(rubric(), evidence=evidence)
    http, here = await web.browser("admin"), f"/cases/{case.case}/evidence"

    shown = Html((await http.get(f"{here}/e1")).text)
    assert "read, assessed or redacted" in shown.css_first(".notice").text()
    served = await http.get(shown.css_first("main img").attributes["src"])
    assert (served.content, served.headers["content-type"]) == (photo, "image/png")
    assert served.headers["x-content-type-options"] == "nosniff"
    assert (await http.get(f"{here}/e2/picture")).status_code == 404


async def test_the_hand_off_lists_a_picture(web, client):
    case = (await client.start(rubric(), evidence=Upload(picture(), "lid.png"))).case
    await client.take_over(case, by="Ann Example")
    page = Html((await (await web.browser("admin")).get(f"/cases/{case}")).text)
    assert "lid.png (a picture to look at, not read or redacted)" in page.css_first("main").text()
    handoff = await client.handoff(case)
    assert [each.name for each in handoff.pictures] == ["lid.png"]
    assert "lid.png (a picture to look at, not read or redacted)" in handoff.markdown()
