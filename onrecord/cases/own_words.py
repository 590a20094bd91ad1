"""The product's own words around a conversation: on pages, in the terminal and in notices.

`locale/` has them in other languages. What a case itself says belongs to its policy.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from gettext import NullTranslations

from babel.dates import format_date
from babel.units import format_unit

from onrecord.languages import SOURCE, catalogues
from onrecord.policy.calendars import Calendar

_UNITS = (("year", 365 * 86400), ("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))


@dataclass(frozen=True)
class OwnWords:
    language: str
    catalogue: NullTranslations

    def day(self, at: datetime) -> str:
        return format_date(at.astimezone(UTC), "long", self._locale)

    def minute(self, at: datetime, calendar: Calendar | None = None) -> str:
        """By the clocks of the case's working hours, if it has any."""
        if calendar is None or calendar.zone == "UTC":
            return f"{self.day(at)}, {at.astimezone(UTC):%H:%M} UTC"
        local = calendar.local(at)
        return f"{format_date(local, 'long', self._locale)}, {local:%H:%M} ({calendar.zone})"

    def span(self, length: timedelta) -> str:
        """Rounded down, because people are told that something is kept for at least this long."""
        seconds = int(length.total_seconds())
        unit, size = next(
            (unit, size) for unit, size in _UNITS if seconds >= 2 * size or seconds == size
        )
        return format_unit(seconds // size, f"duration-{unit}", "long", locale=self._locale)

    @property
    def _locale(self) -> str:
        return "en_GB" if self.language == SOURCE else self.language


@cache
def offered() -> dict[str, OwnWords]:
    found = sorted(catalogues("onrecord.cases").items())
    return {language: OwnWords(language, catalogue) for language, catalogue in found}


def own_words(language: str) -> OwnWords:
    """In English, if the product does not have that language."""
    return offered().get(language, offered()[SOURCE])
