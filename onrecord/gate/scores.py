"""Each case's score and rank on both sides. A weight can reorder people and flip nothing."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence

from onrecord.gate.report import Flag, ScoreMove

LARGE_MOVE = 0.15
"""Of the whole scale."""
_FEWEST_PLACES = 3
"""A large move in rank passes this many cases, and a quarter of all that have a score."""


def moves(scores: Mapping[str, tuple[float | None, float | None]]) -> tuple[ScoreMove, ...]:
    """From each case's score before and after. Flagged ones come first, then the largest moves."""
    old, new = (
        sorted(-s for pair in scores.values() if (s := pair[side]) is not None) for side in (0, 1)
    )
    found = []
    for case, (before, after) in scores.items():
        was, now = _places(old, before), _places(new, after)
        flags: list[Flag] = []
        if before is not None and after is not None and round(abs(after - before), 9) >= LARGE_MOVE:
            flags.append("score_moved")
        # Cases that tie share a range of places, so breaking a tie is no move.
        passed = max(now[0] - was[1], was[0] - now[1]) if was and now else 0
        if passed >= max(_FEWEST_PLACES, len(old) / 4):
            flags.append("rank_moved")
        if was or now:
            found.append(
                ScoreMove(
                    case=case,
                    before=before,
                    after=after,
                    rank_before=was[0] if was else None,
                    rank_after=now[0] if now else None,
                    flags=tuple(flags),
                )
            )
    return tuple(sorted(found, key=lambda m: (not m.flags, -abs((m.after or 0) - (m.before or 0)))))


def _places(negated: Sequence[float], score: float | None) -> tuple[int, int] | None:
    if score is None:
        return None
    return bisect_left(negated, -score) + 1, bisect_right(negated, -score)
