"""Every process of one run. It signals none but those that it started."""

import asyncio
import json
import sys
from collections import Counter
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import onrecord
from onrecord.workers.stack.launch import Launch
from onrecord.workers.stack.ports import choose_ports
from tests.chaos import cast
from tests.chaos.outside import MODEL_TIMEOUT, Desk, FailingPostOffice, Provider, RefundTool
from tests.chaos.proxy import StoreProxy
from tests.support import servers
from tests.support.post_office import Dovecot

APPROVER = "Ann Example"
_STARTS = 8


class Process(servers.Server):
    """An `onrecord` command. It is ready when its log says that it is serving."""

    def __init__(self, folder, arguments, environment):
        command = [sys.executable, "-m", "onrecord", *arguments]
        super().__init__(Launch(command, folder, environment), self._is_serving)

    def _is_serving(self):
        return ": serving " in self.output()


class Deployment(ExitStack):
    """`on_put(process, key)` is asked whether that process may hear that its put has landed."""

    def __init__(self, folder, seed, workers, webs):
        super().__init__()
        self.on_put = lambda process, key: True
        self.mishaps = Counter()
        self._folder, self._seed, self._counts = folder, seed, (workers, webs)

    def start(self):
        self.temporal = self.enter_context(servers.temporal_server(self._folder / "temporal"))
        self.store = self.enter_context(servers.seaweedfs_server(self._folder / "store"))
        self.provider = self.enter_context(Provider(self._seed))
        self.tool = self.enter_context(RefundTool(self._seed))
        self.desk = self.enter_context(Desk())
        self.mailbox = self.enter_context(Dovecot())
        self.office = self.enter_context(FailingPostOffice(self.mailbox, self._seed))
        self.settings = servers.deployment_of(self.store, self.temporal)
        self._environment = self._variables()
        self._processes = {}

        workers, webs = self._counts
        ports = choose_ports([f"web-{n}" for n in range(webs)])
        self.urls = [f"http://127.0.0.1:{port}" for port in ports.values()]
        self.workers = [self._process(f"worker-{n}", "worker") for n in range(workers)]
        self.webs = [self._process(name, "serve", f"--port={p}") for name, p in ports.items()]

    async def revive(self):
        """Starts whatever is not running, as a supervisor would."""
        for _ in range(_STARTS):
            # Ours refuse to start without the store and Temporal, so those come first.
            down = self._down(self.temporal, self.store, self.mailbox)
            down = down or self._down(*self.workers, *self.webs)
            if not down:
                return
            await asyncio.gather(*(asyncio.to_thread(self._start, each) for each in down))
        raise RuntimeError(f"the deployment does not come back; see the logs in {self._folder}")

    def command(self, arguments, puts):
        """Runs a command, and kills it once the store has that many of its puts, before it hears.

        Returns its exit status, and the keys that it wrote.
        """
        written, folder = [], self._folder / "commands"

        def put_landed(key):
            written.append(key)
            if len(written) == puts:
                running.process.kill()
            return len(written) < puts

        with StoreProxy(urlsplit(self.settings.s3_endpoint).port, put_landed) as proxy:
            environment = self._environment | {"ONRECORD_S3_ENDPOINT": proxy.url}
            launch = Launch([sys.executable, "-m", "onrecord", *arguments], folder, environment)
            with servers.Server(launch) as running:
                return running.process.wait(), written

    def _down(self, *servers):
        for each in servers:
            if each.process and each.process.poll() is not None:
                self.mishaps[f"{each.launch.folder.name} ended by itself"] += 1
                each.kill()
        return [each for each in servers if not each.process]

    def _start(self, server):
        try:
            server.start()
        except RuntimeError:
            self.mishaps[f"{server.launch.folder.name} failed to start"] += 1

    def _process(self, name, *arguments):
        port = urlsplit(self.settings.s3_endpoint).port
        proxy = self.enter_context(StoreProxy(port, partial(self._put_landed, name)))
        environment = self._environment | {"ONRECORD_S3_ENDPOINT": proxy.url}
        process = self._processes[name] = Process(self._folder / name, arguments, environment)
        self.callback(process.kill)
        return process

    def _put_landed(self, name, key):
        return self.on_put(self._processes[name], key)

    def _variables(self):
        refund = {"kind": "http", "method": "POST", "url": self.tool.url, "irreversible": True}
        desk = self.desk.table("DESK_SECRET", events=["approval", "handoff", "result"])
        rubric, starts = cast.mail_rubric(), self._folder / "by-mail.json"
        starts.write_text(rubric.model_dump_json(exclude_defaults=True))
        mail = self.office.table("MAIL_PASSWORD", starts=str(starts), rubrics=[rubric.name])
        fields = self.settings.model_dump(exclude_defaults=True) | {
            "model": cast.MODELS[0],
            "model_timeout": MODEL_TIMEOUT,
            "web_requests_per_minute": 1_000_000,
            "tools": json.dumps({"refund": refund | {"approvers": [APPROVER]}}),
            "channels": json.dumps({"desk": desk, "mail": mail}),
        }
        ours = {
            f"ONRECORD_{name.upper()}": getattr(value, "get_secret_value", value.__str__)()
            for name, value in fields.items()
            if value is not None
        }
        return {
            **ours,
            **self.provider.environment,
            "DESK_SECRET": self.desk.secret,
            "MAIL_PASSWORD": self.mailbox.password,
            "PYTHONPATH": str(Path(onrecord.__file__).parent.parent),
        }
