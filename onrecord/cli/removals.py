"""Holding, erasing and purging records."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from onrecord.cli.running import AsJson, By, ByOrUser, CaseId, Reason, print_json, say, with_client
from onrecord.errors import InputError

if TYPE_CHECKING:
    from onrecord.client import Client
    from onrecord.client.erasures import ErasurePlan
    from onrecord.record.removals import Removal

app = typer.Typer()

Yes = Annotated[bool, typer.Option("--yes", help="Do not ask. It cannot be undone.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only list the cases.")]
Wait = Annotated[bool, typer.Option(help="Wait for the end. It finishes by itself either way.")]

_FOLLOW = "It finishes by itself, and `onrecord removals` shows how far it has got."


@app.command()
def hold(
    case: CaseId,
    by: ByOrUser,
    release: Annotated[bool, typer.Option("--release", help="Lift the hold.")] = False,
    reason: Reason = None,
    as_json: AsJson = False,
) -> None:
    """Place a legal hold, which blocks erasure and purging."""
    with_client(lambda c: (c.release if release else c.hold)(case, by=by, reason=reason))
    if as_json:
        print_json({"case": case, "held": not release})
    else:
        say(f"{case} is {'no longer' if release else 'now'} under a legal hold.")


@app.command()
def erase(
    by: By,
    case: Annotated[str | None, typer.Argument(metavar="CASE", help="A case id.")] = None,
    subject: Annotated[str | None, typer.Option(help="Every case of this subject.")] = None,
    reason: Reason = None,
    dry_run: DryRun = False,
    wait: Wait = True,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Destroy a case's key and its workflow, and those of its copies, for good."""
    from onrecord.client.erasures import in_full

    if (case is None) == (subject is None):
        raise InputError("give either a case or --subject")
    _require_a_way_to_confirm(yes or dry_run)

    async def look(client: "Client") -> "ErasurePlan":
        if case is not None:
            return await client.plan_erasure(case)
        return await client.services.erasures.plan_for_subject(subject or "")

    plan = with_client(look)
    if dry_run:
        print_json(plan) if as_json else say(_planned(plan))
        return
    if not plan.held:
        say(_planned(plan), err=True)
        _confirm("Erase for good?", yes)

    async def work(client: "Client") -> "Removal":
        services = client.services
        # Planned again, for a hold that was placed while the question waited for its answer.
        now = plan if yes else await client.plan_erasure(*plan.cases)
        removal = await services.erasures.order_erasure(now, by=by, reason=reason)
        return await services.removals.finish(removal, _show_progress) if wait else removal

    removal = in_full(with_client(work))
    if as_json:
        erased = removal.cases if removal.done else ()
        print_json({"erased": erased, "same_text": plan.same_text, "removal": removal})
    elif removal.done:
        say(
            "\n".join(
                f"Erased {each}. Its record now verifies as erased." for each in removal.cases
            )
        )
    else:
        say(f"Accepted: nothing can be read or copied any more. {_FOLLOW}")


@app.command()
def purge(
    dry_run: DryRun = False, wait: Wait = True, yes: Yes = False, as_json: AsJson = False
) -> None:
    """Delete the records whose retention has run out."""
    _require_a_way_to_confirm(yes or dry_run)
    _confirm("Delete every expired record, for good?", yes or dry_run)
    cases = with_client(lambda c: c.purge(dry_run=dry_run, wait=wait, on_progress=_show_progress))
    if as_json:
        purged, pending = (cases, []) if wait or dry_run else ([], cases)
        print_json({"purged": purged, "pending": pending, "dry_run": dry_run})
    elif wait or dry_run or not cases:
        say("\n".join([*cases, f"Records {'to purge' if dry_run else 'purged'}: {len(cases)}."]))
    else:
        say("\n".join([*cases, f"Records accepted for purging: {len(cases)}. {_FOLLOW}"]))


@app.command()
def removals(
    wait: Annotated[
        bool, typer.Option("--wait", help="Wait for them, and do the work if no worker does.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show the erasures and purges that have not finished."""

    async def work(client: "Client") -> "list[Removal]":
        found, service = await client.removals(), client.services.removals
        if not wait:
            return found
        for each in found:
            await service.start_workflow(each)
        return [await service.finish(each, _show_progress) for each in found]

    found = with_client(work)
    if as_json:
        print_json({"removals": found})
    else:
        say("\n".join(map(_standing, found)) or "Every erasure and purge has finished.")


def _planned(plan: "ErasurePlan") -> str:
    sections = {
        "To erase, with every copy of the evidence:": plan.cases,
        "Under a legal hold, so nothing can be erased:": plan.held,
        "These hold some of the same text, and stay readable unless you erase them too:": (
            plan.same_text
        ),
    }
    return "\n".join("\n  ".join([title, *cases]) for title, cases in sections.items() if cases)


def _standing(removal: "Removal") -> str:
    lines = [f"{removal.id}: {removal.activity}", f"cases     {len(removal.cases):,}"]
    if removal.kept:
        lines.append(f"kept      {', '.join(removal.kept)}")
    if removal.problem:
        lines.append(f"problem   {removal.problem}")
    return "\n  ".join(lines)


def _show_progress(removal: "Removal") -> None:
    if not removal.done:
        say(f"{removal.activity}{f': {removal.problem}' if removal.problem else '…'}", err=True)


def _require_a_way_to_confirm(confirmed: bool) -> None:
    """Before any server is started."""
    if not confirmed and not sys.stdin.isatty():
        raise InputError("nothing was changed; this cannot be undone, so it needs --yes")


def _confirm(question: str, confirmed: bool) -> None:
    if not confirmed and not typer.confirm(question, err=True):
        raise InputError("nothing was changed")
