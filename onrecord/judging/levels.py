"""A score in the rubric's own words, which is how people are shown one."""

from collections.abc import Mapping


def level(levels: Mapping[int, str], score: float | None) -> str | None:
    """A score may fall between two levels."""
    if score is None or not levels or not min(levels) <= score <= max(levels):
        return None
    below, above = max(n for n in levels if n <= score), min(n for n in levels if n >= score)
    return levels[below] if below == above else f"Between “{levels[below]}” and “{levels[above]}”"
