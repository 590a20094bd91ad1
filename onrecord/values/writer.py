"""What is known of whoever wrote the words."""

from datetime import datetime
from typing import NamedTuple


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
        """With "twenty two" as 22, in the languages that the library knows."""
        from text_to_num import alpha2digit

        try:
            return str(alpha2digit(words, self.language, 0))
        except ValueError:
            return words
