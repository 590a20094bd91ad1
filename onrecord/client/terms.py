"""Builds the terms of a case, and refuses a case that could not run before anything is stored."""

import re
import zlib
from typing import TypedDict, Unpack

from onrecord.cases.own_words import offered
from onrecord.cases.scheduling import time_allowed
from onrecord.errors import InputError, RefusedError
from onrecord.intake.redaction import redact_text
from onrecord.policy.events import Mode, Terms
from onrecord.policy.state import CaseState
from onrecord.policy.versions import LATEST, policy_of
from onrecord.rubrics.schema import Rubric
from onrecord.workflows.interface import Run

MAX_FIELD = 2000
MAX_FIELDS = 50
_MAX_RUBRIC_BYTES = 500_000
_MAX_PAYLOAD_BYTES = 1_500_000  # Temporal's limit is 2 MB, and a larger update hangs.
_EMAIL = re.compile(r"[^\s@,;<>]+@[^\s@,;<>]+")


class Given(TypedDict, total=False):
    """The fields of `Terms` that a caller chooses."""

    mode: Mode
    selector: str | None
    variant: str | None
    subject: str | None
    email: str | None
    name: str | None
    context: dict[str, str]
    stream: str | None
    previous: str | None
    rehearsal: bool
    language: str | None


def new_terms(case: str, rubric: Rubric, model: str, **given: Unpack[Given]) -> Terms:
    return Terms(case=case, rubric=rubric, model=model, policy=LATEST.version, **given)


def following(closed: Terms, case: str) -> Terms:
    """The terms of the linked case that takes up where a closed one ended."""
    return closed.model_copy(
        update={"case": case, "previous": closed.case, "policy": LATEST.version}
    )


def checked(terms: Terms) -> Terms:
    rubric, variants = terms.rubric, [each.id for each in terms.rubric.variants]
    if terms.variant not in (None, *variants):
        known = f"its variants are {', '.join(variants)}" if variants else "it has none"
        raise InputError(f'rubric "{rubric.name}" has no variant "{terms.variant}"; {known}')
    languages = sorted({rubric.language, *rubric.translations, *offered()})
    if terms.language not in (None, *languages):
        raise InputError(
            f'rubric "{rubric.name}" cannot be held in that language; give one of the codes '
            f"{', '.join(languages)}, or add it to the rubric's translations"
        )
    if terms.mode == "screen" and rubric.decision is None and not terms.rehearsal:
        raise InputError(
            f'rubric "{rubric.name}" has no bands to decide by. Add, for example, '
            "`decision: {pass: 0.7, reject: 0.4}`, or use `judge` for a score alone."
        )
    if terms.email is not None:
        address(terms.email)
    about = filter(None, (terms.subject, terms.email, terms.name))
    fields = [*about, *terms.context, *terms.context.values()]
    if len(terms.context) > MAX_FIELDS or any(len(each) > MAX_FIELD for each in fields):
        raise InputError(
            f"the subject and each of at most {MAX_FIELDS} fields of context can have "
            f"{MAX_FIELD} characters; give longer text as evidence"
        )
    if any("\0" in each or each.encode(errors="replace").decode() != each for each in fields):
        raise InputError("the key, subject and context must be valid Unicode text")
    needed = policy_of(terms).context_needed(rubric)
    if terms.acts and (missing := sorted(needed - terms.context.keys())):
        raise InputError(
            f'the tools of rubric "{rubric.name}" need context: give '
            + " ".join(f"--context {name}=VALUE" for name in missing)
            + ", or `context` in Python and the API"
        )
    if len(rubric.model_dump_json(exclude_defaults=True)) > _MAX_RUBRIC_BYTES:
        raise InputError(f'rubric "{rubric.name}" is over the limit of {_MAX_RUBRIC_BYTES:,} bytes')
    if time_allowed(terms) > policy_of(terms).longest_life:
        why = "; with hours, budget.time counts working time only" if rubric.hours else ""
        raise InputError(
            f'rubric "{rubric.name}": a case cannot stay open for more than ten years{why}'
        )
    return terms


def language_code(given: str) -> str:
    """Browsers and helpdesks say `pt-BR` or `pt_BR`, and a rubric has only `pt`."""
    return re.split("[-_]", given.strip().lower())[0]


def address(email: str) -> str:
    if not _EMAIL.fullmatch(email) or len(email) > MAX_FIELD or not email.isprintable():
        raise InputError(f"{email[:100]!r} is not an email address")
    return email


def refuse_secrets(terms: Terms) -> None:
    """Context goes to tools as it is, so a secret in it cannot simply be redacted."""
    for name, value in terms.context.items():
        if redact_text(value) != value:
            raise InputError(
                f'the context field "{name}" looks like a credential or a card number; leave it '
                "out or, if it is neither, set ONRECORD_REDACT=false"
            )


def require_policy(state: CaseState, version: int, to: str) -> None:
    """An earlier policy would acknowledge a message that it does not know, and ignore it."""
    if state.terms.policy < version:
        raise RefusedError(
            f"{state.terms.case} runs under policy {state.terms.policy}, which cannot {to}"
        )


def needs_model(terms: Terms) -> bool:
    rubric = terms.rubric
    judged = any(each.check is None for each in rubric.criteria)
    return judged or bool(rubric.variants) or rubric.selection.by == "model"


def within_payload_limit(run: Run) -> Run:
    data = run.model_dump_json().encode()
    if len(data) > _MAX_PAYLOAD_BYTES and len(zlib.compress(data)) > _MAX_PAYLOAD_BYTES:
        raise InputError("that is too many notes to start with; start with fewer, and add the rest")
    return run
