"""The ways in, with the same methods and errors: the Python client, the REST API and the pages."""

import random

import httpx2

from onrecord import Text
from onrecord.errors import (
    InputError,
    OnrecordError,
    PendingError,
    RefusedError,
    UnavailableError,
    UnconfirmedError,
)
from onrecord.policy.views import Case
from tests.chaos.deployment import APPROVER

WAIT_SECONDS = 60
REASON = "Asked for during an outage."
_ACTION_SECONDS = 2  # Short, so that an action is often left pending.
_ERRORS = {409: RefusedError, 422: InputError, 503: UnavailableError}
_UNSETTLED = {"pending": PendingError, "unconfirmed": UnconfirmedError}
_PATHS = {"take over": "take-over", "confirm": "approve"}


class NoAnswer(UnavailableError):
    """The connection broke, so the server has claimed nothing."""


def told_by(error):
    """What an error says of an action. `None` if it is one that no outage should cause."""
    claims = (
        (NoAnswer, "nothing"),
        (PendingError, "pending"),
        (UnconfirmedError, "unconfirmed"),
        (UnavailableError | RefusedError, "not done"),
    )
    return next((claim for kind, claim in claims if isinstance(error, kind)), None)


class PythonDoor:
    name = "Python"

    def __init__(self, client):
        self._client = client

    async def start(self, rubric, model, key, text):
        return await self._client.start(
            rubric, model=model, key=key, evidence=Text(text), wait=False
        )

    async def chain(self, case):
        return await self._client.services.cases.chain(case)

    async def wait(self, case):
        return await self._client.wait(case, timeout=WAIT_SECONDS)

    async def answer(self, case, text, id, question):
        # Half wait for the next question, as most programs do, and half for the acknowledgement.
        wait = len(text) % 2 == 0
        return await self._client.answer(case, text, question=question, message_id=id, wait=wait)

    async def correct(self, case, text, id, corrects, wait):
        return await self._client.answer(case, text, corrects=corrects, message_id=id, wait=wait)

    async def add(self, case, text, wait):
        return await self._client.add(case, Text(text), wait=wait)

    async def review(self, case, approval, approved):
        send = self._client.approve if approved else self._client.deny
        return await send(case, by=APPROVER, approval=approval, wait=False)

    async def act(self, act):
        client, case = self._client, act.case
        steering = {"by": APPROVER, "timeout": _ACTION_SECONDS}
        match act.kind:
            case "approve" | "confirm":
                await client.approve(case, approval=act.approval, reason=REASON, **steering)
            case "deny":
                await client.deny(case, approval=act.approval, reason=REASON, **steering)
            case "take over":
                await client.take_over(case, **steering)
            case "extend":
                await client.extend(case, "1d", **steering)
            case "cancel":
                await client.cancel(case, **steering)
            case "override":
                await client.override(case, "pass", by=APPROVER, reason=REASON)
            case "hold":
                await client.hold(case, by=APPROVER)
            case "erase":
                await client.erase(case, by=APPROVER)
        return "done"


class RestDoor:
    """Each request goes to any of the servers, as through a load balancer."""

    name = "API"

    def __init__(self, http, urls):
        self._http, self._urls = http, urls

    async def start(self, rubric, model, key, text):
        inline = rubric.model_dump(mode="json", exclude_defaults=True)
        return await self._post("", rubric=inline, model=model, key=key, evidence=_note(text))

    async def wait(self, case):
        return await self._request("GET", f"/{case}", params={"wait": WAIT_SECONDS})

    async def answer(self, case, text, id, question):
        return await self._post(f"/{case}/answers", text=text, question=question, message_id=id)

    async def correct(self, case, text, id, corrects, wait):
        return await self._post(
            f"/{case}/corrections", wait, text=text, corrects=corrects, message_id=id
        )

    async def add(self, case, text, wait):
        return await self._post(f"/{case}/evidence", wait, evidence=_note(text))

    async def review(self, case, approval, approved):
        path, wait = f"/{case}/{'approve' if approved else 'deny'}", {"wait": WAIT_SECONDS}
        response = await self._send("POST", path, json={"approval": approval}, params=wait)
        if response.json()["action"] == "pending":
            raise PendingError("the case may yet refuse it")
        return Case.model_validate_json(response.content)

    async def act(self, act):
        path = f"/{act.case}/{_PATHS.get(act.kind, act.kind)}"
        response = await self._send("POST", path, json=_fields(act))
        return response.json().get("action") or (
            "pending" if response.status_code == 202 else "done"
        )

    async def _post(self, path, wait=False, **body):
        return await self._request("POST", path, json=body, params={"wait": WAIT_SECONDS * wait})

    async def _request(self, method, path, **options):
        return Case.model_validate_json((await self._send(method, path, **options)).content)

    async def _send(self, method, path, **options):
        url = f"{random.choice(self._urls)}/v1/cases{path}"
        response = await _exchange(self._http, method, url, **options)
        if response.is_success:
            return response
        problem = response.json()
        kind = _UNSETTLED.get(problem["type"].rpartition(":")[2])
        kind = kind or _ERRORS.get(response.status_code, OnrecordError)
        raise kind(f"{response.status_code}: {problem['detail']}")


class PageDoor:
    """Posts the staff pages' forms, and believes what the page that comes back says."""

    name = "page"

    def __init__(self, http, urls):
        self._http, self._urls = http, urls

    async def act(self, act):
        url = f"{random.choice(self._urls)}/cases/{act.case}/{_PATHS.get(act.kind, act.kind)}"
        page = await _exchange(self._http, "POST", url, data=_fields(act) | {"seen": act.seen})
        if page.status_code == 303:
            return "done"
        for words, claim in (
            ("Accepted, and not", "pending"),
            ("Not confirmed.", "unconfirmed"),
            ("It is not known whether", "unconfirmed"),
            ("Not done.", "not done"),
            ("Try again shortly", "not done"),
        ):
            if words in page.text:
                return claim
        raise OnrecordError(f"a page with status {page.status_code} did not say how it ended")


async def _exchange(http, method, url, **options):
    try:
        return await http.request(method, url, **options)
    except httpx2.TransportError as error:
        raise NoAnswer(type(error).__name__) from None


def _fields(act):
    match act.kind:
        case "approve" | "deny":
            return {"approval": act.approval, "reason": REASON}
        case "override":
            return {"decision": "pass", "reason": REASON}
        case "extend":
            return {"duration": "1d"}
    return {}


def _note(text):
    return [{"type": "text", "text": text}]
