"""Two ways in with the same methods and errors: the Python client and the REST API."""

import random

import httpx2

from onrecord import Text
from onrecord.errors import InputError, OnrecordError, RefusedError, UnavailableError
from onrecord.policy.views import Case
from tests.chaos.deployment import APPROVER

WAIT_SECONDS = 60
_ERRORS = {409: RefusedError, 422: InputError, 503: UnavailableError}


class PythonDoor:
    def __init__(self, client):
        self._client = client

    async def start(self, rubric, model, key, text):
        return await self._client.start(
            rubric, model=model, key=key, evidence=Text(text), wait=False
        )

    async def wait(self, case):
        return await self._client.wait(case, timeout=WAIT_SECONDS)

    async def answer(self, case, text, id, question):
        # Half wait for the next question, as most programs do, and half for the acknowledgement.
        wait = len(text) % 2 == 0
        return await self._client.answer(case, text, question=question, message_id=id, wait=wait)

    async def correct(self, case, text, id, corrects):
        return await self._client.answer(case, text, corrects=corrects, message_id=id, wait=False)

    async def add(self, case, text):
        return await self._client.add(case, Text(text), wait=False)

    async def review(self, case, approval, approved):
        send = self._client.approve if approved else self._client.deny
        return await send(case, by=APPROVER, approval=approval, wait=False)


class RestDoor:
    """Each request goes to any of the servers, as through a load balancer."""

    def __init__(self, http, urls):
        self._http, self._urls = http, urls

    async def start(self, rubric, model, key, text):
        inline = rubric.model_dump(mode="json", exclude_defaults=True)
        return await self._post("", rubric=inline, model=model, key=key, evidence=_note(text))

    async def wait(self, case):
        return await self._request("GET", f"/{case}", params={"wait": WAIT_SECONDS})

    async def answer(self, case, text, id, question):
        return await self._post(f"/{case}/answers", text=text, question=question, message_id=id)

    async def correct(self, case, text, id, corrects):
        return await self._post(f"/{case}/corrections", text=text, corrects=corrects, message_id=id)

    async def add(self, case, text):
        return await self._post(f"/{case}/evidence", evidence=_note(text))

    async def review(self, case, approval, approved):
        return await self._post(f"/{case}/{'approve' if approved else 'deny'}", approval=approval)

    async def _post(self, path, **body):
        return await self._request("POST", path, json=body)

    async def _request(self, method, path, **options):
        url = f"{random.choice(self._urls)}/v1/cases{path}"
        try:
            response = await self._http.request(method, url, **options)
        except httpx2.TransportError as error:
            raise UnavailableError(type(error).__name__) from None
        if response.is_success:
            return Case.model_validate_json(response.content)
        kind = _ERRORS.get(response.status_code, OnrecordError)
        raise kind(f"{response.status_code}: {response.json()['detail']}")


def _note(text):
    return [{"type": "text", "text": text}]
