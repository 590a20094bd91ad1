"""`onrecord keys`: pinning, rotation and backup. See docs/production.md."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from onrecord.cli.running import AsJson, print_json, say
from onrecord.errors import InputError

if TYPE_CHECKING:
    from onrecord.record.records import Records
    from onrecord.settings import Settings

app = typer.Typer(help="Show, rotate, back up and restore keys.", no_args_is_help=True)


@app.command()
def show(as_json: AsJson = False) -> None:
    """Print the public keys that a verifier can pin. The first verifies everything."""
    keys = _records().public_keys()
    _report({"public_keys": keys}, "\n".join(keys), as_json)


@app.command()
def rotate_signing(as_json: AsJson = False) -> None:
    """Make a new signing key, signed by the old one."""
    key = _records().rotate_signing_key()
    _report({"public_key": key}, f"The signing key is now {key}. Back up the keys.", as_json)


@app.command()
def add_master(
    file: Annotated[Path | None, typer.Option(help="A file that holds the new key.")] = None,
    kms_key_id: Annotated[str | None, typer.Option(help="Or a key in AWS KMS.")] = None,
    as_json: AsJson = False,
) -> None:
    """Let a new master key open the store too. The first half of a rotation."""
    if (file is None) == (kms_key_id is None):
        raise InputError("give either --file or --kms-key-id")
    new = {"master_key": None, "master_key_file": file, "kms_key_id": kms_key_id}
    _records().add_master_key(_settings().model_copy(update=new))
    advice = "Both keys open the store. Move every process to the new one, then run retire-masters."
    _report({"added": True}, advice, as_json)


@app.command()
def retire_masters(as_json: AsJson = False) -> None:
    """Shut out every master key but the one in use here. The second half of a rotation."""
    _records().retire_master_keys()
    _report({"retired": True}, "Only this master key opens the store. Back up the keys.", as_json)


@app.command()
def backup(file: Path, as_json: AsJson = False) -> None:
    """Write every key, wrapped, to a file. It delays erasures for as long as you keep it."""
    count = _records().back_up_keys(file)
    _report({"cases": count}, f"Case keys backed up to {file}: {count}.", as_json)


@app.command()
def restore(file: Path, as_json: AsJson = False) -> None:
    """Put back missing keys, and apply erasures again."""
    from onrecord.record.records import Records

    result = Records.restore_keys(_settings(), file)
    counts = f"{len(result.restored)} restored, {len(result.erased)} erased again"
    lost = "".join(f"\n{case} has no key here or in the backup." for case in result.lost)
    _report(result, f"Case keys: {counts}, {len(result.lost)} lost.{lost}", as_json)
    raise typer.Exit(1 if result.lost else 0)


def _settings() -> "Settings":
    from onrecord.settings import Settings
    from onrecord.workers import stack

    return stack.ensure(Settings.load())


def _records() -> "Records":
    from onrecord.record.records import Records

    return Records.open(_settings())


def _report(value: object, text: str, as_json: bool) -> None:
    print_json(value) if as_json else say(text)
