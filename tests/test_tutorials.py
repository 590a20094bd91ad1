"""The README and the tutorials, typed into a shell as a reader would, on one embedded stack.

The assertions are about what code decides, so that they hold for any sensible reading by the model.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from onrecord import Settings
from onrecord.outbound.channels import Channels
from onrecord.workers import stack
from onrecord.workers.stack.ports import choose_ports

ROOT = Path(__file__).parent.parent

pytestmark = [pytest.mark.long, pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    yield home
    stack.down(Settings(home=home))


def commands(text):
    """Each command of the `console` blocks, with the lines that are typed into it."""
    for block in re.findall(r"^```console\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command = re.match(r"""(?:\\\n|'[^']*'|"[^"]*"|.)+""", step)[0]
            yield command, re.findall(r"^> (.*)", step, re.MULTILINE)


def script(text):
    """A script that runs them, with CASE standing for the case that was last printed."""
    lines = ["set -eo pipefail"]
    for command, typed in commands(text):
        lines += ["{ " + re.sub(r"\bCASE\b", "$CASE", command), "} >step <<'END'", *typed, "END"]
        if command.endswith("&"):
            lines.append("mv step background")
        else:
            lines += ["cat step", r"CASE=$(grep -oE 'case-\w{24}' step | tail -1 || echo $CASE)"]
    return "\n".join(lines)


@pytest.fixture
def follow(home, tmp_path):
    """Save a page's files and run its commands, and return what they print."""

    def follow(page, then=""):
        text = (ROOT / page).read_text("utf-8").replace('"~/', f'"{tmp_path}/')
        text = re.sub(r"\b9000\b", str(choose_ports(["receiver"])["receiver"]), text)
        saved = r"Save\s+this\s+as\s+`([^`]+)`[^`]*```\w+\n(.*?)^```"
        for name, content in re.findall(saved, text, re.MULTILINE | re.DOTALL):
            (tmp_path / name).write_text(content, "utf-8")
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        variables = {"ONRECORD_HOME": str(home), "PATH": path, "PYTHONUNBUFFERED": "1"}
        with (printed := tmp_path / "printed").open("wb") as output:
            shell = subprocess.Popen(
                ["bash", "-c", f"{script(text)}\n{then}"],
                cwd=tmp_path,
                env=os.environ | variables,
                stdout=output,
                start_new_session=True,
            )
        try:
            shell.wait(600)
        finally:
            with suppress(ProcessLookupError):  # This also ends what it left in the background.
                os.killpg(shell.pid, signal.SIGTERM)
        assert shell.returncode == 0, printed.read_text("utf-8")
        return printed.read_text("utf-8")

    return follow


def test_the_readmes_conversation_ends_with_its_values(follow, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    printed = follow("README.md")
    assert re.search(r"order +sufficient +A-1042", printed)
    assert "Complete: every required criterion is settled." in printed


def test_a_recruiter_gets_a_ranked_table(follow, tmp_path):
    rows = re.findall(r"^(\w+) \w+ \(\S+@\S+\) +(.*)", follow("docs/tutorials/recruiter.md"), re.M)
    assert [name for name, _ in rows] == ["Ada", "Ben", "Cleo"]
    assert re.match(r"1.00 +complete, pass +yes +6 years +yes +38,000 GBP", rows[0][1])
    assert re.match(r"0.50 +complete, hold +yes +8 months \(negative\)", rows[1][1])
    assert (tmp_path / "ranked.xlsx").exists()


def test_a_support_lead_gets_a_hand_off_by_mail(follow):
    # A model that wants to know more would leave the case open, so the customer asks for a person.
    printed = follow("docs/tutorials/support.md", "onrecord mail support --reply $CASE PERSON")
    assert "To: dana@example.com\nSubject: Re: Invoice export keeps failing" in printed
    assert "To: escalations@example.com\nSubject: Hand-off: Dana Okoro" in printed


def test_the_support_leads_real_channels_are_valid(tmp_path, monkeypatch):
    text = (ROOT / "docs/tutorials/support.md").read_text("utf-8")
    _, *real = re.findall(r"```toml\n(.*?)```", text, re.DOTALL)
    (tmp_path / "config.toml").write_text("\n".join(real))
    for name in re.findall(r'env = "(\w+)"', text):
        monkeypatch.setenv(name, "secret")
    channels = Channels.from_settings(Settings(home=tmp_path))
    assert channels.names_for("question") == ("support", "zendesk")


def test_an_engineer_gets_the_result_by_webhook(follow):
    """test_own_temporal.py runs this page's child workflow."""
    wait = "until grep complete background; do sleep 1; done"
    printed = follow("docs/tutorials/engineer.md", wait)
    assert '{"status":"closed","outcome":"complete","quote":"A-1042"}' in printed
    assert re.search(r"^case-\w{24} complete$", printed, re.MULTILINE)


def test_an_auditor_finds_the_change_and_verifies_the_record(follow):
    printed = follow("docs/tutorials/auditor.md")
    assert "replay matches" in printed
    assert "trading  negative: those words have changed" in printed
    assert re.search(r"^case-\w{24}: intact", printed, re.MULTILINE)
    assert "NOT pinned)" not in printed
    assert "The log: intact" in printed
