"""Evals."""

import typer

app = typer.Typer()
