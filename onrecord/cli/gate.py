"""The gate."""

import typer

app = typer.Typer()
