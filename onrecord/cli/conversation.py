"""An interview in the terminal. Leaving it at any point loses nothing."""

import asyncio
import sys
from collections.abc import Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from rich.console import Console
from rich.text import Text

from onrecord.cli.running import warn
from onrecord.cli.scorecard import plain
from onrecord.client import Client
from onrecord.client.inputs import located
from onrecord.errors import ClosedError, InputError, RefusedError
from onrecord.policy.views import Case
from onrecord.settings import Settings
from onrecord.workers.links import login_name

Step = Coroutine[Any, Any, Case]

_HELP = """\
Type your answer and press Enter. You can also type:
  /skip          to pass over this question
  /correct TEXT  to replace your last answer
  /add FILE      to add a document or a URL
  /person        to ask for a person
  /quit          to leave, and come back later"""


class Conversation:
    """Blocks on the keyboard between calls, so that Ctrl-C at the prompt behaves as usual."""

    def __init__(self, *, to_stderr: bool) -> None:
        self._console = Console(stderr=to_stderr, highlight=False)
        self._runner = asyncio.Runner()
        settings = Settings.load()
        self._embedded = settings.embedded
        self.client = self._runner.run(Client.connect(settings, on_warning=warn))
        if sys.stdin.isatty():
            with suppress(ImportError):
                import readline  # noqa: F401  Importing it gives `input` line editing.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._runner.run(self.client.close())
        self._runner.close()

    def hold(self, opening: Step, *, resumed_by: Callable[[str], str]) -> Case:
        """`resumed_by` gives the command that goes on with a case that is left open."""
        case = self._runner.run(opening)
        try:
            self._introduce(case)
            case = self._work(self.client.wait(case.case), "Reading what you gave")
            while case.question:
                case = self._turn(case)
        except (EOFError, KeyboardInterrupt):
            case = self._runner.run(self.client.show(case.case))
        self._console.print()
        if case.status != "closed":
            self._say(_why_paused(case))
            self._say(f"To go on: {resumed_by(case.case)}", "bold")
        return case

    def _introduce(self, case: Case) -> None:
        self._say(f"{case.rubric}: {case.case}", "bold")
        if case.status == "closed":
            return
        if case.model.startswith("local"):
            self._say(
                "A small model on this machine assesses your answers. It is weaker than a hosted "
                "one, and asks when unsure.",
                "dim",
            )
        else:
            self._say(f"Your answers are sent to {case.model} to be assessed.", "dim")
        self._say("Everything is kept in a sealed record. Type /help for your options.", "dim")
        if self.client.settings.web_url:
            theirs = self._runner.run(self.client.invite(case.case))
            self._say(f"\nTo answer in a browser instead: {theirs}")
            if self._embedded:  # Whoever runs the embedded stack owns it.
                ours = self._runner.run(self.client.sign_in_link(login_name(), ["admin"]))
                self._say(f"To watch as an operator: {ours}?next=/cases/{case.case}")

    def _turn(self, case: Case) -> Case:
        assert case.question is not None
        self._console.print()
        self._console.print(_progress(case))
        self._say(case.question.text, "bold cyan")
        if case.question.why not in case.question.text:
            self._say(f"Looking for: {case.question.why}", "dim")
        while True:
            try:
                if step := self._interpret(case, self._read()):
                    return self._work(step, "Assessing")
            except ClosedError:
                self._say("The case closed in the meantime, so that was not recorded.", "yellow")
                return self._runner.run(self.client.show(case.case))
            except (InputError, RefusedError) as error:
                self._say(str(error), "yellow")

    def _read(self) -> str:
        if sys.stdin.isatty() and not self._console.stderr:
            return input("> ").strip()
        self._console.print("> ", end="")
        if not (line := sys.stdin.readline()):
            raise EOFError
        if not sys.stdin.isatty():
            self._say(line.rstrip())
        return line.strip()

    def _interpret(self, case: Case, line: str) -> Step | None:
        assert case.question is not None
        client, question = self.client, case.question.id
        word, _, rest = line.partition(" ")
        match word.lower():
            case "/quit" | "/exit":
                raise EOFError
            case "/skip":
                return client.skip(case.case, question=question)
            case "/person":
                return client.request_person(case.case)
            case "/add" if where := rest.strip().strip("'\""):
                is_home = where.startswith("~/")
                return client.add(
                    case.case, located(Path(where).expanduser() if is_home else where)
                )
            case "/correct" if rest:
                answers = [
                    e.id for e in case.evidence if e.kind == "answer" and not e.superseded_by
                ]
                if not answers:
                    raise InputError("You have given no answer to correct yet.")
                return client.answer(case.case, rest, corrects=answers[-1])
            case _ if not line or (line.startswith("/") and line[1:].isalpha()):
                self._say(_HELP, "dim")
                return None
            case _:
                return client.answer(case.case, line, question=question)

    def _work(self, step: Step, doing: str) -> Case:
        with self._console.status(Text(f"{doing}…", "dim")):
            return self._runner.run(step)

    def _say(self, text: str, style: str = "") -> None:
        # Commands and links are left on one line, so that they can be copied.
        self._console.print(plain(text, style), soft_wrap="onrecord " in text or "://" in text)


def _progress(case: Case) -> Text:
    done, total = case.progress
    line = Text(f"Question {case.questions_asked} of at most {case.question_budget}", "dim")
    if total and case.question and case.question.criterion:
        filled = round(20 * done / total)
        line.append("  ").append("━" * filled, "green").append("─" * (20 - filled))
        line.append(f"  {done} of {total} topics covered")
    return line


def _why_paused(case: Case) -> str:
    if case.taken_over_by:
        return "A person has taken over this case."
    if case.status == "awaiting_approval":
        return "The next step is waiting for a person's approval."
    return f"The case is saved, and waits until {case.deadline:%Y-%m-%d %H:%M} UTC."
