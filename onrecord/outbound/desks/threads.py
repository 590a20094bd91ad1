"""What the comments of a ticket come to, for reading it and for posting to it alike."""

from collections.abc import Sequence
from datetime import datetime

from onrecord.helpdesk import Comment, Ticket

COMMAND = "/onrecord"
"""As an agent's private note, it starts the questions or hands the case back."""


def id_in_record(comment: Comment) -> str:
    """Of the message or the letter that it becomes, so that it counts once."""
    return f"comment/{comment.id}"


def mark_of(notice: str, question: str | None) -> str:
    return f"{notice}/{question}" if question else notice


def question_in(comment: Comment) -> str | None:
    return (comment.mark or "").partition("/")[2] or None


def has_mark(ticket: Ticket, mark: str) -> bool:
    return any(each.mark == mark for each in ticket.comments)


def is_customers(comment: Comment) -> bool:
    return comment.role == "customer" and comment.public and not comment.mark


def is_agents_reply(comment: Comment) -> bool:
    return comment.role == "agent" and comment.public and not comment.mark


def is_command(comment: Comment) -> bool:
    is_note = comment.role == "agent" and not comment.public
    return is_note and comment.text.strip().lower() == COMMAND


def since(ticket: Ticket, start: datetime | None) -> list[Comment]:
    """Helpdesks keep time to the second."""
    return [e for e in ticket.comments if not start or e.at >= start.replace(microsecond=0)]


def standing_replies(comments: Sequence[Comment]) -> list[Comment]:
    """The agents' public replies that no command has followed. Each takes the case over."""
    found: list[Comment] = []
    for each in comments:
        found = [] if is_command(each) else [*found, each] if is_agents_reply(each) else found
    return found


def after_our_last_reply(ticket: Ticket) -> list[Comment]:
    found: list[Comment] = []
    for each in ticket.comments:
        found = [] if each.mark and each.public else [*found, each]
    return found
