import re
from pathlib import Path

from onrecord.outbound.channels import Channels
from onrecord.outbound.tools import Toolbox
from onrecord.settings import Settings
from tests.support.receivers import new_secret

DOCS = Path(__file__).parents[2] / "docs"


def test_the_manuals_examples_are_valid_declarations(tmp_path, monkeypatch):
    pages = "".join((DOCS / page).read_text("utf-8") for page in ("actions.md", "channels.md"))
    before_helpdesks = pages.partition("\n## Helpdesks\n")[0]  # test_desks.py loads those.
    config = "\n".join(re.findall(r"```toml\n(.*?)```", before_helpdesks, re.DOTALL))
    for name in re.findall(r'env = "(\w+)"', config):
        monkeypatch.setenv(name, "https://example.com" if name.endswith("URL") else new_secret())
    (tmp_path / "config.toml").write_text(config)
    (tmp_path / "checks.py").write_text("def key_age(account): ...")

    settings = Settings(home=tmp_path)
    Toolbox.from_settings(settings)
    assert {table["kind"] for table in settings.tools.values()} == {"http", "mcp", "python"}
    assert Channels.from_settings(settings).names_for("handoff") == ("desk", "oncall", "mail")
