"""The web server, and the links and tokens that let people and programs in."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from onrecord import extras
from onrecord.cli import cases
from onrecord.cli.running import AsJson, CaseId, Model, early, print_json, say, with_client
from onrecord.errors import InputError

if TYPE_CHECKING:
    from datetime import datetime

    from onrecord.catalog.tokens import Token
    from onrecord.client import Client
    from onrecord.client.rosters import Invitation

app = typer.Typer()
token = typer.Typer(help="Access tokens for the API and the pages.", no_args_is_help=True)
app.add_typer(token, name="token")

_Roles = Annotated[
    list[str] | None,
    typer.Option(
        "--role",
        metavar="ROLE",
        help="integrator, operator, approver, auditor or admin. Repeatable.",
    ),
]
_Rubrics = Annotated[
    list[str] | None,
    typer.Option(
        "--rubric",
        metavar="NAME",
        help="Limit it to this rubric, or to a pattern such as 'hiring-*'. Repeatable.",
    ),
]
_Expires = Annotated[str | None, typer.Option(metavar="DURATION", help="Such as 12h or 90d.")]


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
) -> None:
    """Serve the API and the pages. On SIGTERM it finishes its requests, then stops."""
    extras.require("web")

    import asyncio

    from onrecord.settings import Settings
    from onrecord.web.serving import run_server

    asyncio.run(run_server(Settings.load(), host, port))


@app.command("sign-in")
def sign_in(
    name: Annotated[str | None, typer.Option(help="By default, your login name.")] = None,
    roles: _Roles = None,
    rubrics: _Rubrics = None,
    as_json: AsJson = False,
) -> None:
    """Print a link that signs one browser in, once, within 15 minutes. By default, as admin."""
    from onrecord.workers.links import login_name

    who = name or login_name()
    url = with_client(lambda c: c.sign_in_link(who, roles or ["admin"], rubrics=rubrics or None))
    print_json({"url": url}) if as_json else say(url)


@token.command("create")
def create_token(
    name: Annotated[str, typer.Argument(help="Who will hold it. Their actions carry this name.")],
    roles: _Roles = None,
    rubrics: _Rubrics = None,
    expires: _Expires = None,
    as_json: AsJson = False,
) -> None:
    """Make a token, and print it this once. By default its role is integrator."""
    secret, made = with_client(
        lambda c: c.create_token(name, roles or ["integrator"], expires, rubrics=rubrics or None)
    )
    if as_json:
        print_json({"token": secret, **dict(made)})
    else:
        say(
            f"Made {made.id} ({', '.join(made.roles)}){_limit(made)}. It cannot be shown again:",
            err=True,
        )
        say(secret)


@token.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """List the tokens, without their secrets."""
    from datetime import UTC, datetime

    tokens = with_client(lambda client: client.tokens())
    if as_json:
        return print_json(tokens)
    for each in tokens:
        state = "does not expire"
        if each.revoked_at:
            state = f"revoked {_time(each.revoked_at)}"
        elif each.expires_at:
            past = each.expires_at <= datetime.now(UTC)
            state = f"{'expired' if past else 'expires'} {_time(each.expires_at)}"
        say(f"{each.id}  {state:<28}  {','.join(each.roles):<10}  {each.name}{_limit(each)}")
    return None if tokens else say("There are no tokens. `onrecord token create NAME` makes one.")


@token.command("revoke")
def revoke_token(
    which: Annotated[
        str, typer.Argument(metavar="ID|NAME", help="A name means all of its tokens.")
    ],
    as_json: AsJson = False,
) -> None:
    """Revoke a token, and end the sessions that it began."""
    _print_revoked(with_client(lambda client: client.revoke_token(which)), "token", as_json)


@app.command()
def invite(
    rubric: Annotated[
        str | None, typer.Argument(metavar="RUBRIC", help="A rubric's file or name.")
    ] = None,
    case: Annotated[str | None, typer.Option(help="Link to this case, and start none.")] = None,
    table: Annotated[
        Path | None, typer.Option("--csv", metavar="FILE", help="One respondent a row. Prints CSV.")
    ] = None,
    email: Annotated[str | None, typer.Option(help="Where questions are mailed.")] = None,
    key: cases.Key = None,
    evidence: cases.Evidence = None,
    internal: cases.Internal = None,
    variant: cases.Variant = None,
    subject: cases.Subject = None,
    context: cases.Context = None,
    language: cases.Language = None,
    model: Model = None,
    expires: _Expires = None,
    reopen: Annotated[
        bool,
        typer.Option("--reopen", help="With --csv: reopen closed cases, and renew revoked links."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Start an interview, or one for each row of a table, and print the respondent's link."""
    from onrecord.rubrics.schema import parse_duration

    about_one = any((email, key, evidence, internal, variant, subject))
    if (rubric is None) == (case is None) or (
        case and any((table, model, context, language, about_one))
    ):
        raise InputError("give a rubric to start a case, or else --case CASE to link to an old one")
    if table and about_one:
        raise InputError("with --csv, each respondent's details come from the table's columns")
    if reopen and not table:
        raise InputError("--reopen goes with --csv")
    try:
        life = None if expires is None else parse_duration(expires)
    except ValueError as error:
        raise InputError(f"--expires: {error}") from None
    loaded, fields = early(rubric) if rubric else None, cases.parse_context(context)
    if loaded and table:
        from onrecord.cli.progress import progress

        async def everyone(client: "Client") -> "list[Invitation]":
            with progress("Inviting", as_json=as_json) as show:
                return await client.invite_all(
                    loaded,
                    table,
                    model=model,
                    context=fields,
                    language=language,
                    expires=life,
                    reopen=reopen,
                    on_progress=show,
                )

        return _print_invitations(with_client(everyone), as_json)

    async def one(client: "Client") -> dict[str, str]:
        id = case or ""
        if loaded:
            # No case is started that could not be linked to.
            await client.services.invitations.web_url()
            started = await client.start(
                loaded,
                evidence=cases.inputs(evidence, internal),
                key=key,
                variant=variant,
                model=model,
                subject=subject or key or email,
                email=email,
                context=fields,
                language=language,
                wait=False,
            )
            id = started.case
        return {"case": id, "url": await client.invite(id, life)}

    made = with_client(one)
    if as_json:
        return print_json(made)
    say(f"The respondent's private link to {made['case']}:", err=True)
    return say(made["url"])


