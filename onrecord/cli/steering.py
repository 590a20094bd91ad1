"""What named people do to a case."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from onrecord.cli.case_output import print_case
from onrecord.cli.running import (
    AsJson,
    By,
    ByOrUser,
    CaseId,
    MessageId,
    Reason,
    print_json,
    say,
    with_client,
)

app = typer.Typer()

_Approval = Annotated[
    str | None, typer.Option(metavar="ID", help="The request that you saw. Any other is refused.")
]
_Seen = Annotated[
    str | None,
    typer.Option(metavar="HEAD", help="The head that you saw. A change since then refuses this."),
]


class _Form(StrEnum):
    MARKDOWN = "markdown"
    TEXT = "text"
    HTML = "html"


class _Decision(StrEnum):
    PASS = "pass"
    HOLD = "hold"
    REJECT = "reject"


@app.command()
def approve(
    case: CaseId,
    by: By,
    approval: _Approval = None,
    reason: Reason = None,
    message_id: MessageId = None,
    seen: _Seen = None,
    as_json: AsJson = False,
) -> None:
    """Approve the action that is waiting, or confirm a rejection."""
    print_case(
        lambda c: c.approve(
            case, by=by, approval=approval, reason=reason, message_id=message_id, seen=seen
        ),
        as_json,
    )


@app.command()
def deny(
    case: CaseId,
    by: By,
    approval: _Approval = None,
    reason: Reason = None,
    message_id: MessageId = None,
    seen: _Seen = None,
    as_json: AsJson = False,
) -> None:
    """Refuse the action that is waiting, or turn a rejection into a hold."""
    print_case(
        lambda c: c.deny(
            case, by=by, approval=approval, reason=reason, message_id=message_id, seen=seen
        ),
        as_json,
    )


@app.command()
def override(
    case: CaseId,
    decision: Annotated[_Decision, typer.Argument(case_sensitive=False)],
    by: By,
    reason: Annotated[str, typer.Option(help="Why. It is recorded.")],
    message_id: MessageId = None,
    seen: _Seen = None,
    as_json: AsJson = False,
) -> None:
    """Put your decision in force, beside the original."""
    print_case(
        lambda c: c.override(
            case, decision.value, by=by, reason=reason, message_id=message_id, seen=seen
        ),
        as_json,
    )


@app.command()
def correct(
    case: CaseId,
    criterion: Annotated[str, typer.Argument(help="Its id, as `show` lists it.")],
    by: By,
    reason: Annotated[str, typer.Option(help="Why. It is recorded.")],
    value: Annotated[str | None, typer.Option(help='The right value, such as "8 months".')] = None,
    state: Annotated[
        str | None,
        typer.Option(help="sufficient, weak, negative, not_observed, unavailable or declined."),
    ] = None,
    score: Annotated[
        float | None, typer.Option("--score", "--level", help="The right level on its scale.")
    ] = None,
    message_id: MessageId = None,
    seen: _Seen = None,
    as_json: AsJson = False,
) -> None:
    """Correct a verdict or a value, beside the original. The result follows."""
    print_case(
        lambda client: client.correct(
            case,
            criterion,
            by=by,
            reason=reason,
            value=value,
            state=state,
            score=score,
            message_id=message_id,
            seen=seen,
        ),
        as_json,
    )


@app.command()
def take_over(
    case: CaseId, by: By, message_id: MessageId = None, seen: _Seen = None, as_json: AsJson = False
) -> None:
    """Stop the questions, and deal with the case yourself."""
    print_case(
        lambda client: client.take_over(case, by=by, message_id=message_id, seen=seen), as_json
    )


@app.command()
def hand_back(
    case: CaseId, by: By, message_id: MessageId = None, seen: _Seen = None, as_json: AsJson = False
) -> None:
    """Let the questions go on."""
    print_case(
        lambda client: client.hand_back(case, by=by, message_id=message_id, seen=seen), as_json
    )


@app.command()
def extend(
    case: CaseId,
    duration: Annotated[str, typer.Argument(help="How much longer, such as 3d.")],
    by: By,
    message_id: MessageId = None,
    seen: _Seen = None,
    as_json: AsJson = False,
) -> None:
    """Move the deadline."""
    print_case(lambda c: c.extend(case, duration, by=by, message_id=message_id, seen=seen), as_json)


@app.command()
def pin(
    case: CaseId,
    criterion: str,
    by: By,
    message_id: MessageId = None,
    seen: _Seen = None,
    as_json: AsJson = False,
) -> None:
    """Choose the criterion of the next action yourself."""
    print_case(
        lambda client: client.pin(case, criterion, by=by, message_id=message_id, seen=seen), as_json
    )


@app.command()
def set_variant(
    case: CaseId,
    variant: str,
    by: By,
    message_id: MessageId = None,
    seen: _Seen = None,
    as_json: AsJson = False,
) -> None:
    """Choose which variant's questions the case asks."""
    print_case(
        lambda c: c.set_variant(case, variant, by=by, message_id=message_id, seen=seen), as_json
    )


@app.command()
def cancel(
    case: CaseId,
    by: ByOrUser,
    reason: Reason = None,
    message_id: MessageId = None,
    seen: _Seen = None,
    as_json: AsJson = False,
) -> None:
    """Close a case without a result. Its record stays."""
    print_case(
        lambda client: client.cancel(case, by=by, reason=reason, message_id=message_id, seen=seen),
        as_json,
    )


@app.command()
def readdress(case: CaseId, email: str, by: ByOrUser, as_json: AsJson = False) -> None:
    """Correct the respondent's email address, and revoke the old links."""
    print_case(lambda client: client.readdress(case, email, by=by), as_json)


@app.command()
def handoff(
    case: CaseId,
    form: Annotated[
        _Form | None,
        typer.Option(
            "--format", case_sensitive=False, help="By default Markdown, or text on a terminal."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print the result for the next person: who, why, what is known, and what is not."""
    summary = with_client(lambda client: client.handoff(case))
    form = form or (_Form.TEXT if sys.stdout.isatty() else _Form.MARKDOWN)
    forms = {_Form.MARKDOWN: summary.markdown, _Form.TEXT: summary.text, _Form.HTML: summary.html}
    print_json(summary) if as_json else say(forms[form]().rstrip())


@app.command()
def resend(case: CaseId, as_json: AsJson = False) -> None:
    """Send a case's failed notices again."""
    count = with_client(lambda client: client.resend(case))
    print_json({"resent": count}) if as_json else say(f"Notices being sent again: {count}.")


@app.command()
def recover(case: CaseId, as_json: AsJson = False) -> None:
    """Resume an open case from its record, after Temporal lost it."""
    print_case(lambda client: client.recover(case), as_json)
