"""Proving records: `verify`, `checkpoint` and `receipt`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from onrecord.cli.running import AsJson, CaseId, print_json, say, warn, with_client
from onrecord.errors import InputError

if TYPE_CHECKING:
    from onrecord.client import Client
    from onrecord.record.verification import LogVerification, Verification

app = typer.Typer()

PublicKey = Annotated[
    str | None,
    typer.Option(metavar="KEY", help="The signer that you trust, from `onrecord keys show`."),
]
Authority = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The certificate of a time stamp authority that you trust."),
]
_Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Save it.")]


@app.command()
def verify(
    target: Annotated[
        str | None, typer.Argument(metavar="CASE|BUNDLE", help="A bundle needs no server.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="The log, and every case that it or the store holds.")
    ] = False,
    public_key: PublicKey = None,
    head: Annotated[
        str | None, typer.Option(metavar="DIGEST", help="A head that the record must contain.")
    ] = None,
    receipt: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A receipt that the record must honour.")
    ] = None,
    checkpoint: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Checkpoints kept elsewhere.")
    ] = None,
    authority: Authority = None,
    as_json: AsJson = False,
) -> None:
    """Check that a record is whole and unchanged, or that nothing in the store was dropped."""
    from onrecord.lookback.verifying import verify_bundle
    from onrecord.record.entries import CASE_ID

    if everything == (target is not None) or (everything and (head or receipt)):
        raise InputError("give one case or bundle, or else --all (with no --head or --receipt)")
    kept = checkpoint or []
    if target is None:
        ok = with_client(lambda client: _sweep(client, public_key, kept, authority, as_json))
        raise typer.Exit(0 if ok else 1)
    if CASE_ID.fullmatch(target):
        report = with_client(
            lambda client: client.verify(
                target,
                public_key=public_key,
                head=head,
                receipt=receipt,
                checkpoints=kept,
                authority=authority,
            )
        )
    else:
        report = verify_bundle(
            target,
            public_key=public_key,
            head=head,
            receipt=receipt,
            checkpoints=kept,
            authority=authority,
        )
    print_json(report) if as_json else say("\n".join(_describe(report)))
    raise typer.Exit(0 if report.ok else 1)


@app.command()
def checkpoint(
    output: _Output = None,
    full: Annotated[
        bool, typer.Option("--full", help="Compare every case with the log. It takes longer.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write the log's next checkpoint now. Exits 1 if it finds that a case was lost."""
    from onrecord.cases.wording import count

    written = with_client(lambda client: client.checkpoint(full=full))
    if output:
        _save(output, written.note)
    if as_json:
        print_json(written)
    else:
        stamp = written.stamped_at and f", stamped at {written.stamped_at:%Y-%m-%d %H:%M:%S} UTC"
        logged = count(written.changed, "changed case")
        say(f"Checkpoint {written.number} logged {logged}{stamp or ''}.")
        say(f"Wrote {output}." if output else f"\n{written.note}")
        say("Keep it outside the store. To use it: onrecord verify --all --checkpoint FILE")
    if written.stamp_problem:
        warn(f"the authority gave no stamp ({written.stamp_problem}); it will be asked again")
    for case in written.lost:
        say(f"error: {case} is missing or was cut short; run `onrecord verify --all`", err=True)
    raise typer.Exit(1 if written.lost else 0)


@app.command()
def receipt(case: CaseId, output: _Output = None, as_json: AsJson = False) -> None:
    """Sign a receipt for the respondent of a closed case. It holds none of their words."""
    signed = with_client(lambda client: client.receipt(case))
    if output:
        _save(output, signed)
    if output and not as_json:
        say(f"Wrote {output}. To use it: onrecord verify BUNDLE --receipt {output}")
    else:
        say(signed.strip())


def _save(path: Path, text: str) -> None:
    from onrecord.record.files import replacing

    with replacing(path) as file:
        file.write(text.encode())


async def _sweep(
    client: "Client", key: str | None, kept: list[Path], authority: Path | None, as_json: bool
) -> bool:
    from onrecord.cases.wording import count

    counts = Counter(dict.fromkeys(("intact", "erased", "damaged"), 0))
    logs, failed, purged = list["LogVerification"](), [], list[str]()
    marked, unlogged = dict[str, int](), 0
    async for report in client.verify_all(
        public_key=key,
        checkpoints=kept,
        authority=authority,
        on_log=logs.append,
        on_purged=purged.append,
    ):
        if not report.ok:
            failed.append(report)
        if report.case is None:
            continue
        counts[report.status] += 1
        unlogged += report.ok and not (report.logged or report.light)
        if report.delete_markers:
            marked[report.case] = len(report.delete_markers)
        if not report.ok and not as_json:
            say("\n".join(_describe(report)) + "\n")
    [log] = logs
    if as_json:
        more = {"purged": len(purged), "unlogged": unlogged, "delete_markers": marked, "log": log}
        print_json({"ok": not failed, **counts, "failed": failed, "pinned": bool(key), **more})
        return not failed
    say("\n".join(_describe_log(log, unlogged)))
    for case, markers in marked.items():
        has = count(markers, "delete marker")
        say(f"  markers   {case} has {has}. A marker hides an object, and removes nothing.")
    counts.update({"purged": len(purged)} if purged else {})
    say(", ".join(f"{number} {status}" for status, number in counts.items()) + ".")
    return not failed


def _describe_log(log: "LogVerification", unlogged: int) -> Iterator[str]:
    from onrecord.cases.wording import count

    yield f"The log: {'FAILED' if not log.ok else 'intact' if log.latest else 'empty'}"
    for problem in log.problems:
        yield f"  problem   {problem.message}"
    if log.latest:
        yield f"  latest    checkpoint {log.latest}, at {log.latest_at:%Y-%m-%d %H:%M} UTC"
        trust = "" if log.stamps_checked or not log.stamped else " (signatures NOT checked)"
        yield f"  stamped   {log.stamped} of {log.checkpoints}{trust}"
    if log.kept:
        yield f"  compared  with {count(log.kept, 'checkpoint')} kept elsewhere"
    elif log.latest:
        yield "  note      Without --checkpoint, the key's holder could have replaced the log."
    if unlogged:
        yield (
            f"  note      No checkpoint holds {count(unlogged, 'case')} yet, so their loss would "
            "not show. Run `onrecord checkpoint`."
        )
    if log.delete_markers:
        yield f"  markers   The log has {count(len(log.delete_markers), 'delete marker')}."


def _describe(report: "Verification") -> Iterator[str]:
    from onrecord.lookback import assurance

    yield f"{report.case or 'The bundle'}: {report.status if report.ok else 'FAILED'}"
    for problem in report.problems:
        yield f"  problem   {problem.message}"
    if report.head:
        yield f"  entries   {report.entries}, {'closed' if report.closed else 'not closed'}"
        checked = "chain and contents" if report.checked == "contents" else "the chain only"
        quotes = "" if report.quotes is None else f", and quotes ({report.quotes})"
        yield f"  checked   {checked}{quotes}"
        yield f"  head      {report.head.digest}"
        yield f"  signer    {report.signing_key} ({'pinned' if report.pinned else 'NOT pinned'})"
    if report.lock_mode and report.locked_until:
        held = ", under a legal hold" if report.held else ""
        yield f"  lock      {report.lock_mode} until {report.locked_until:%Y-%m-%d}{held}"
    if report.ok:
        yield from (f"  log       {line}" for line in assurance.of_log(report))
        yield from (f"  receipt   {line}" for line in assurance.of_receipt(report))
    for note in report.notes:
        yield f"  note      {note}"
