"""Screening."""

import typer

app = typer.Typer()
