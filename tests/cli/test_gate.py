"""`gate`, `promote`, `rollback` and `versions`."""

# ruff: noqa: F811

from tests.cli.test_commands import onrecord  # noqa: F401
from tests.support.cases import eventually
from tests.support.gate import name, screening, scripted_gate  # noqa: F401


async def test_a_flagged_change_exits_with_1_and_needs_a_reason(
    onrecord, client, scripted_gate, name, tmp_path
):
    (tmp_path / "old.yaml").write_text(screening(name))
    (tmp_path / "new.yaml").write_text(screening(name, reject=0.6))
    (tmp_path / "ticket.txt").write_text("order: A-17\nitem negative: none")
    await onrecord("screen", "old.yaml", "--evidence", "ticket.txt")

    async def indexed():
        return (await client.cases(rubric=name, status="closed")).items

    await eventually(indexed)
    status, out, _ = await onrecord("gate", "new.yaml")
    assert status == 1
    assert "hold (complete) → reject (complete)  [new_rejection]" in out
    assert "Cause: decision.reject 0.4 → 0.6" in out
    status, compared, _ = await onrecord("gate", name, "--json")
    assert (status, compared["flags"], compared["spent"]["calls"]) == (1, {"new_rejection": 1}, 1)

    assert (await onrecord("promote", name, "2", "--by", "Sam"))[0] == 1
    assert (await onrecord("promote", name, "2", "--by", "Sam", "--acknowledge", "Meant."))[0] == 0
    _, case, _ = await onrecord("screen", name, "--evidence", "ticket.txt", "--json")
    assert case["decision"] == "reject"
    assert (await onrecord("rollback", name, "--by", "Kim"))[0] == 0
    _, out, _ = await onrecord("versions", name)
    assert all(each in out for each in ("1 (live)", "Kim rolled 2 back to 1", "Meant."))
    assert (await onrecord("versions", name, "--show", "2"))[1] == screening(name, reject=0.6)
    assert (await onrecord("rollback", name, "--by", "Kim"))[0] == 1


async def test_a_first_version_says_that_nothing_was_compared(onrecord, name, tmp_path):
    (tmp_path / "new.yaml").write_text(screening(name))
    status, out, _ = await onrecord("gate", "new.yaml")
    assert (status, "Nothing was compared" in out) == (0, True)
    status, out, _ = await onrecord("promote", name, "1", "--by", "Sam")
    assert (status, "Nothing was compared" in out) == (0, True)
    assert (await onrecord("versions", "no-such-rubric"))[0] == 2
