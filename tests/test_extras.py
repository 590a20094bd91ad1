"""The slim distribution, without installing it. tests/test_installing.py does that."""

import io
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from onrecord import extras
from onrecord.activities.checkpoints import Authority
from onrecord.assessors.models import assessor_for, check_model
from onrecord.catalog.catalog import Catalog
from onrecord.cli.evals import eval_command
from onrecord.cli.serve import serve
from onrecord.errors import SettingsError
from onrecord.lookback.report import pages
from onrecord.outbound.tools import Toolbox
from onrecord.record.stamps import first_stamp
from onrecord.rubrics.places import days_off
from onrecord.settings import Settings
from onrecord.tables.reading import open_sheets
from onrecord.tables.writing import write_xlsx
from onrecord.workers import stack

ROOT = Path(__file__).parents[1]
EXTRAS = tomllib.loads((ROOT / "onrecord/extras.toml").read_text())
LEFT_OUT = {name for extra in EXTRAS for name in extras.libraries(extra)}
MCP = {"a": {"kind": "mcp", "command": ["true"], "irreversible": False}}
AUTHORITY = "http://127.0.0.1:1/stamp"
DATABASE = "postgresql://nobody@127.0.0.1:1/none"


def test_every_extra_is_documented_and_takes_its_libraries_from_the_one_list():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert {Requirement(each).name for each in project["dependencies"]} >= LEFT_OUT
    page = (ROOT / "docs/installing.md").read_text()
    assert [extra for extra in EXTRAS if f"| `{extra}` |" not in page] == []


@pytest.mark.parametrize(
    ("extra", "use"),
    [
        ("local", lambda: assessor_for("local", Settings())),
        ("openai", lambda: check_model("azure:x", Settings(), credentials=True)),
        ("anthropic", lambda: assessor_for("bedrock:x", Settings())),
        ("vertex", lambda: assessor_for("vertex:x", Settings())),
        ("eval", lambda: eval_command("any")),
        ("web", serve),
        ("embedded", lambda: stack.ensure(Settings())),
        ("holidays", lambda: days_off("GB", [2031])),
        ("postgres", lambda: Catalog.open(Settings(database_url=DATABASE))),
        ("mcp", lambda: Toolbox.from_settings(Settings(tools=MCP))),
        ("xlsx", lambda: open_sheets(b"PK\x03\x04", "people.xlsx", 100)),
        ("xlsx", lambda: write_xlsx(io.BytesIO(), "Results", ["name"], [])),
        ("reports", pages),
        ("timestamps", lambda: Authority.from_settings(Settings(timestamp_url=AUTHORITY))),
        # A stamp that cannot be read here must not be reported as a damaged one.
        ("timestamps", lambda: first_stamp([b"any"], None, ())),
    ],
)
def test_a_missing_extra_is_named(extra, use, monkeypatch):
    monkeypatch.setattr(extras, "_installed", lambda name: None)
    with pytest.raises(SettingsError, match=rf"onrecord-slim\[{extra}\]"):
        use()


@pytest.mark.long
@pytest.mark.parametrize(
    ("installed", "folders"),
    [((), "client workers workflows activities gate judging lookback testing"), (["cli"], "cli")],
)
def test_the_client_the_worker_and_the_commands_import_no_library_of_another_extra(
    installed, folders
):
    missing = LEFT_OUT - {name for extra in installed for name in extras.libraries(extra)}
    blocked = [
        module
        for module, owners in packages_distributions().items()
        if {canonicalize_name(each) for each in owners} <= missing
    ]
    script = f"""
import importlib, pathlib, sys
sys.modules.update(dict.fromkeys({blocked}))
import onrecord
[getattr(onrecord, name) for name in onrecord.__all__]
for folder in {folders.split()}:
    for path in pathlib.Path("onrecord", folder).rglob("*.py"):
        if path.stem not in ("keeper", "spans"):
            importlib.import_module(".".join(path.with_suffix("").parts))
"""
    run = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
