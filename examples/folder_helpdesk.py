"""A helpdesk that is a folder: the smallest adapter, and a way to try a ticket with no account.

Each ticket is a folder of numbered text files. Write `01-customer.txt`, and the reply appears
beside it. `03-agent.txt` would be an agent's public reply, and `03-private.txt` their note. See
docs/channels.md.
"""

import json
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from onrecord.helpdesk import Changes, Comment, HelpdeskError, Ticket

# The word in a file's name says who wrote it, and whether the customer sees it.
WRITERS = {
    "customer": ("customer", True),
    "agent": ("agent", True),
    "private": ("agent", False),
    "reply": ("automation", True),
    "note": ("automation", False),
}


class FolderDesk:
    def __init__(self, url):
        self.folder = Path(url).expanduser()

    async def changes(self, since, cursor):
        after, now = float(cursor or since.timestamp()), datetime.now(UTC).timestamp()
        files = (each for each in self.folder.glob("*/*.txt") if each.stat().st_mtime >= after - 1)
        return Changes({each.parent.name: True for each in files}, str(now))

    async def read(self, id):
        if not (self.folder / id).is_dir():
            return None
        files = sorted((self.folder / id).glob("[0-9]*-*.txt"))
        return Ticket(id=id, comments=[comment(each) for each in files if each.stat().st_size])

    async def download(self, attachment):
        raise HelpdeskError("a folder has no attachments", retryable=False)

    async def reply(self, ticket, reply):
        self.write(ticket, "reply", reply)

    async def note(self, ticket, note):
        self.write(ticket, "note", note)

    async def update(self, ticket, update):
        (self.folder / ticket.id / "ticket.json").write_text(json.dumps(asdict(update)))

    def verify(self, headers, body):
        raise HelpdeskError("a folder sends no webhooks")

    async def check(self):
        if not self.folder.is_dir():
            raise HelpdeskError("its folder does not exist; make it, or correct url")
        return "its folder can be read"

    def write(self, ticket, word, post):
        """The mark goes in the file's name, which is how a repeat is recognised."""
        name = f"{len(ticket.comments) + 1:02}-{word}-{post.mark.replace('/', '+')}.txt"
        (self.folder / ticket.id / name).write_text(post.text + "\n", encoding="utf-8")


def comment(path):
    _, word, *mark = path.stem.split("-", 2)
    role, public = WRITERS.get(word, ("other", True))
    return Comment(
        id=path.stem,
        role=role,
        author=role.title(),
        public=public,
        text=path.read_text(encoding="utf-8"),
        at=datetime.fromtimestamp(path.stat().st_mtime, UTC),
        mark=mark[0].replace("+", "/") if mark and role == "automation" else None,
    )
