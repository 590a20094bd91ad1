import pytest

from onrecord import Text
from tests.cli.test_commands import onrecord  # noqa: F401
from tests.support.cases import rubric


@pytest.mark.usefixtures("prompt_erasure")
async def test_erase_says_what_it_takes_and_leaves_and_then_how_far_it_is(onrecord, client):  # noqa: F811
    first = await client.start(rubric("order"), evidence=Text("order: A-17"), subject="C-77")
    first, linked = first.case, (await client.add(first.case, Text("More."))).case

    _, plan, _ = await onrecord("erase", linked, "--by", "Robin", "--dry-run", "--json")
    assert plan == {"cases": [linked], "held": [], "same_text": [first], "beyond_team": False}
    assert await client.erasure(linked) is None

    status, out, err = await onrecord("erase", linked, "--by", "Robin", "--yes", "--json")
    assert (status, out["erased"], out["same_text"]) == (0, [linked], [first])
    assert f"stay readable unless you erase them too:\n  {first}" in err
    assert "Deleting workflows" in err

    subject = ("erase", "--subject", "C-77", "--by", "Robin", "--yes")
    status, out, _ = await onrecord(*subject, "--no-wait", "--json")
    assert (status, out["erased"], out["removal"]["cases"]) == (0, [], [first])
    assert (await onrecord("removals", "--wait"))[0] == 0
    assert (await client.erasure(first)).key_destroyed
    assert (await onrecord("removals"))[1] == "Every erasure and purge has finished.\n"
    status, _, err = await onrecord(*subject)
    assert status == 2 and "have been erased" in err


async def test_erase_refuses_an_id_that_two_rubrics_gave_to_different_people(onrecord, client):  # noqa: F811
    async def start(name, email):
        return (await client.start(rubric(name=name), key="row-2", email=email)).case

    erase = ("erase", "--subject", "row-2", "--by", "Robin")
    same = [await start("driver", "bo@example.com"), await start("packer", "BO@example.com")]
    assert (await onrecord(*erase, "--dry-run", "--json"))[1]["cases"] == same

    other = await start("courier", "zed@example.com")
    status, _, err = await onrecord(*erase, "--yes")
    assert status == 1 and f"{other} is zed@example.com's" in err
    assert [await client.erasure(case) for case in (*same, other)] == [None] * 3

    by_address = ("erase", "--subject", "Zed@example.com", "--by", "R", "--dry-run", "--json")
    assert (await onrecord(*by_address))[1]["cases"] == [other]
