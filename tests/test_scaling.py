"""Two servers and two workers, which share only PostgreSQL, Temporal and the store."""

from contextlib import AsyncExitStack

import httpx2
import pytest
from pydantic import SecretStr

from onrecord.client import Client
from onrecord.workers.stack.ports import choose_ports
from tests.support.cases import eventually, own_queue
from tests.support.postgres import database_url, postgres  # noqa: F401
from tests.support.processes import Collector, Onrecord

RUBRIC = {
    "name": "refund",
    "criteria": [
        {"id": id, "text": f"The {id} is given.", "question": f"Which {id}?", "check": check}
        for id, check in [
            ("order", {"pattern": r"A-\d+"}),
            ("item", {"pattern": r"SKU\d+"}),
            ("amount", {"pattern": r"\d+ euros"}),
        ]
    ],
}
TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"


@pytest.mark.long
async def test_two_servers_and_two_workers_serve_the_same_cases(
    deployment,
    database_url,  # noqa: F811
    tmp_path,
):
    ports = choose_ports(["a", "b"])
    settings = own_queue(
        deployment,
        home=tmp_path / "client",
        master_key=SecretStr(deployment.master_key_file.read_text()),
        master_key_file=None,
        database_url=SecretStr(database_url),
        web_url=f"http://127.0.0.1:{ports['a']}",
    )
    async with AsyncExitStack() as stack:
        collector = stack.enter_context(Collector())

        def run(name, *arguments):
            process = Onrecord(tmp_path / name, settings, *arguments, **collector.environment)
            return stack.enter_context(process)

        def http(server, **options):
            url = f"http://127.0.0.1:{ports[server]}"
            opened = httpx2.AsyncClient(base_url=url, timeout=150, trust_env=False, **options)
            stack.push_async_callback(opened.aclose)
            return opened

        # They start together, so they also race to create the tables.
        servers = {name: run(name, "serve", "--port", port) for name, port in ports.items()}
        workers = [run(f"worker-{number}", "worker") for number in (1, 2)]
        processes = [*servers.values(), *workers]
        for process in processes:
            await process.logs("serving")
        client = await stack.enter_async_context(await Client.connect(settings))
        token, _ = await client.create_token("helpdesk", ["operator"], None)
        a, b = (http(name, headers={"Authorization": f"Bearer {token}"}) for name in "ab")

        start = {"rubric": RUBRIC, "key": "Zebediah's ticket"}
        traced = {"traceparent": f"00-{TRACE}-00f067aa0ba902b7-01", "tracestate": "to=Zebediah"}
        case = (await a.post("/v1/cases?wait=120", json=start, headers=traced)).json()
        path = f"/v1/cases/{case['case']}"
        assert case["question"]["criterion"] == "order"
        assert (await b.post("/v1/cases", json=start)).json()["case"] == case["case"]
        assert [each["case"] for each in (await b.get("/v1/cases")).json()["items"]] == [
            case["case"]
        ]

        # A sign-in link works once among all servers, and its session on each of them.
        sign_in = httpx2.URL(await client.sign_in_link("Ann Example", ["operator"])).path
        cookies = (await http("a").post(sign_in)).cookies
        assert not (await http("b").post(sign_in)).cookies
        assert (await http("b", cookies=cookies).get("/v1/me")).json()["name"] == "Ann Example"

        link = httpx2.URL((await a.post(f"{path}/links")).json()["url"]).path
        assert "Which order?" in (await http("b").get(f"{link}/question")).text
        form = {"question": case["question"]["id"], "text": "Zebediah ordered A-17."}
        assert (await http("b").post(f"{link}/answer", data=form)).status_code == 303
        assert (await a.get(f"{path}?wait=120")).json()["question"]["criterion"] == "item"

        # The worker that has the case in memory is killed, and its server is stopped.
        history = await (await client.services.connection.handle(case["case"])).fetch_history()
        *_, holder = filter(
            None, (e.workflow_task_completed_event_attributes.identity for e in history.events)
        )
        workers.sort(key=lambda worker: holder.startswith(f"{worker.process.pid}@"))
        survivor, killed = workers
        assert holder.startswith(f"{killed.process.pid}@")
        killed.kill()
        servers["a"].terminate()
        assert await servers["a"].exit_status() == 0

        for text in ("It was SKU9.", "It cost 40 euros."):
            case = (await b.post(f"{path}/answers?wait=120", json={"text": text})).json()
        assert (case["outcome"], case["questions_asked"]) == ("complete", 3)
        assert (await b.post(f"{path}/verify")).json()["ok"]

        async def listed_as_complete():
            return (await b.get("/v1/cases")).json()["items"][0]["outcome"] == "complete"

        await eventually(listed_as_complete)
        for process in (survivor, servers["b"]):
            process.terminate()
            assert await process.exit_status() == 0

    for process in processes:
        assert [each for each in process.launch.folder.rglob("*") if each.is_file()] == [
            process.log
        ]

    # One trace runs from the caller's request to the activities, whichever process did the work.
    in_trace = {span.name for span in collector.spans() if span.trace_id.hex() == TRACE}
    assert {
        "POST /v1/cases",
        "StartWorkflow:onrecord.Case.v2",
        "RunActivity:onrecord.seal.v2",
    } <= in_trace
    assert any(name.startswith("HandleUpdate:") for name in in_trace)
    assert "POST /r/{token}/answer" in {span.name for span in collector.spans()}
    (request,) = (each for each in servers["a"].entries() if each.get("trace_id") == TRACE)
    assert (request["method"], request["route"], request["status"]) == ("POST", "/v1/cases", 202)

    told = b"".join([*collector.bodies, *(process.log.read_bytes() for process in processes)])
    for secret in ("Zebediah", token, link.split("/")[-1], sign_in.split("/")[-1]):
        assert secret.encode() not in told
