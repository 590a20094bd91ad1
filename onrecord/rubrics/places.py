"""Looks up the zone and the holidays that a rubric names, in the data that is installed.

A stored rubric is never checked against this: it must open where the data is older or newer.
"""

import warnings
from collections.abc import Iterable
from datetime import date
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from onrecord import extras
from onrecord.rubrics.nodes import closest


def zone(name: str) -> ZoneInfo:
    """Raises `ValueError`, with the remedy."""
    typed, known = name.casefold().replace(" ", "_"), _zones()
    if typed in known:
        return ZoneInfo(known[typed])
    cities = {each.rpartition("/")[2]: each for each in sorted(known.values()) if "/" in each}
    city = closest(name.rpartition("/")[2], cities) if len(name) > 3 else None
    raise ValueError(
        f'did you mean "{cities[city]}"?'
        if city
        else "name a zone by its city, such as Europe/London or America/New_York, or write UTC"
    )


def days_off(entry: str, years: Iterable[int]) -> set[date]:
    """One date, or the public holidays of a place. Raises `ValueError`, with the remedy."""
    if entry[0].isdigit():
        try:
            return {date.fromisoformat(entry)}
        except ValueError:
            raise ValueError("write a date as year, month and day, such as 2031-12-24") from None
    extras.require("holidays")
    import holidays
    from holidays.registry import EntityLoader

    country, _, region = entry.upper().replace("_", "-").partition("-")
    if country not in EntityLoader.get_country_codes():
        raise ValueError("give a country's code, such as GB or US-CA, or a date such as 2031-12-24")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Some calendars warn of years that they only estimate.
        known = holidays.country_holidays(country).subdivisions
        if region and not (region := next((e for e in known if e.upper() == region), "")):
            has = f"use one of {', '.join(known)}" if known else "it has none"
            raise ValueError(f"that is not a region of {country}; {has}")
        return set(holidays.country_holidays(country, subdiv=region or None, years=years))


def zone_names() -> list[str]:
    return sorted(_zones().values())


@cache
def _zones() -> dict[str, str]:
    """Not `EST`, which keeps no summer time, or `Etc/GMT+5`, which is five hours behind."""
    names = (each for each in available_timezones() if "/" in each and not each.startswith("Etc/"))
    return {each.casefold(): each for each in (*names, "UTC", "Etc/UTC")}
