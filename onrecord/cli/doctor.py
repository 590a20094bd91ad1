"""Checks."""

import typer

app = typer.Typer()
