"""The terminal, while its respondent sits at the prompt."""

import asyncio
import io
import sys
import time

from onrecord.cli.conversation import Conversation
from onrecord.settings import Settings
from tests.support.cases import rubric


async def test_a_message_from_staff_shows_without_a_key_being_pressed(client, monkeypatch):
    case = (await client.start(rubric())).case
    loop, screen, before_enter = asyncio.get_running_loop(), io.StringIO(), []

    class Keyboard(io.StringIO):
        def readline(self):
            writing = client.say(case, "Can I ring you?", by="Ann")
            asyncio.run_coroutine_threadsafe(writing, loop).result()
            patience = time.monotonic() + 10
            while "Can I ring you?" not in screen.getvalue() and time.monotonic() < patience:
                time.sleep(0.02)
            before_enter.append(screen.getvalue())
            return "/quit\n"

    def sit():
        with Conversation(to_stderr=False) as terminal:
            terminal.hold(terminal.client.show(case), resumed_by=str)

    monkeypatch.setattr(Settings, "load", lambda **given: client.settings)
    monkeypatch.setattr("onrecord.cli.conversation._WATCH_SECONDS", 0.05)
    monkeypatch.setattr(sys, "stdin", Keyboard())
    monkeypatch.setattr(sys, "stdout", screen)
    await asyncio.to_thread(sit)
    assert "Ann:\nCan I ring you?" in before_enter[0]
    assert screen.getvalue().count("Can I ring you?") == 1
