"""Uses the first release as a program of its day would, and leaves its embedded stack running.

It prints what the program was told, as JSON.
"""

import asyncio
import json
import subprocess
import sys

from onrecord import Client, Text, Upload
from onrecord.rubrics.loading import dump_rubric
from tests.support.cases import rubric

REFUND = rubric({"id": "order", "actions": {"sufficient": [{"tool": "refund"}]}}, name="refund")
SCREENING = rubric("code", "design", decision={"pass": 0.7, "reject": 0.4})


async def main():
    async with await Client.connect() as client:
        version = await client.propose(dump_rubric(rubric(name="returns")), by="Robin")
        await client.promote("returns", version.number, by="Robin")
        document = Upload(("order: A-17\n" + "A fictional line.\n" * 2000).encode(), "order.txt")
        cases = {
            "waiting": await client.start("returns", evidence=document, key="T-1"),
            "awaiting_approval": await client.start(REFUND, evidence=Text("order: A-18")),
            "closed": await client.screen(SCREENING, Text("code: runs\ndesign: plain")),
            "erased": await client.start("returns", key="T-2"),
            "assessing": await client.start("returns", evidence=Text("order: A-19")),
        }
        ids = {name: case.case for name, case in cases.items()}
        await client.answer(ids["waiting"], "item: a lamp", message_id="first")
        await client.hold(ids["closed"], by="Robin")
        await client.erase(ids["erased"], by="Robin")
        rotate = [sys.executable, "-m", "onrecord", "keys", "rotate-signing"]
        subprocess.run(rotate, check=True, capture_output=True)
        await client.answer(ids["assessing"], "item: a desk\nreason: no hurry", wait=False)
        shown = [
            await client.show(ids[name]) for name in ("waiting", "awaiting_approval", "closed")
        ]
        ids["timed"] = (await client.start(rubric(budget={"time": "10s"}))).case
        return {
            "ids": ids,
            "views": {case.status: case.model_dump(mode="json") for case in shown},
            "link": await client.invite(ids["waiting"]),
            "token": (await client.create_token("helpdesk", ["operator"]))[0],
            "public_key": (await client.public_keys())[0],
        }


if __name__ == "__main__":
    print(json.dumps(asyncio.run(main())))
