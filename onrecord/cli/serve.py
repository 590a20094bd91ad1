"""The web server."""

import typer

app = typer.Typer()
