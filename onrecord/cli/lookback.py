"""Looking back."""

import typer

app = typer.Typer()
