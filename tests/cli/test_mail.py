from typer.testing import CliRunner

from onrecord.cli import app, mail
from onrecord.errors import UnavailableError


def test_in_an_outage_a_mail_server_is_told_to_queue_the_mail(monkeypatch):
    def down(work):
        raise UnavailableError("Temporal cannot be reached.")

    monkeypatch.setattr(mail, "with_client", down)
    result = CliRunner().invoke(app, ["receive", "support"], input=b"From: robin@example.org\n\nHi")
    assert result.exit_code == 75 and "Temporal cannot be reached" in result.stderr
