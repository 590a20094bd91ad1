"""What earlier releases sealed, and the workflow histories in it, must open in every later one."""

from pathlib import Path

import pytest

from onrecord import verify_bundle
from onrecord.lookback.bundles import read_bundle
from onrecord.lookback.replay import replay
from onrecord.record.bundle import Bundle

ENDINGS = {
    "interview": ("incomplete", None, 1),
    "investigation": ("incomplete", None, 1),
    "screening": ("incomplete", "reject", 1),
    "continued": ("incomplete", None, 2),
}


@pytest.mark.parametrize("name", ENDINGS)
@pytest.mark.parametrize("release", ["format-1"])
async def test_a_released_bundle_verifies_and_replays_with_its_histories(release, name):
    folder = Path(__file__).parent / release
    key = (folder / "public-key.txt").read_text().strip()
    report = verify_bundle(folder / f"{name}.zip", public_key=key)
    assert (report.ok, report.pinned, report.checked) == (True, True, "contents")
    with Bundle.open(folder / f"{name}.zip") as bundle:
        replayed = await replay(read_bundle(bundle), bundle)
    assert (replayed.ok, replayed.mismatches) == (True, ())
    assert (replayed.outcome, replayed.decision, len(replayed.histories)) == ENDINGS[name]
