"""Token counts without the provider's tokenizer."""

import json
import math
import re

from onrecord.assessors.rendering import Prompt

_CHEAP = b"abcdefghijklmnopqrstuvwxyz "
# Chat templates, and the words that providers add around a schema.
_FRAMING = 200
# The most that one token usually holds: a word, three digits, or four letters of another script.
_LARGEST_TOKEN = re.compile(r"[A-Za-z\u00c0-\u052f]{1,20}|\d{1,3}|[^\W\d_]{1,4}")


def ceiling(text: str) -> int:
    """Errs high. Prose costs about a token for four letters; ids, numbers and scripts, far more."""
    data = text.encode(errors="replace")
    dear = len(data.translate(None, _CHEAP))
    return dear + math.ceil((len(data) - dear) / 3)


def prompt_ceiling(prompt: Prompt) -> int:
    schema = json.dumps(prompt.output_schema) if prompt.output_schema else ""
    return _FRAMING + ceiling(prompt.system + schema + prompt.user)


def was_cut(prompt: Prompt, reported: int) -> bool:
    """Whether a server says that it read fewer tokens than any tokenizer would make of this."""
    return 0 < reported < 0.9 * prompt_floor(prompt)


def prompt_floor(prompt: Prompt) -> int:
    """Errs low. It leaves out punctuation, and the schema, which a server may not count."""
    return _LARGEST_TOKEN.subn("", f"{prompt.system} {prompt.user}")[1]
