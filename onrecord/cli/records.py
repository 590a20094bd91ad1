"""Records."""

import typer

app = typer.Typer()
