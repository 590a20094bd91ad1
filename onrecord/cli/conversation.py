"""An interview in the terminal. Leaving it at any point loses nothing."""

import asyncio
import re
import sys
import threading
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from rich.console import Console
from rich.text import Text

from onrecord.cases.own_words import own_words
from onrecord.cases.respondent_view import Interview, Prompt, Remark
from onrecord.cli.running import warn
from onrecord.cli.scorecard import plain
from onrecord.client import Client
from onrecord.client.inputs import located
from onrecord.errors import ClosedError, InputError, OnrecordError, RefusedError
from onrecord.languages import SOURCE
from onrecord.policy.views import Case
from onrecord.settings import Settings
from onrecord.workers.links import login_name

Step = Coroutine[Any, Any, Case]

_LOOK_AGAIN_SECONDS = 2
_WATCH_SECONDS = 5.0


class Conversation:
    """Blocks on the keyboard between calls, so that Ctrl-C at the prompt behaves as usual."""

    def __init__(self, *, to_stderr: bool) -> None:
        self._console = Console(stderr=to_stderr, highlight=False)
        self._runner = asyncio.Runner()
        settings = Settings.load()
        self._embedded = settings.embedded
        self.client = self._runner.run(Client.connect(settings, on_warning=warn))
        self._words = own_words(SOURCE)
        self._letters: list[Remark] = []
        self._on_show: object = None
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
        with suppress(EOFError, KeyboardInterrupt):
            self._introduce(case, self._look(case.case))
            self._work(self.client.wait(case.case))
            while self._turn(case.case):
                pass
        case = self._runner.run(self.client.show(case.case))
        self._console.print()
        if case.status != "closed":
            deadline = self._words.minute(case.deadline, self._look(case.case).calendar)
            command = resumed_by(case.case)
            self._say(self._("This is saved, and waits until %(time)s.") % {"time": deadline})
            self._say(self._("To go on: %(command)s") % {"command": command}, "bold")
        else:
            self._show_profile(case.case)
        return case

    def _show_profile(self, case: str) -> None:
        if profile := self._runner.run(self.client.profile(case)):
            self._say(profile.outline().text())
            if self.client.settings.web_url:
                link = self._runner.run(self.client.invite(case)) + "/profile"
                self._say(self._("To correct or download it: %(link)s") % {"link": link})

    def shows_criteria(self, case: Case) -> bool:
        """Whoever is at this terminal is the respondent, and a scorecard quotes any evidence."""
        rubric = self._runner.run(self.client.services.cases.state(case.case)).rubric
        return rubric.show_criteria and not any(each.internal for each in case.evidence)

    def _introduce(self, case: Case, seen: Interview) -> None:
        self._say(f"{seen.title.text if seen.title else case.rubric}: {case.case}", "bold")
        if case.status == "closed":
            return
        if not seen.local:
            sent = self._("Your answers are sent to %(model)s to be assessed.")
            self._say(sent % {"model": case.model}, "dim")
        else:
            small = self._(
                "A small model on this machine assesses your answers. It is weaker than a hosted "
                "one, and asks when unsure."
            )
            self._say(small, "dim")
        self._say(self._("Everything is kept in a record. Type /help for your options."), "dim")
        if self.client.settings.web_url:
            theirs = self._runner.run(self.client.invite(case.case))
            self._say("\n" + self._("To answer in a browser instead: %(link)s") % {"link": theirs})
            if self._embedded:  # Whoever runs the embedded stack owns it.
                ours = self._runner.run(self.client.sign_in_link(login_name(), ["admin"]))
                self._say(f"To watch as an operator: {ours}?next=/cases/{case.case}")
        if seen.invitation and not (seen.turn or seen.documents):
            self._say(f"\n{seen.invitation.text} (" + self._("/add FILE") + ")")

    def _turn(self, case: str) -> bool:
        """False when there is nothing more for the respondent to do here."""
        seen = self._look(case)
        self._show(seen)
        if seen.stage == "working":
            self._work(self.client.wait(case))
        if seen.stage in ("working", "delayed"):
            time.sleep(_LOOK_AGAIN_SECONDS if seen.stage == "delayed" else 0.2)
        elif seen.stage in ("question", "with_a_person"):
            self._listen(case, seen)
        return seen.stage not in ("closed", "in_review")

    def _look(self, case: str) -> Interview:
        seen = self._runner.run(self.client.services.correspondence.as_respondent(case))
        self._words = own_words(seen.language)
        return seen

    def _show(self, seen: Interview) -> None:
        """Prints what is new since the last look."""
        self._show_letters(seen)
        on_show = (seen.stage, seen.turn, seen.say, seen.question)
        if seen.stage == "working" or on_show == self._on_show:
            return
        self._on_show = on_show
        self._console.print()
        if seen.say:
            self._say(seen.say)
        if seen.question:
            self._ask(seen, seen.question)
        elif note := self._in_place_of_a_question(seen):
            self._say(note, "dim" if seen.say else "")

    def _show_letters(self, seen: Interview) -> bool:
        """True if any was new."""
        new = [each for each in seen.letters if each not in self._letters]
        self._letters += new
        for letter in new:
            self._say("\n" + (letter.by or self._("A message for you")) + ":", "bold")
            self._say(letter.text)
        return bool(new)

    @contextmanager
    def _watching(self, case: str) -> Iterator[None]:
        """Shows what staff write while the prompt waits. Nothing else may use the runner in it."""
        entered = threading.Event()

        def watch() -> None:
            while not entered.wait(_WATCH_SECONDS):
                # The next turn reports a failure that lasts. Here it would break into their typing.
                with suppress(OnrecordError):
                    if self._show_letters(self._look(case)) and not entered.is_set():
                        editor = sys.modules.get("readline")
                        typed = editor.get_line_buffer() if editor else ""
                        self._console.out(f"> {typed}", end="")

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            entered.set()
            watcher.join()

    def _ask(self, seen: Interview, question: Prompt) -> None:
        place = {"number": question.number, "most": question.most}
        line = Text(self._("Question %(number)s of at most %(most)s") % place, "dim")
        done, total = seen.progress
        if total:
            filled, covered = round(20 * done / total), {"done": done, "total": total}
            line.append("  ").append("━" * filled, "green").append("─" * (20 - filled))
            line.append("  " + self._("%(done)s of %(total)s covered") % covered)
        self._console.print(line)
        self._say(question.text, "bold cyan")
        if question.why:
            self._say(self._("Why we ask:") + f" {question.why}", "dim")
        for number, option in enumerate(question.options, start=1):
            self._say(f"  {number}. {option}")
        if question.several:
            self._say(self._("To choose several, put commas between their numbers."), "dim")

    def _in_place_of_a_question(self, seen: Interview) -> str | None:
        match seen.stage:
            case "delayed":
                return self._("This goes on by itself. To leave and come back later, press Ctrl-C.")
            case "with_a_person":
                return self._(
                    "A person has taken over. Write to them here, or press Enter to look for a "
                    "reply."
                )
            case "in_review":
                return self._("A person needs to look at the next step first.")
            case _:
                return None if seen.say else self._("Thank you. This interview has ended.")

    def _listen(self, case: str, seen: Interview) -> None:
        with self._watching(case):
            line = self._read()
        try:
            if step := self._interpret(case, seen, line):
                self._work(step)
                self._on_show = None
        except ClosedError:
            self._pass_on(case, line.removeprefix("/skip").removeprefix("/correct"))
        except (InputError, RefusedError) as error:
            self._say(str(error), "yellow")

    def _pass_on(self, case: str, words: str) -> None:
        try:
            self._runner.run(self.client.services.correspondence.write_late(case, words))
        except (InputError, RefusedError):
            self._say(self._("It had ended, so that was not added."), "yellow")
        else:
            passed = self._(
                "The questions are over, so your message has been left for the team to read."
            )
            self._say(passed, "yellow")

    def _read(self) -> str:
        if sys.stdin.isatty() and not self._console.stderr:
            return input("> ").strip()
        self._console.print("> ", end="")
        if not (line := sys.stdin.readline()):
            raise EOFError
        if not sys.stdin.isatty():
            self._say(line.rstrip())
        return line.strip()

    def _interpret(self, case: str, seen: Interview, line: str) -> Step | None:
        client, question = self.client, seen.question.id if seen.question else None
        word, _, rest = line.partition(" ")
        match word.lower():
            case "" if not question:
                return None
            case "/quit" | "/exit":
                raise EOFError
            case "/skip":
                return client.skip(case, text=rest, question=question)
            case "/back":
                return client.unskip(case)
            case "/person":
                return client.request_person(case)
            case "/add" if where := rest.strip().strip("'\""):
                is_home = where.startswith("~/")
                return client.add(case, located(Path(where).expanduser() if is_home else where))
            case "/correct" if rest:
                return self._correct(case, rest)
            case _ if not line or (line.startswith("/") and line[1:].isalpha()):
                self._say(self._help(), "dim")
                return None
            case _:
                text = _chosen(seen.question, line) if seen.question else line
                return client.answer(case, text, question=question)

    async def _correct(self, case: str, text: str) -> Case:
        """Their last message may have been a question, so one that was quoted comes first."""
        shown = await self.client.show(case)
        given = [e.id for e in shown.evidence if e.kind == "answer" and not e.superseded_by]
        if not given:
            raise InputError(self._("You have given no answer to correct yet."))
        quoted = {quote.evidence for each in shown.criteria.values() for quote in each.quotes}
        used = [id for id in given if id in quoted]
        return await self.client.answer(case, text, corrects=(used or given)[-1])

    def _help(self) -> str:
        commands = {
            "/skip": self._("to pass over this question; any words after it are kept"),
            "/back": self._("to go back to the question that you skipped"),
            self._("/correct TEXT"): self._("to replace your last answer"),
            self._("/add FILE"): self._("to add a document or a URL"),
            "/person": self._("to ask for a person"),
            "/quit": self._("to leave, and come back later"),
        }
        heading = self._("Type your answer and press Enter. You can also type:")
        return "\n".join([heading, *(f"  {name:15} {does}" for name, does in commands.items())])

    def _work(self, step: Step) -> Case:
        with self._console.status(Text(self._("One moment…"), "dim")):
            return self._runner.run(step)

    def _(self, text: str) -> str:
        return self._words.catalogue.gettext(text)

    def _say(self, text: str, style: str = "") -> None:
        # Commands and links are left on one line, so that they can be copied.
        self._console.print(plain(text, style), soft_wrap="onrecord " in text or "://" in text)


def _chosen(question: Prompt, line: str) -> str:
    """The options that a line names by their numbers, or else the line as it was typed."""
    numbered = {str(number): each for number, each in enumerate(question.options, start=1)}
    numbers = re.split(r"[,; ]+", line.rstrip(".")) if question.several else [line.rstrip(".")]
    # Where the options are numbers themselves, what is typed is the option.
    if all(each in question.options for each in numbers) or not set(numbers) <= set(numbered):
        return line
    return "\n".join(numbered[each] for each in numbers)
