from html.parser import HTMLParser

from onrecord import Text
from onrecord.lookback import report
from onrecord.lookback.account import CLAIM
from onrecord.policy.verdicts import Reply
from tests.support.cases import reply_from, rubric

MARKUP = '<script>alert(1)</script><img src="x">'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.ids, self.marked, self.text = set(), [], set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("href", "src")]
        self.ids.update(f"#{value}" for name, value in attributes if name == "id")
        self._in_mark = tag == "mark"

    def handle_data(self, data):
        self.text += data
        if getattr(self, "_in_mark", False):
            self.marked.append(data)
        self._in_mark = False


async def test_the_report_stands_alone_and_markup_stays_text(client):
    marked_up = rubric(
        {"id": "a", "text": MARKUP, "question": MARKUP},
        title=MARKUP,
        decision={"pass": 0.7, "reject": 0.4},
    )
    case = (await client.start(marked_up, evidence=Text(MARKUP, MARKUP), subject=MARKUP)).case
    await client.answer(case, f"Well \u202e\na: {MARKUP}")
    await client.override(case, "hold", by=MARKUP, reason=MARKUP)

    html = await client.report(case)

    page = Page(html)
    assert not page.tags & {"script", "img", "link", "iframe"}
    assert set(page.addresses) <= page.ids and "url(" not in html
    assert f"a: {MARKUP}" in page.marked
    assert CLAIM in page.text and "The original was pass." in page.text
    assert "\u202e" not in html


async def test_internal_evidence_can_be_left_out_with_all_that_could_reveal_it(client, assessor):
    def indiscreet(request):
        leak = {"reasoning": "MARKER", "missing": "MARKER", "question": "MARKER"}
        return Reply(claims=[claim.model_copy(update=leak) for claim in reply_from(request).claims])

    assessor.script = [indiscreet, indiscreet]
    private = Text("a weak: MARKER", "MARKER.txt", internal=True)
    case = (await client.start(rubric("a", "b"), evidence=private)).case
    await client.answer(case, "b: said openly")

    page, account = (
        await client.report(case, internal=False),
        await client.explain(case, internal=False),
    )

    assert "MARKER" in await client.report(case)
    assert "MARKER" not in page + account.model_dump_json()
    assert "b: said openly" in page and "leaves out internal evidence" in page


async def test_long_unquoted_text_is_shortened_and_says_so(client, monkeypatch):
    monkeypatch.setattr(report, "MAX_UNQUOTED", 100)
    case = await client.start(rubric("a"), evidence=Text("word " * 300 + "\na: yes"))
    page = Page(await client.report(case.case))
    assert "1,401 characters, none of them quoted" in page.text and "a: yes" in page.marked


async def test_a_case_with_no_evidence_has_a_report(client):
    case = await client.start(rubric())
    assert "The case has no evidence." in await client.report(case.case)
