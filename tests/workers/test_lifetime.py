import signal
import subprocess
import sys

from onrecord.settings import Settings
from onrecord.workers.stack.ports import choose_ports
from tests.support.processes import Onrecord

SLOW_TO_STOP = """
import asyncio
from onrecord.workers.lifetime import stop_signal

async def main():
    stopping = stop_signal()
    print("running", flush=True)
    await stopping.wait()
    print("stopping", flush=True)
    await asyncio.sleep(100)

asyncio.run(main())
"""


def test_a_second_signal_ends_a_process_that_is_slow_to_stop():
    command = [sys.executable, "-c", SLOW_TO_STOP]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        for stage in ("running\n", "stopping\n"):
            assert process.stdout.readline() == stage
            process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT


async def test_a_server_waits_for_its_store_until_it_is_stopped(tmp_path):
    settings = Settings(
        bucket="records",
        key_bucket="keys",
        lock_mode="GOVERNANCE",
        master_key="0" * 32,
        s3_endpoint=f"http://127.0.0.1:{choose_ports(['closed'])['closed']}",
        s3_access_key="fictional",
        s3_secret_key="fictional",
    )
    with Onrecord(tmp_path, settings, "serve", "--port", 0) as server:
        await server.logs("waiting to start: Bucket")
        server.terminate()
        assert await server.exit_status() == 0
