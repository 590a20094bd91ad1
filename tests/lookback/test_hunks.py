import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.lookback import hunks
from onrecord.lookback.hunks import Edits

_LINES = st.lists(st.sampled_from(["a", "b", "c", "", "-d", "+e"]), max_size=25)


@given(_LINES, _LINES)
def test_the_hunks_turn_the_old_text_into_the_new(old, new):
    found, exact = Edits(*("".join(f"{line}\n" for line in text) for text in (old, new))).hunks()

    patched, at = [], 0
    for hunk in found:
        start, count = map(int, re.match(r"@@ -(\d+),(\d+)", hunk.header).groups())
        start -= bool(count)
        assert [line[1:] for line in hunk.lines if line[0] != "+"] == old[start : start + count]
        patched += old[at:start] + [line[1:] for line in hunk.lines if line[0] != "-"]
        at = start + count
    assert (patched + old[at:], exact) == (new, True)


@pytest.mark.parametrize(
    ("now", "fate"),
    [
        ("new\none\nShe led a team\ntwo\nthree", None),
        ("one\ntwo\nthree\nShe led a team", None),
        ("one\nShe joined a team\ntwo\nthree", ("changed", "She joined a team")),
        ("one\nShe never led a team\ntwo\nthree", ("context_changed", "She never led a team")),
        ("one\nShe led\na team\ntwo\nthree", ("context_changed", "She led\na team")),
        ("one\ntwo\nthree", ("vanished", None)),
    ],
)
def test_a_quote_is_followed_through_an_edit(now, fate):
    assert Edits("one\nShe led a team\ntwo\nthree", now).fate(8, 18, "led a team") == fate


def test_a_line_put_inside_a_quote_changes_it():
    assert Edits("a\nb", "a\nnot\nb").fate(0, 3, "a\nb") == ("changed", "not")


def test_a_huge_reshuffle_is_coarse_and_still_follows_quotes(monkeypatch):
    monkeypatch.setattr(hunks, "MAX_STEPS", 200_000)
    lines = [f"line {n % 3000}" for n in range(30_000)]
    then = "\n".join(["kept", "dropped", *lines])
    random.Random(1).shuffle(lines)

    edits = Edits(then, "\n".join([*lines, "kept"]))

    found, exact = edits.hunks()
    assert not exact and sum(len(hunk.lines) for hunk in found) == hunks.MAX_LINES
    assert edits.fate(0, 4, "kept") is None
    assert edits.fate(5, 12, "dropped") is not None
