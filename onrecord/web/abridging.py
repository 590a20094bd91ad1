"""Shortens a decrypted payload to what a person reads in Temporal's UI. Nothing replays from it."""

from pydantic import JsonValue

_FOR_MACHINES = {
    *("digest", "definition", "fingerprint", "identity", "version", "head", "after"),
    *("exchanges", "setup", "excerpts", "menu", "pick", "start", "end", "cues", "usage"),
    "turn",  # An update's result repeats the entries that the turn sealed.
}
_SOMEONES_OWN = {"context", "value", "values", "arguments"}


def abridged(value: JsonValue) -> JsonValue:
    if isinstance(value, list):
        return [abridged(each) for each in value]
    if not isinstance(value, dict):
        return value
    short = ((key, _field(key, each)) for key, each in value.items() if key not in _FOR_MACHINES)
    return {key: each for key, each in short if not _says_nothing(key, each)}


def _says_nothing(key: str, value: JsonValue) -> bool:
    if value is False:
        return key not in ("approved", "value")
    return value in (None, "", [], {})


def _field(key: str, value: JsonValue) -> JsonValue:
    match key, value:
        case "rubric", {"name": str(name)}:
            return name
        case "plan", {"number": int(number)}:
            return f"snapshot {number}"
        case "verdicts", dict(verdicts):
            found = {id: abridged(each) for id, each in verdicts.items()}
            return {id: each for id, each in found.items() if each != {"state": "not_observed"}}
        case _:
            return value if key in _SOMEONES_OWN else abridged(value)
