"""`onrecord` as processes of their own, and loopback servers to put around them."""

import asyncio
import json
import signal
import sys
import threading
from contextlib import asynccontextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from onrecord.workers.stack.environment import environment
from onrecord.workers.stack.launch import Launch
from tests.support.cases import eventually
from tests.support.servers import Server


def variables(settings):
    return environment(settings, {}, {})


class Onrecord(Server):
    """A command with a home, a cache and a temporary folder that nothing else can see."""

    def __init__(self, folder, settings, *arguments, **more):
        (folder / "tmp").mkdir(parents=True)
        own = settings.model_copy(update={"home": folder / "home", "log_format": "json"})
        private = {"TMPDIR": str(folder / "tmp"), "XDG_CACHE_HOME": str(folder / "cache")}
        command = [sys.executable, "-m", "onrecord", *map(str, arguments)]
        super().__init__(Launch(command, folder, {**variables(own), **private, **more}))

    def entries(self):
        return [json.loads(line) for line in self.log.read_text().split("\n")[:-1]]

    async def logs(self, words):
        async def found():
            text = self.log.read_text()
            assert words in text or self.process.poll() is None, text
            return words in text

        await eventually(found, 180)

    def terminate(self):
        self.process.send_signal(signal.SIGTERM)

    async def exit_status(self):
        return await asyncio.to_thread(self.process.wait, 120)


async def get(port, path):
    async with httpx2.AsyncClient(trust_env=False, timeout=60) as http:
        return await http.get(f"http://127.0.0.1:{port}{path}")


@asynccontextmanager
async def front(port, to, ssl=None):
    """Passes connections on to the loopback port `to`. Yields what each client has sent."""
    sent, writers = [], []

    async def copy(reader, writer, kept):
        with suppress(OSError):
            while data := await reader.read(65536):
                kept += data
                writer.write(data)
                await writer.drain()
        writer.close()

    async def serve(reader, writer):
        behind, onward = await asyncio.open_connection("127.0.0.1", to)
        writers.extend((writer, onward))
        sent.append(bytearray())
        await asyncio.gather(copy(reader, onward, sent[-1]), copy(behind, writer, bytearray()))

    server = await asyncio.start_server(serve, "127.0.0.1", port, ssl=ssl)
    try:
        yield sent
    finally:
        server.close()
        for writer in writers:
            writer.transport.abort()


class Collector(ThreadingHTTPServer):
    """Receives traces by OTLP over HTTP."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Collecting)
        self.bodies = []
        self.environment = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{self.server_port}"}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def spans(self):
        return [
            span
            for body in self.bodies
            for resource in ExportTraceServiceRequest.FromString(body).resource_spans
            for scope in resource.scope_spans
            for span in scope.spans
        ]


class _Collecting(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass
