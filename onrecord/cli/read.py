"""`onrecord read`: the text that a case would be given for a file or URL."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from onrecord.cli.running import AsJson, harmless, print_json

if TYPE_CHECKING:
    from onrecord.intake.reading import Document

app = typer.Typer()


@app.command()
def read(
    source: Annotated[
        str, typer.Argument(metavar="FILE_OR_URL", help="A file, or an http or https URL.")
    ],
    as_json: AsJson = False,
    no_redact: Annotated[
        bool, typer.Option("--no-redact", help="Leave credentials and card numbers in the text.")
    ] = False,
) -> None:
    """Print the text that is extracted from a file or page. --json adds hidden text and pages."""
    import asyncio

    from onrecord.intake.reading import read_path
    from onrecord.intake.redaction import redact_document
    from onrecord.settings import Settings

    settings = Settings.load()
    if re.match(r"(?i)[a-z][a-z0-9+.-]+://", source):
        from onrecord.intake.fetching import read_url

        documents = asyncio.run(read_url(source, allow_private=settings.allow_private_urls))
    else:
        documents = read_path(source)
    if settings.redact and not no_redact:
        documents = tuple(map(redact_document, documents))

    first, *attachments = documents
    if as_json:
        print_json({**_fields(first), "attachments": list(map(_fields, attachments))})
    else:
        _print(first.content.text.rstrip("\n"))
        for attachment in attachments:
            _print(f"\n==> {attachment.name} <==\n" + attachment.content.text.rstrip("\n"))
    for document in documents:
        for note in _notes(document):
            _print(f"{document.name}: {note}", err=True)


def _fields(document: "Document") -> dict[str, object]:
    content = document.content.model_dump(mode="json", exclude={"original_digest"})
    return {"name": document.name, **content, "auto_reply": document.auto_reply}


def _notes(document: "Document") -> list[str]:
    content = document.content
    notes = [f"warning: {warning}" for warning in content.warnings]
    if content.hidden:
        notes.append("note: hidden text is never assessed; --json shows it")
    if content.redactor:
        notes.append("note: it holds credentials or card numbers, which a case would not keep")
    if document.auto_reply:
        notes.append("note: it is an automatic reply")
    return notes


def _print(text: str, *, err: bool = False) -> None:
    # As UTF-8 bytes, since the locale's encoding may lack the document's letters.
    typer.echo(harmless(text).encode(), err=err)
