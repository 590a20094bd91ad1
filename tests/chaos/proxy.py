"""A loopback relay before the store, which can act between a put and its acknowledgement."""

import re
import select
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

_PUT = re.compile(rb"PUT /[^/ ]+/(\S+) HTTP/1\.1\r\n")


class StoreProxy(ThreadingTCPServer):
    """`on_put(key)` runs once the store has the object. The writer hears so only if it is true."""

    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, store_port, on_put):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.store_port, self.on_put = store_port, on_put
        self.url = f"http://127.0.0.1:{self.server_address[1]}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.2,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Relay(BaseRequestHandler):
    def handle(self):
        address = ("127.0.0.1", self.server.store_port)
        with suppress(OSError), socket.create_connection(address) as store:
            for each in (store, self.request):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._relay(self.request, store)

    def _relay(self, writer, store):
        ends = {end.fileno(): end for end in (writer, store)}
        poll, key = select.poll(), None
        for number in ends:
            poll.register(number, select.POLLIN)
        while True:
            source = ends[poll.poll()[0][0]]
            if not (data := source.recv(1 << 16)):
                return
            if source is writer:
                # boto3 does not pipeline, so a request always begins a chunk.
                key = put[1].decode() if (put := _PUT.match(data)) else key
                store.sendall(data)
                continue
            if key and not data.startswith(b"HTTP/1.1 100"):
                if data.startswith(b"HTTP/1.1 200") and not self.server.on_put(key):
                    return
                key = None
            writer.sendall(data)
