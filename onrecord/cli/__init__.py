"""The command line.

Exit status is 0 for success, 1 for a failure, 2 for bad usage or input, and 3 for an action that
may still take effect.
"""

import io
import sys

import typer

from onrecord.cli import (
    cases,
    correspondence,
    doctor,
    evals,
    gate,
    interview,
    judge,
    listing,
    lookback,
    mail,
    read,
    records,
    removals,
    rubric,
    screen,
    serve,
    stack,
    steering,
    verifying,
    worker,
)
from onrecord.cli.running import print_json, say
from onrecord.errors import InputError, OnrecordError, PendingError, UnconfirmedError

_TOPICS = {
    "Cases": (interview, cases, screen, listing),
    "Acting on a case": (
        steering,
        correspondence,
    ),
    "Mail": (mail,),
    "Looking back": (lookback, verifying, records, removals),
    "Rubrics and quality": (read, judge, evals, gate),
    "Running it": (stack, worker, serve, doctor),
}
_ENDINGS = {
    PendingError: ("pending", 3),
    UnconfirmedError: ("not confirmed", 3),
    InputError: ("error", 2),
    OnrecordError: ("error", 1),
}


def _build() -> typer.Typer:
    app = typer.Typer(
        help="Durable, rubric-driven interviews and decisions that can prove what they saw.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,  # Rich's tracebacks can show evidence held in variables.
    )
    app.callback()(_options)
    for topic, modules in _TOPICS.items():
        for module in modules:
            for each in (*module.app.registered_commands, *module.app.registered_groups):
                each.rich_help_panel = topic
            app.add_typer(module.app)
    app.add_typer(rubric.app, name="rubric", rich_help_panel="Rubrics and quality")
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        from onrecord.extras import release

        say(f"onrecord {release()}")
        raise typer.Exit


def _options(
    version: bool = typer.Option(False, "--version", callback=_print_version, is_eager=True),
) -> None:
    pass


app = _build()


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A narrow encoding must not cost the result.
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="onrecord")
    except OnrecordError as error:
        label, status = next(how for kind, how in _ENDINGS.items() if isinstance(error, kind))
        say(f"{label}: {error}", err=True)
        if "--json" in sys.argv:
            print_json({"error": {"type": type(error).__name__, "message": str(error)}})
        sys.exit(status)
