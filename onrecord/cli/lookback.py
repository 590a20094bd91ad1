"""Looking back at a case, in the store or in a bundle."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from onrecord.cli.running import AsJson, CaseId, Model, print_json, say, with_client
from onrecord.cli.verifying import Authority, PublicKey
from onrecord.errors import DamagedError, InputError, NotFoundError

if TYPE_CHECKING:
    from onrecord.client import Client
    from onrecord.lookback.account import Account
    from onrecord.lookback.replay import Replay
    from onrecord.record.bundle import Bundle

app = typer.Typer()

_Target = Annotated[
    str, typer.Argument(metavar="CASE|BUNDLE", help="A case id, or a bundle exported --readable.")
]
_Snapshot = Annotated[
    int | None,
    typer.Option(metavar="N", help="One that `explain` lists. By default, the last."),
]


@app.command()
def explain(
    target: _Target,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a self-contained report.")
    ] = None,
    internal: Annotated[
        bool, typer.Option(help="Whether to show internal evidence, and reasoning that saw it.")
    ] = True,
    public_key: PublicKey = None,
    authority: Authority = None,
    as_json: AsJson = False,
) -> None:
    """Say what a case decided and why, and what the model, code and people each did.

    It verifies the record too, and exits 1 if that fails.
    """
    account, page = _explain(target, internal, public_key, authority, as_page=html is not None)
    if html and page:
        _write(html, page, target)
    if as_json:
        print_json(account)
    elif html:
        say(f"Wrote the report on {account.case} to {html}.")
    else:
        from onrecord.cli.accounts import show_account

        show_account(account)
    if account.verification and not account.verification.ok:
        say(f"error: {account.checked[0]}", err=True)
        raise typer.Exit(1)


@app.command()
def replay(target: _Target, as_json: AsJson = False) -> None:
    """Reach every decision again from the record, with no model. Exits 1 on a mismatch."""
    try:
        result = _replay(target)
    except DamagedError as error:
        if not as_json:
            raise
        say(f"error: {error}", err=True)
        print_json({"ok": False, "error": {"type": "DamagedError", "message": str(error)}})
        raise typer.Exit(1) from None
    if as_json:
        print_json(result)
    else:
        from onrecord.cli.comparisons import show_replay

        show_replay(result, bundle=result.case != target)
    raise typer.Exit(0 if result.ok else 1)


@app.command()
def diff(
    case: CaseId,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=FILE", help="Where the item with that name or id is now."),
    ] = None,
    snapshot: _Snapshot = None,
    as_json: AsJson = False,
) -> None:
    """Compare what was seen then with each source now, and name the verdicts that it touches."""
    sources = {}
    for each in against or ():
        name, _, where = each.partition("=")
        if not name or not where:
            raise InputError(f"--against takes NAME=FILE, such as e1=notes.md, not {each!r}")
        sources[name] = where
    result = with_client(lambda c: c.diff(case, snapshot=snapshot, sources=sources))
    if as_json:
        print_json(result)
    else:
        from onrecord.cli.comparisons import show_diff

        show_diff(result)


@app.command()
def rejudge(
    case: CaseId,
    model: Model = None,
    rubric: Annotated[
        str | None, typer.Option("--rubric", metavar="RUBRIC", help="A file or a shipped name.")
    ] = None,
    snapshot: _Snapshot = None,
    as_json: AsJson = False,
) -> None:
    """Judge the old evidence under another model or rubric. The original stays as it is."""
    result = with_client(lambda c: c.rejudge(case, model=model, rubric=rubric, snapshot=snapshot))
    if as_json:
        print_json(result)
    else:
        from onrecord.cli.comparisons import show_comparison

        show_comparison(result)


def _explain(
    target: str, internal: bool, key: str | None, authority: Path | None, as_page: bool
) -> "tuple[Account, str | None]":
    async def from_store(client: "Client") -> "tuple[Account, str | None]":
        page = await client.report(target, internal=internal, public_key=key) if as_page else None
        return await client.explain(target, internal=internal, public_key=key), page

    if not (bundle := _bundle(target)):
        if authority:
            raise InputError("--authority is for a bundle; a store uses timestamp_certificate")
        return with_client(from_store)
    from onrecord.lookback.account import account
    from onrecord.lookback.bundles import read_bundle
    from onrecord.lookback.kept import expectations
    from onrecord.lookback.report import report
    from onrecord.lookback.verifying import with_quotes
    from onrecord.lookback.withholding import without_internal
    from onrecord.record.bundle import check_bundle

    with bundle:
        record = read_bundle(bundle)
        found = check_bundle(Path(target), expectations(key, authority=authority))
        found = with_quotes(found, lambda: record)
        told = account(record, found) if internal else without_internal(account(record, found))
        return told, report(record, found, internal=internal) if as_page else None


def _replay(target: str) -> "Replay":
    if not (bundle := _bundle(target)):
        return with_client(lambda client: client.replay(target))
    import asyncio

    from onrecord.lookback import replay
    from onrecord.lookback.bundles import read_bundle

    with bundle:
        return asyncio.run(replay.replay(read_bundle(bundle), bundle))


def _bundle(target: str) -> "Bundle | None":
    """`None` for a case id. Nothing else may start the embedded stack."""
    import os

    from onrecord.record.entries import CASE_ID

    if CASE_ID.fullmatch(target):
        return None
    if not os.path.isfile(target):  # noqa: PTH113, since pathlib raises on an overlong name.
        raise NotFoundError(
            f"{target[:200]!r} is neither a case id nor a file; `onrecord list` shows the cases"
        )
    from onrecord.record.bundle import Bundle

    return Bundle.open(Path(target))


def _write(path: Path, page: str, target: str) -> None:
    try:
        if path.resolve() == Path(target).resolve():
            raise InputError(f"{path} is the bundle itself; name another file for the report")
        path.write_text(page, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}); check the path") from None
