"""A worker as a process of its own."""

import asyncio
import logging
import signal

from onrecord.record.records import Records
from onrecord.settings import Settings
from onrecord.workers.connecting import connect
from onrecord.workers.hosting import Host

logger = logging.getLogger(__name__)


async def run_worker(settings: Settings) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("onrecord").setLevel(logging.INFO)
    stopping = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    records = await asyncio.to_thread(Records.open, settings)
    host = Host(settings, records)
    async with host.running(), host.worker(await connect(settings, records)):
        logger.info("serving task queue %s", settings.task_queue)
        await stopping.wait()
