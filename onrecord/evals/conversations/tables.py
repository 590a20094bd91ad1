"""A report on a set of conversations, in words and tables of plain text."""

from collections.abc import Iterator, Sequence

from onrecord.evals.conversations.evaluation import ConversationReport
from onrecord.evals.conversations.manners import FAULTS, Manners
from onrecord.evals.tables import Table, about_spending, counted, shown


def heading(report: ConversationReport) -> str:
    split = f" ({report.split})" if report.split else ""
    text = f"{report.dataset}{split} with {report.model}"
    return f"PARTIAL: {text}" if report.partial else text


def tables(report: ConversationReport) -> Iterator[Table]:
    if messages := report.messages:
        shares = {
            "Plain answers that settle their question": messages.plain_settled,
            "Plain answers taken the wrong way": messages.plain_reversed,
            "Non-answers credited": messages.non_answers_credited,
            "Messages credited to another criterion": messages.others_credited,
            "Questions given the right FAQ entry, or none": messages.faq_picked,
        }
        rows = [(name, counted(each)) for name, each in shares.items()]
        f1 = ("What a message does, macro-F1", shown(messages.macro_f1, ".2f"))
        yield Table((f"Single messages: {messages.messages:,}", ""), [*rows, f1])
        yield Table(
            ("A message", "Labelled", "Claimed", "Right", "F1"),
            [
                (kind, *map(str, (each.labelled, each.claimed, each.right)), f"{each.f1:.2f}")
                for kind, each in messages.kinds.items()
                if each.f1 is not None
            ],
        )
    if tickets := report.tickets:
        yield Table(
            ("Tickets", "Escalated"),
            [
                ("Urgent", counted(tickets.urgent_escalated)),
                ("Calm", counted(tickets.calm_escalated)),
            ],
        )
    if report.interviews:
        yield _interviews(report.interviews)


def notes(report: ConversationReport) -> Iterator[str]:
    if partial := report.partial:
        yield (
            f"These results are partial: {partial.message.rstrip('.')}. Unless the cache is off, "
            "the same command goes on from here."
        )
    yield "Brackets hold 95% intervals."
    if report.interviews:
        yield "Gold gives the labels in place of a model's reading, so it shows the policy alone."
    yield about_spending(report.spent)
    yield "To read each misread message and each conversation with a fault, pass --json."


def _interviews(arms: Sequence[Manners]) -> Table:
    names = (f"Policy {arm.policy}{', gold' if arm.assessor == 'gold' else ''}" for arm in arms)
    return Table(
        (f"Conversations: {arms[0].conversations:,}", *names),
        [
            ("Messages sent", *(str(arm.messages) for arm in arms)),
            *((name, *(str(arm.faults[id]) for arm in arms)) for id, name in FAULTS.items()),
            ("With no fault", *(shown(arm.flawless, ".0%") for arm in arms)),
            ("Final accuracy", *(shown(arm.final_accuracy, ".2f") for arm in arms)),
        ],
    )
