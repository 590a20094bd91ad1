"""The assessor for any generative model. Only the transport differs between providers."""

import asyncio
import logging

from pydantic import JsonValue

from onrecord.assessors import parsing, tokens
from onrecord.assessors.base import ModelError
from onrecord.assessors.exchanges import exchange
from onrecord.assessors.rendering import PROMPT_VERSION, Block, Prompt, render, render_ballot
from onrecord.assessors.transport import Completion, Transport, timeout_error
from onrecord.policy.requests import Ballot, Pick, Request, Setup
from onrecord.policy.verdicts import Reply, Usage
from onrecord.settings import Settings

logger = logging.getLogger(__name__)

_TOKENS_PER_VERDICT = 64
_TOKENS_PER_PICK = 32
_CHARACTERS_PER_TOKEN = 2.5
_LEAST_ROOM = 1000


class ProviderAssessor:
    """An `Assessor` and a `Writer`."""

    def __init__(self, model: str, settings: Settings, transport: Transport) -> None:
        self._model = model
        self._settings = settings
        self._transport = transport

    def setup(self) -> Setup:
        context = self._settings.context_tokens
        output = min(self._settings.max_output_tokens, max(1, context // 4))
        instructions_and_criteria = 3000 + context // 8
        room = (context - output - instructions_and_criteria) * _CHARACTERS_PER_TOKEN
        options = {"max_output_tokens": output, **self._transport.options(self._model)}
        if self._settings.reasoning_effort:
            options["reasoning_effort"] = self._settings.reasoning_effort
        return Setup(
            model=self._model,
            prompt=PROMPT_VERSION,
            settings=options,
            room=max(_LEAST_ROOM, int(room)),
        )

    async def assess(self, request: Request) -> Reply:
        if not request.criteria:
            return Reply()
        least = _TOKENS_PER_VERDICT * max(1, len(request.criteria) - len(request.standing))
        prompt = render(request)
        output, usage = await self._call(request.setup, prompt, request.tokens, least)
        said = exchange(prompt, output.text, output.request_id, criteria=len(request.criteria))
        if output.flaw:
            return Reply(flaw=output.flaw, usage=usage, exchange=said)
        partial = bool(request.standing) and request.setup.prompt != "1"
        questions = request.purpose == "interview"
        reply = parsing.parse_reply(output.text, usage, questions=questions, partial=partial)
        return reply.model_copy(update={"exchange": said})

    async def select(self, ballot: Ballot) -> Pick:
        if not ballot.choices:
            return Pick()
        prompt = render_ballot(ballot)
        output, usage = await self._call(ballot.setup, prompt, ballot.tokens, _TOKENS_PER_PICK)
        said = exchange(prompt, output.text, output.request_id, criteria=None)
        if output.flaw:
            return Pick(malformed=True, usage=usage, exchange=said)
        return parsing.parse_pick(output.text, usage).model_copy(update={"exchange": said})

    async def write(
        self, system: str, user: str, schema: dict[str, JsonValue] | None = None
    ) -> tuple[str, Usage]:
        prompt = Prompt(system=system, blocks=(Block(text=user),), output_schema=schema)
        output, usage = await self._call(self.setup(), prompt)
        clean = parsing.unwrap if schema else parsing.without_thinking
        return "" if output.flaw else clean(output.text), usage

    async def _call(
        self, setup: Setup, prompt: Prompt, budget: int | None = None, least_output: int = 0
    ) -> tuple[Completion, Usage]:
        max_output = int(setup.settings["max_output_tokens"])
        most_input = tokens.prompt_ceiling(prompt)
        if budget is not None:
            if most_input + least_output > budget:
                raise ModelError(
                    "budget",
                    f"The call may need {most_input + least_output} tokens or more, and {budget} "
                    "are left. Raise budget.tokens in the rubric.",
                )
            max_output = min(max_output, budget - most_input)
        try:
            # The SDKs time each read, so a server that drips bytes would never time out.
            async with asyncio.timeout(self._settings.model_timeout):
                output = await self._transport.send(setup, prompt, max_output)
        except TimeoutError:
            raise timeout_error(self._settings.model_timeout) from None
        if tokens.was_cut(prompt, _reported(output.input_tokens)):
            logger.warning(
                "%s read %d tokens of a prompt that has at least %d, so it may not have seen all "
                "the evidence. Raise the server's context (for Ollama, OLLAMA_CONTEXT_LENGTH), and "
                "set context_tokens to the same.",
                *(setup.model, output.input_tokens, tokens.prompt_floor(prompt)),
            )
        # A server that reports nothing, or zeros, must not make its calls free.
        read = _reported(output.input_tokens) or most_input
        written = _reported(output.output_tokens) or min(max_output, tokens.ceiling(output.text))
        cached = min(read, _reported(output.cached_tokens))
        return output, Usage(
            calls=1, input_tokens=read, cached_tokens=cached, output_tokens=written
        )


def _reported(count: int | None) -> int:
    return max(0, count or 0)
