"""Rubrics and histories to judge with. The scripted assessor reads each level from the work."""

import asyncio
import json
import secrets
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from onrecord.client.inputs import Text
from onrecord.policy.verdicts import Citation, Claim, Reply
from tests.support.cases import eventually, rubric

LEVELS = {1: "It is absent.", 2: "It is hinted at.", 3: "It is there.", 4: "It is there in full."}


def graded(*ids, **fields):
    """With a name of its own, since the session's catalog holds every test's history."""
    criteria = ({"id": id, "levels": LEVELS, "bar": 3} for id in ids or ("sources", "clarity"))
    return rubric(*criteria, name=f"judged-{secrets.token_hex(4)}", **fields)


def work(**levels):
    return Text("\n".join(f"{id}@{level}: as it was written" for id, level in levels.items()))


def at_level(level, quote="as it was written"):
    def reply(request):
        cited = (Citation(evidence="e1", text=quote),)
        id = request.criteria[0].id
        return Reply(claims=(Claim(criterion=id, state="weak", score=level, citations=cited),))

    return reply


async def indexed(client, name, count):
    async def caught_up():
        versions = (await client.score_history(name)).versions
        return sum(len(each.runs) for each in versions) >= count

    await eventually(caught_up)


async def plant(client, rubric, runs, **options):
    """Judges each dict of levels, and returns the cases' ids once the history has them."""
    before = sum(len(each.runs) for each in (await client.score_history(rubric.name)).versions)
    judged = await asyncio.gather(*(client.judge(rubric, work(**r), **options) for r in runs))
    await indexed(client, rubric.name, before + len(runs))
    return [each.case for each in judged]


@contextmanager
def http_agent(reply=""):
    """An agent on loopback that sends its `reply` and `status`, and keeps what it was `asked`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.asked.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(server.reply.encode())

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.status, server.reply = [], 200, reply
        server.url = f"http://127.0.0.1:{server.server_port}/chat"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
