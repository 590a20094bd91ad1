"""A fictional notice, and one channel to send it through."""

from datetime import UTC, datetime

import pytest

from onrecord.outbound.channels import Channels, SendError
from onrecord.outbound.notices import Notice
from onrecord.settings import Settings


def notice(kind="handoff", **fields):
    usual = {
        "id": "notice-1",
        "case": "case-1",
        "at": datetime(2020, 1, 2, 3, 4, 5, tzinfo=UTC),
        "subject": "Exports fail",
        "text": "Since Tuesday.",
    }
    return Notice(kind=kind, **usual | fields)


def channels(home, **tables):
    return Channels.from_settings(Settings(home=home, channels=tables))


async def failure(send):
    with pytest.raises(SendError) as caught:
        await send
    return caught.value
