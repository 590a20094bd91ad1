"""Requests generated from the OpenAPI document get no 5xx, and answers that the document allows."""

import asyncio

import hypothesis
import pytest
import schemathesis
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error

# `schemas` is loaded now: inside a test, a garbage collection can break Python 3.11's parser.
from schemathesis.specs.openapi import checks, schemas  # noqa: F401

from onrecord.client.inputs import Text
from onrecord.errors import UnreadableError
from onrecord.intake import fetching
from tests.support.cases import rubric
from tests.support.web import on_loopback

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
DECIDING = rubric(decision={"pass": 0.7, "reject": 0.4})
# These close the case, which the other operations need open.
LAST = ("/request-person", "/cancel")

schemathesis.serializer.alias("message/rfc822", "application/octet-stream")


@pytest.fixture
def no_fetching(monkeypatch):
    """Generated URLs must never be looked up, let alone requested."""

    async def refuse(*arguments, **options):
        raise UnreadableError("nothing is fetched in this test")

    monkeypatch.setattr(fetching, "fetch", refuse)
    monkeypatch.setattr(fetching, "_resolve", refuse)


def fuzz(operation, cases, headers, examples, statuses):
    modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

    @hypothesis.settings(
        max_examples=examples,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(st.one_of(modes), st.sampled_from([*cases, None]))
    def send(request, case):
        # Random ids and names would all end at a 404, so most are swapped for real ones.
        if case and "case" in (request.path_parameters or {}):
            request.path_parameters["case"] = case
        if case and isinstance(request.body, dict) and "rubric" in request.body:
            inline = DECIDING.model_dump(mode="json", exclude_defaults=True)
            as_json = request.media_type == "application/json"
            request.body["rubric"] = inline if as_json else "career-profile"
        if request.query and str(request.query.get("wait"))[0].isdigit():
            request.query["wait"] = 0.01
        response = request.call_and_validate(headers=headers, checks=CHECKS, timeout=120)
        statuses.add(response.status_code)

    send()


@pytest.mark.long
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("examples", [5, pytest.param(100, marks=pytest.mark.longest)])
async def test_generated_requests_get_no_5xx(client, no_fetching, examples):
    async with on_loopback(client, web_requests_per_minute=10**6) as web:
        cases = [
            (await client.start(rubric(budget={"questions": 500, "per_criterion": 500}))).case,
            (await client.screen(DECIDING, Text("order negative: none"))).case,
        ]
        headers, statuses = {"Authorization": f"Bearer {await web.token('admin')}"}, set()
        schema = schemathesis.openapi.from_dict((await web.anonymous().get("/openapi.json")).json())
        schema.config.update(base_url=web.url)
        schema.validate()
        operations = [each.ok() for each in schema.get_all_operations()]
        for operation in sorted(operations, key=lambda each: each.path.endswith(LAST)):
            # An erasure takes seconds by design, and has a test of its own.
            real = [] if operation.path.endswith("/erase") else cases
            await asyncio.to_thread(fuzz, operation, real, headers, examples, statuses)
    assert {200, 202, 404, 422} <= statuses


async def test_the_document_says_who_may_call_and_how_it_can_fail(web):
    document = (await web.anonymous().get("/openapi.json")).json()
    assert all(path.startswith("/v1/") for path in document["paths"])
    operations = [each for path in document["paths"].values() for each in path.values()]
    assert len({each["operationId"] for each in operations}) == len(operations)
    approve = document["paths"]["/v1/cases/{case}/approve"]["post"]
    assert approve["description"].endswith("Roles: approver, admin.")
    assert list(approve["responses"]["422"]["content"]) == ["application/problem+json"]
