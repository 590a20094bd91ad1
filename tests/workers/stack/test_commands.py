"""`up`, `status` and `down`, over stand-in services."""

import json
from pathlib import Path

from typer.testing import CliRunner

from onrecord.cli.stack import app
from onrecord.workers import stack
from tests.support.stand_ins import pids


def test_up_status_and_down_print_one_json_value(settings):
    def run(command):
        return json.loads(CliRunner().invoke(app, [command, "--json"]).stdout)

    assert run("status")["running"] is False
    assert not settings.home.exists()
    started = run("up")
    assert started.pop("sign_in_url").startswith(f"{started['web_url']}/sign-in/link/")
    assert started == run("status")
    assert started["running"] is True
    assert started["temporal_ui_url"] in CliRunner().invoke(app, ["status"]).stdout
    assert run("down")["temporal_ui_url"] is None


def test_down_works_with_a_broken_configuration_file(settings):
    stack.ensure(settings)
    settings.config_file.write_text("[")
    assert CliRunner().invoke(app, ["down"]).exit_code == 0
    assert not any(pids(settings).values())


def test_up_checks_a_calibration_and_remembers_where_it_is(settings, monkeypatch):
    refused = CliRunner().invoke(app, ["up", "--model", "local:nosuch"])
    assert 'calibration "nosuch"' in str(refused.exception)
    assert not settings.home.exists()
    (saved,) = (Path(__file__).parents[2] / "released/format-1/calibrations").resolve().iterdir()
    monkeypatch.chdir(saved.parent)
    assert CliRunner().invoke(app, ["up", "--model", f"local:{saved.name}"]).exit_code == 0
    monkeypatch.chdir(settings.home)
    assert stack.status(settings).model == f"local:{saved}"
