"""Recognises the language of a message, and the names of those that the product speaks."""

import re
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

_NAMES = {
    "en": "english englisch inglés ingles anglais inglês",
    "de": "german deutsch alemán aleman allemand alemão",
    "es": "spanish spanisch español espanol castellano espagnol espanhol",
    "fr": "french französisch francés frances français francais francês",
    "pt": "portuguese portugiesisch portugués portugues portugais português",
}
_NEIGHBOURS = ("it", "nl", "pl", "ro", "sv", "tr")
"""Without these to choose from, Italian would be taken for Spanish. Short English with slips in it
can pass for one of them, so they need a longer text."""
_WORD = re.compile(r"[^\W\d_]+")


def written_in(text: str) -> str | None:
    """None unless it is plain. Names and addresses are in no language, and have capitals."""
    words = _WORD.findall(text)
    if len(words) < 3 or sum(word.islower() for word in words) < 2:
        return None
    language, chance = _identifier().classify(text.lower())
    return str(language) if chance > 0.85 and (language in _NAMES or len(words) > 5) else None


def named_in(text: str, besides: str) -> str | None:
    """The last language that the text names, other than the one in use."""
    codes = {name: code for code, names in _NAMES.items() for name in names.split()}
    named = [codes[word] for word in _WORD.findall(text.lower()) if word in codes]
    return next((code for code in reversed(named) if code != besides), None)


@cache
def _identifier() -> LanguageIdentifier:
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages([*_NAMES, *_NEIGHBOURS])
    return identifier
