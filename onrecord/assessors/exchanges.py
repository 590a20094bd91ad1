"""What ties a verdict to one request and one reply. docs/record-format.md defines the digests."""

import hashlib

import rfc8785

from onrecord.assessors.rendering import Prompt
from onrecord.policy.verdicts import Exchange

# A reply travels through workflow history. One that keeps to its schema is far shorter than this.
_CHARACTERS = 8000
_CHARACTERS_PER_CRITERION = 2000
_MAX_ID = 200


def prompt_digest(prompt: Prompt) -> str:
    words = {"system": prompt.system, "user": prompt.user, "schema": prompt.output_schema}
    return hashlib.sha256(rfc8785.dumps(words)).hexdigest()


def exchange(prompt: Prompt, reply: str, request_id: object, *, criteria: int | None) -> Exchange:
    """With no `criteria`, only the reply's digest is kept: a selector's words stay out."""
    data = reply.encode(errors="replace")
    room = None if criteria is None else _CHARACTERS + _CHARACTERS_PER_CRITERION * criteria
    is_id = isinstance(request_id, str) and request_id.isascii() and request_id.isprintable()
    return Exchange(
        of="prompt",
        request=prompt_digest(prompt),
        reply=None if room is None else data.decode()[:room],
        reply_digest=hashlib.sha256(data).hexdigest(),
        request_id=str(request_id)[:_MAX_ID] if is_id and request_id else None,
    )