@app.command()
def revoke(case: CaseId, as_json: AsJson = False) -> None:
    """End every respondent's link to a case. The case itself goes on."""
    _print_revoked(with_client(lambda client: client.revoke_links(case)), "link", as_json)


@app.command("access-log")
def access_log(
    case: Annotated[str | None, typer.Option(help="Only this case.")] = None,
    name: Annotated[str | None, typer.Option(help="Only this person.")] = None,
    limit: Annotated[int, typer.Option(help="How many entries.")] = 50,
    cursor: Annotated[str | None, typer.Option(help="From the page before.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show who asked the web server for what, and whether it was done, newest first."""
    page = with_client(lambda c: c.access_log(case=case, name=name, limit=limit, cursor=cursor))
    if as_json:
        return print_json(page)
    for each in page.items:
        what = f"{each.action:<32}  {each.outcome or 'unknown':<8}"
        say(f"{_time(each.at)}  {each.case or '':<29}  {what}  {each.name}")
    if page.cursor:
        say(f"For more, add --cursor {page.cursor}", err=True)
    return None if page.items else say("The access log has no such entries.")


def _print_invitations(rows: "list[Invitation]", as_json: bool) -> None:
    from onrecord.cli.running import harmless
    from onrecord.client.rosters import COLUMNS
    from onrecord.tables.writing import write_csv

    if as_json:
        print_json(rows)
    else:
        cells = ([harmless(getattr(row, name) or "") for name in COLUMNS] for row in rows)
        write_csv(sys.stdout, [COLUMNS, *cells])
    failed = [row for row in rows if row.problem]
    for row in failed:
        say(f"{row.place}: {row.problem}", err=True)
    if failed:
        raise typer.Exit(1)


def _print_revoked(count: int, thing: str, as_json: bool) -> None:
    if as_json:
        print_json({"revoked": count})
    else:
        say(f"Revoked {count} {thing}{'' if count == 1 else 's'}.")


def _limit(token: "Token") -> str:
    return f", only for {', '.join(token.rubrics)}" if token.rubrics else ""


def _time(at: "datetime") -> str:
    return f"{at:%Y-%m-%d %H:%M:%S}Z"
