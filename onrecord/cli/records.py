"""Exporting records."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from onrecord.cli import keys
from onrecord.cli.running import AsJson, ByOrUser, CaseId, print_json, say, with_client

if TYPE_CHECKING:
    from onrecord.client import Client

app = typer.Typer()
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
def personal_data(
    who: Annotated[
        str, typer.Argument(metavar="SUBJECT|CASE", help="A subject, or any one of their cases.")
    ],
    by: ByOrUser,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The zip file.")],
    internal: Annotated[
        bool, typer.Option("--internal", help="Add internal evidence and staff's notes.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write all that is held about one person, as pages that they can read."""
    found = with_client(lambda client: client.personal_data(who, output, by=by, internal=internal))
    if as_json:
        print_json({**found.model_dump(), "path": output, "internal": internal})
    else:
        material = "with" if internal else "without"
        say(f"Wrote {output}, {material} internal material, from {', '.join(found.cases)}.")
        say("They unpack it, and open index.html. No erasure reaches this copy.")
    if found.damaged:
        raise typer.Exit(1)
