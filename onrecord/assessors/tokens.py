"""Token counts without the provider's tokenizer."""

import json
import math

from onrecord.assessors.rendering import Prompt

_CHEAP = b"abcdefghijklmnopqrstuvwxyz "
# Chat templates, and the words that providers add around a schema.
_FRAMING = 200


def ceiling(text: str) -> int:
    """Errs high. Prose costs about a token for four letters; ids, numbers and scripts, far more."""
    data = text.encode(errors="replace")
    dear = len(data.translate(None, _CHEAP))
    return dear + math.ceil((len(data) - dear) / 3)


def prompt_ceiling(prompt: Prompt) -> int:
    schema = json.dumps(prompt.output_schema) if prompt.output_schema else ""
    return _FRAMING + ceiling(prompt.system + schema + prompt.user)
