"""`onrecord screen`: one subject, or a folder or table of them."""

from pathlib import Path
from typing import Annotated

import typer

from onrecord.cli import cases
from onrecord.cli.case_output import print_case
from onrecord.cli.running import AsJson, Model, RubricSource, early
from onrecord.errors import InputError

app = typer.Typer()


@app.command()
def screen(
    rubric: RubricSource,
    more: Annotated[list[str] | None, typer.Argument(metavar="[FILE]...", help="Evidence.")] = None,
    evidence: cases.Evidence = None,
    subject: Annotated[
        str | None,
        typer.Option("--subject", "--key", help="Whom it is about. It makes repeating free."),
    ] = None,
    subjects: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Screen everyone in a folder, CSV or XLSX file."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Results, as .csv or .jsonl."),
    ] = None,
    concurrency: Annotated[int, typer.Option(min=1, max=256, help="Subjects at once.")] = 8,
    variant: cases.Variant = None,
    model: Model = None,
    context: cases.Context = None,
    as_json: AsJson = False,
) -> None:
    """Decide pass, hold or reject, without asking."""
    loaded, fields = early(rubric), cases.parse_context(context)
    files = [*(evidence or ()), *(more or ())]
    if subjects:
        from onrecord.cli.batch import screen_batch

        if files or subject or variant:
            raise InputError(
                "--subjects supplies the evidence, subject and variant; leave them out"
            )
        screen_batch(loaded, subjects, output, model, fields, concurrency, as_json)
        return
    if output or not (files or context):
        raise InputError(
            "give --evidence FILE for one subject, or --subjects PATH [-o FILE] for many"
        )
    given = cases.inputs(files, None)
    print_case(
        lambda c: c.screen(
            loaded, given, subject=subject, variant=variant, model=model, context=fields
        ),
        as_json,
    )
