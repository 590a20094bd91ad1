"""Whether an amount is for the period that was asked about. Hourly pay is no yearly pay."""

import re

_PERIODS = {
    "year": ("years?|yr|annum|jahr|año|ano|an", r"yearly|annual\w*|jahres\w+|jährlich\w*|p\.?a"),
    "month": ("months?|mo|mth|monat|mes|mês|mois", r"monthly|monats\w+|monatlich\w*|pcm"),
    "week": ("weeks?|wk|woche|semana|semaine", r"weekly|wöchentlich\w*|p\.?w"),
    "day": ("days?|tag|d[ií]a|jour", r"daily|day rate|tagessatz|täglich\w*"),
    "hour": ("hours?|hr|h|stunde|std|hora|heure", r"hourly|stunden(?:lohn|satz)|p\.?h"),
}
_EACH = r"(?:/ ?|(?<![^\W\d])(?:(?:an?|per|each|every|pro|im|die|al|por|par|la) |de l['’]))"
_RATES = {
    period: re.compile(rf"(?:{_EACH}(?:{units})|(?<![^\W\d])(?:{words}))\b", re.IGNORECASE)
    for period, (units, words) in _PERIODS.items()
}
_NEXT_CLAUSE = re.compile(r"[,.;](?!\S)|\s\d|\b(?:and|but|for|with|und|für)\b", re.IGNORECASE)


def is_for_another_period(asked: str, amount: str, quote: str) -> bool:
    """`amount` is the part of `quote` that gives it. The period may be in it, or follow it."""
    wanted = _named(asked)
    if not wanted and re.search(r"(?i)\bsalary\b", asked):
        wanted = {"year", "month"}  # Which of the two goes without saying differs by country.
    after = _NEXT_CLAUSE.split(quote.partition(amount)[2])[0]
    given = _named(amount + after)
    return bool(wanted and given and wanted.isdisjoint(given))


def _named(text: str) -> set[str]:
    return {period for period, pattern in _RATES.items() if pattern.search(text)}
