"""A helpdesk whose adapter the deployment brings."""

from typing import Literal, cast

from pydantic import Field, JsonValue

from onrecord.errors import SettingsError
from onrecord.helpdesk import Helpdesk
from onrecord.outbound.declarations import FromEnv, reveal_all
from onrecord.outbound.desks.tables import DeskTable
from onrecord.outbound.python_tool import Loader
from onrecord.settings import Settings

_METHODS = [name for name in vars(Helpdesk) if not name.startswith("_")]


class CustomTable(DeskTable):
    kind: Literal["helpdesk"]
    adapter: str = Field(description='write "module:Class" or "path/to/file.py:Class"')
    url: str = Field(description="give the helpdesk's address, in which a ticket's id is unique")
    options: dict[str, JsonValue] = {}
    secrets: dict[str, FromEnv] = {}

    @property
    def site(self) -> str:
        return self.url.rstrip("/")

    def connect(self, name: str, settings: Settings) -> Helpdesk:
        def refusal(problem: str) -> SettingsError:
            return SettingsError(f"[channels.{name}] adapter: {problem}")

        try:
            make = Loader(settings.config_file.parent).load(name, self.adapter).function
        except SettingsError as error:
            raise refusal(str(error).partition("function: ")[2].partition("\n")[0]) from None
        try:
            adapter = make(url=self.url, **self.options, **reveal_all(self.secrets))
        except Exception as error:
            # Python's own TypeError names arguments. Any other message may quote a secret.
            cause = str(error) if isinstance(error, TypeError) else type(error).__name__
            raise refusal(f"it cannot be made from url, options and secrets ({cause})") from None
        if lacking := [each for each in _METHODS if not callable(getattr(adapter, each, None))]:
            raise refusal(f"it has no method {', '.join(lacking)}")
        return cast(Helpdesk, adapter)
