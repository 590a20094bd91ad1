"""Judging."""

import typer

app = typer.Typer()
