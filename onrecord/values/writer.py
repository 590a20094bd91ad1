"""What is known of whoever wrote the words."""

from datetime import datetime
from typing import NamedTuple

from onrecord.values.spelling import Respelt


class Ambiguous(Exception):
    """The words can be read in two ways, and nothing says which."""


class Writer(NamedTuple):
    language: str
    locale: str | None
    at: datetime

    @property
    def region(self) -> str | None:
        return self.locale[-2:] if self.locale else None

    def in_digits(self, words: str) -> str:
        return Respelt(words, self.language).text
