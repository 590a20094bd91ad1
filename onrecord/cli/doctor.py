"""`onrecord doctor`: checks a deployment, and says how to fix what is wrong."""

from typing import TYPE_CHECKING, Annotated

import typer

from onrecord.cli.running import AsJson, harmless, print_json

if TYPE_CHECKING:
    from onrecord.workers.diagnosis.findings import Finding

app = typer.Typer()

_STYLES = {"ok": "green", "fixed": "green", "warning": "yellow", "failed": "red", "skipped": "dim"}


@app.command()
def doctor(
    fix: Annotated[
        bool,
        typer.Option(
            "--fix",
            help="Create what is missing: buckets, keyring, namespace, search attributes, "
            "tables and the local model's weights.",
        ),
    ] = False,
    call_model: Annotated[
        bool, typer.Option("--call-model", help="Make one real call to the model.")
    ] = False,
    skip: Annotated[
        list[str] | None, typer.Option(metavar="CHECK", help="Leave a check out. Repeatable.")
    ] = None,
    wait: Annotated[
        int, typer.Option(min=0, metavar="SECONDS", help="Try again for this long if any fails.")
    ] = 0,
    as_json: AsJson = False,
) -> None:
    """Check the disk, Temporal, the store, keys, the database, tools, channels and the model."""
    import asyncio

    from onrecord.workers.diagnosis.checks import diagnose, is_well

    findings = asyncio.run(diagnose(fix=fix, call_model=call_model, skip=skip or (), wait=wait))
    if as_json:
        print_json({"ok": is_well(findings), "checks": findings})
    else:
        _show(findings)
    raise typer.Exit(0 if is_well(findings) else 1)


def _show(findings: "dict[str, Finding]") -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console()
    if not console.is_terminal:  # In a log, a line is not wrapped.
        console.width = 10_000
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for name, found in findings.items():
        table.add_row(Text(found.status, _STYLES[found.status]), name, Text(harmless(found.detail)))
        if found.fix:
            table.add_row("", "", Text.assemble(("Fix: ", "bold"), harmless(found.fix)))
    with console.capture() as captured:
        console.print(table)
    typer.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))
