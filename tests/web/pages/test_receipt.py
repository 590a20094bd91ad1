import json

from onrecord import Text, verify_bundle
from tests.support.cases import rubric


async def test_a_respondent_saves_a_receipt_that_a_later_bundle_honours(web, client, tmp_path):
    secret = Text("INTERNAL-TEXT", internal=True)
    case = (await client.start(rubric("order"), evidence=secret)).case
    link, http = await web.link(case), web.anonymous()
    for page in ("/receipt", "/receipt.json"):
        assert (await http.get(link + page)).headers["location"] == f"{link}/question"
    await client.answer(case, "order: A-17")

    assert f'href="{link}/receipt"' in (await http.get(link)).text
    page = (await http.get(f"{link}/receipt")).text
    assert all(each in page for each in (case, "To see your record", "To contest a decision"))
    saved = await http.get(f"{link}/receipt.json")
    assert len(saved.content) < 1000 and "attachment" in saved.headers["content-disposition"]
    assert not any(word in saved.text + page for word in ("INTERNAL", "A-17"))

    await client.export(case, tmp_path / "record.zip")
    # As an editor on Windows would save it again.
    again = json.dumps(saved.json(), indent=2).replace("\n", "\r\n")
    (tmp_path / "receipt.json").write_bytes(again.encode("utf-16"))
    report = verify_bundle(tmp_path / "record.zip", receipt=tmp_path / "receipt.json")
    assert (report.ok, report.pinned, report.receipt) == (True, True, "earlier")
