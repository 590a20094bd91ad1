"""Reads what the second release stored. `make/scenarios.py` tells what happened in each case."""

import json
import lzma
import tarfile
from pathlib import Path

from onrecord.lookback.bundles import read_bundle
from onrecord.record.bundle import Bundle

FOLDER = Path(__file__).with_name("release-2")
HELD = json.loads((FOLDER / "held.json").read_text())
"""What the shop's people hold: the ids of cases, public keys, secrets, a link and a mail."""
CASES = HELD["cases"]
CHECKPOINTS = sorted(FOLDER.glob("checkpoints/*.json"))
"""As an auditor's webhook received them, from number 1."""


def load(name):
    return json.loads(lzma.decompress((FOLDER / f"{name}.json.xz").read_bytes()))


def bundle(name):
    return FOLDER / "bundles" / f"{name}.zip"


def record(name):
    with Bundle.open(bundle(name)) as opened:
        return read_bundle(opened)


def unpack(folder):
    """The shop's `home`, and its store's `data`."""
    with tarfile.open(FOLDER / "shop.tar.xz") as archive:
        archive.extractall(folder, filter="data")


def without_prose(value):
    """The wording of messages is no promise, so any text of several words is like any other."""
    if isinstance(value, dict):
        return {key: without_prose(each) for key, each in value.items()}
    if isinstance(value, list):
        return [without_prose(each) for each in value]
    return "words" if isinstance(value, str) and " " in value else value
