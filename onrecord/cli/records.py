"""Exporting, keeping and forgetting records."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from onrecord.cli import keys, verifying
from onrecord.cli.running import AsJson, By, ByOrUser, CaseId, Reason, print_json, say, with_client
from onrecord.errors import InputError

if TYPE_CHECKING:
    from onrecord.client import Client

app = typer.Typer()
app.registered_commands += verifying.app.registered_commands
app.add_typer(keys.app, name="keys")


@app.command()
def export(
    case: CaseId,
    by: ByOrUser,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The zip file.")],
    readable: Annotated[
        bool, typer.Option("--readable", help="Add the case's key. No erasure reaches this copy.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write a record to one file that verifies anywhere."""

    async def write(client: "Client") -> tuple[str, str]:
        head = await client.export(case, output, readable=readable, by=by)
        return head, (await client.public_keys())[0]

    head, key = with_client(write)
    if as_json:
        print_json(
            {"case": case, "path": output, "readable": readable, "head": head, "public_key": key}
        )
        return
    holds = "the case's key, so anyone with it can read it" if readable else "only ciphertext"
    say(f"Wrote {output}, which holds {holds}.")
    say(f"To check it: onrecord verify {output} --public-key {key} --head {head}")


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
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask. It cannot be undone.")] = False,
    as_json: AsJson = False,
) -> None:
    """Destroy a case's key and its workflow, for good."""
    if (case is None) == (subject is None):
        raise InputError("give either a case or --subject")
    _confirm(f"Erase {case or 'every case of that subject'}, and any copies, for good?", yes)

    async def work(client: "Client") -> list[str]:
        cases = [case] if case else await client.cases_of(subject or "")
        if not cases:
            raise InputError("no case has exactly that subject; letter case and spaces count")
        return await client.erase(*cases, by=by, reason=reason)

    erased = with_client(work)
    if as_json:
        print_json({"erased": erased})
    else:
        say("\n".join(f"Erased {each}. Its record now verifies as erased." for each in erased))


@app.command()
def purge(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list them.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask. It cannot be undone.")] = False,
    as_json: AsJson = False,
) -> None:
    """Delete the records whose retention has run out."""
    _confirm("Delete every expired record, for good?", yes or dry_run)
    purged = with_client(lambda client: client.purge(dry_run=dry_run))
    if as_json:
        print_json({"purged": purged, "dry_run": dry_run})
    else:
        say("\n".join([*purged, f"Records {'to purge' if dry_run else 'purged'}: {len(purged)}."]))


def _confirm(question: str, confirmed: bool) -> None:
    if not confirmed and not (sys.stdin.isatty() and typer.confirm(question, err=True)):
        raise InputError("nothing was changed; this cannot be undone, so it needs --yes")
