"""`up`, `down` and `status`: the embedded stack."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from onrecord.cli.running import AsJson, print_json

if TYPE_CHECKING:
    from onrecord.settings import Settings
    from onrecord.workers.stack import StackStatus

app = typer.Typer()

_Model = Annotated[
    str | None,
    typer.Option(
        help="local, openai:NAME or anthropic:NAME. Until `down`, the model of cases that are "
        "started without one.",
        show_default=False,
    ),
]


@app.command()
def up(model: _Model = None, as_json: AsJson = False) -> None:
    """Start the embedded stack in the background. Commands that need it also start it."""
    from onrecord.assessors.local.saved import anchored
    from onrecord.assessors.models import check_model
    from onrecord.settings import Settings
    from onrecord.workers import stack

    settings = Settings.load(model=model)
    check_model(settings.model, settings, credentials=model is not None and settings.embedded)
    filled = stack.ensure(settings, default_model=model and anchored(model, settings))
    link = _sign_in_link(filled) if settings.embedded else None
    status = stack.status(settings)
    if as_json:
        print_json({**dict(status), "sign_in_url": link})
        return
    _show(status, as_json)
    if link:
        typer.echo(
            f"Sign in here, once, within 15 minutes (`onrecord sign-in` prints another):\n  {link}"
        )


@app.command()
def down(as_json: AsJson = False) -> None:
    """Stop the embedded stack. Its data stays, and open cases go on at the next start."""
    from onrecord.errors import SettingsError
    from onrecord.settings import Settings
    from onrecord.workers import stack

    try:
        settings = Settings.load()
    except SettingsError:  # A slip in the configuration must not keep the stack running.
        settings = Settings.model_construct()
        if home := os.environ.get("ONRECORD_HOME"):
            settings = settings.model_copy(update={"home": Path(home).expanduser().absolute()})
    stack.down(settings)
    if as_json:
        _show(stack.status(settings), as_json)
    else:
        typer.echo(f"The embedded stack is stopped. Its data is in {settings.home}.")


@app.command()
def status(as_json: AsJson = False) -> None:
    """Show whether the embedded stack is running, and where."""
    from onrecord.settings import Settings
    from onrecord.workers import stack

    _show(stack.status(Settings.load()), as_json)


def _sign_in_link(settings: "Settings") -> str | None:
    from contextlib import closing

    from onrecord.catalog.catalog import Catalog
    from onrecord.workers import links, stack

    with closing(Catalog.open(settings)) as catalog:
        stack.await_web(settings)
        url = settings.web_url
        return links.sign_in_link(catalog, url, links.login_name(), ["admin"]) if url else None


def _show(status: "StackStatus", as_json: bool) -> None:
    if as_json:
        print_json(status)
        return
    rows = {
        "Web": status.web_url,
        "Temporal UI": status.temporal_ui_url,
        "Temporal": status.temporal_address,
        "S3": status.s3_endpoint,
        "Model": status.model,
        "Home": str(status.home),
    }
    if any(service.pid for service in status.services.values()):
        for name, service in status.services.items():
            pid = f", pid {service.pid}" if service.pid else ""
            rows[f"[{name}]"] = f"{service.state}{pid}, log {service.log}"
    typer.echo(_headline(status))
    for label, value in rows.items():
        if value:
            typer.echo(f"  {label:<13}{value}")


def _headline(status: "StackStatus") -> str:
    if not status.embedded:
        return (
            "The settings name a bucket, so commands use that deployment, not the embedded stack."
        )
    if status.running:
        return "The embedded stack is running. `onrecord down` stops it."
    if any(service.pid for service in status.services.values()):
        return "The embedded stack is partly running. `onrecord up` starts the rest."
    return "The embedded stack is stopped. `onrecord up` starts it."
