"""The deployment's channels: which take each kind of notice, and one attempt at sending."""

from collections.abc import Mapping
from typing import Literal, Self, assert_never, cast

from onrecord import teams
from onrecord.errors import SettingsError
from onrecord.outbound.declarations import Table, parse, team_of
from onrecord.outbound.desks.chatwoot import ChatwootTable
from onrecord.outbound.desks.custom import CustomTable
from onrecord.outbound.desks.desk import Desk
from onrecord.outbound.desks.tables import DeskTable
from onrecord.outbound.desks.zendesk import ZendeskTable
from onrecord.outbound.mail import EmailTable, send_email
from onrecord.outbound.notices import Kind, Notice, SendError
from onrecord.outbound.slack import SlackTable, send_slack
from onrecord.outbound.webhook import WebhookTable, send_webhook
from onrecord.settings import Settings

__all__ = ["Channels", "SendError", "converses_by_mail"]

Channel = WebhookTable | EmailTable | SlackTable | DeskTable
_KINDS: dict[str, type[Table]] = {
    "webhook": WebhookTable,
    "email": EmailTable,
    "slack": SlackTable,
    "zendesk": ZendeskTable,
    "chatwoot": ChatwootTable,
    "helpdesk": CustomTable,
}


class Channels:
    """Holds no connection between sends, so there is nothing to close."""

    def __init__(
        self,
        channels: Mapping[str, Channel],
        limits: Mapping[str, teams.Team],
        desks: Mapping[str, Desk],
    ) -> None:
        self.declared = channels
        self.desks = desks
        self._limits = limits

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        channels, limits, desks, problems = {}, {}, {}, []
        for name, table in settings.channels.items():
            try:
                if channel := parse("channels", name, table, _KINDS, shared=("rubrics",)):
                    channels[name] = cast(Channel, channel)
                    limits[name] = team_of("channels", name, table)
                    if isinstance(channel, DeskTable):
                        desks[name] = Desk(name, channel, channel.connect(name, settings))
            except SettingsError as error:
                problems.append(str(error).removesuffix("\nSee docs/channels.md."))
        if problems:
            raise SettingsError("\n".join([*problems, "See docs/channels.md."]))
        return cls(channels, limits, desks)

    @property
    def any_limited(self) -> bool:
        return any(self._limits.values())

    def serves(self, channel: str, rubric: str) -> bool:
        return teams.covers(self._limits.get(channel), rubric)

    def names_for(self, kind: Kind, rubric: str | None = None) -> tuple[str, ...]:
        """Without a rubric, those that take this kind of notice for any rubric."""
        return tuple(
            name
            for name, channel in self.declared.items()
            if kind in channel.events and (rubric is None or self.serves(name, rubric))
        )

    async def send(self, channel: str, notice: Notice) -> Literal["sent", "skipped"]:
        """Skips a notice that the channel does not take, or has no address for."""
        try:
            return await self._dispatch(channel, notice)
        except SendError as error:
            failure = SendError(error.retryable, error.retry_after, f'channel "{channel}": {error}')
        # Raised out here so that it has no context: Temporal records an exception's whole chain.
        raise failure

    async def _dispatch(self, name: str, notice: Notice) -> Literal["sent", "skipped"]:
        if (channel := self.declared.get(name)) is None:
            raise SendError(False, None, "it is not declared under [channels], or is disabled")
        if notice.kind not in channel.events:
            return "skipped"
        match channel:
            case WebhookTable():
                await send_webhook(channel, notice)
            case SlackTable():
                await send_slack(channel, notice)
            case EmailTable():
                return await send_email(channel, notice)
            case DeskTable():
                return await self.desks[name].send(notice)
            case _:
                assert_never(channel)
        return "sent"


def converses_by_mail(settings: Settings, rubric: str) -> bool:
    """Whether a channel mails this rubric's questions, and takes the replies.

    A process that only starts cases may lack a channel's secrets. That must not stop it.
    """
    mail = {name: each for name, each in settings.channels.items() if each.get("kind") == "email"}
    try:
        channels = Channels.from_settings(settings.model_copy(update={"channels": mail}))
    except SettingsError:
        return False
    tables = (channels.declared[name] for name in channels.names_for("question", rubric))
    return any(isinstance(each, EmailTable) and each.takes_replies for each in tables)
