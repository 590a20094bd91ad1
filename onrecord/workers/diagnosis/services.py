"""The rest of what a worker uses: tools and the model."""

import asyncio
import time

from onrecord.assessors import tokens
from onrecord.assessors.endpoints import uses_own_server
from onrecord.assessors.models import assessor_for, check_model
from onrecord.assessors.providers import CUSTOM
from onrecord.assessors.rendering import render
from onrecord.cases.wording import CAUSES
from onrecord.errors import InputError
from onrecord.outbound.tools import Toolbox
from onrecord.policy.requests import Passage, Request
from onrecord.policy.versions import LATEST
from onrecord.rubrics.schema import Criterion
from onrecord.settings import Settings
from onrecord.workers.diagnosis.findings import Finding, failed, ok, warning

_HAS = {
    "local": "its weights",
    CUSTOM: "code that loads",
    "bedrock": "a region, and only a call can check your AWS identity",
    "vertex": "a project and a region, and only a call can check your Google identity",
}
_FILLER = "This line is filler, and says nothing about an order.\n"
_LONG_PROMPT_CHARACTERS = 30_000  # Well over the 4,000 tokens that Ollama reads by default.


async def tools(settings: Settings) -> Finding:
    """MCP servers are asked what they offer. No tool is called."""
    toolbox = await asyncio.to_thread(Toolbox.from_settings, settings)
    names = [name for name, table in settings.tools.items() if table.get("enabled", True)]
    offered = await toolbox.describe(names)
    if absent := [name for name in names if name not in offered]:
        return failed(
            f"Not offered by their servers: {', '.join(absent)}.",
            f"Check each one's command or url, and its tool, in {settings.config_file}.",
        )
    return ok(f"Declared correctly: {', '.join(names)}." if names else "None are declared.")


async def model(settings: Settings, *, fix: bool, call: bool) -> Finding:
    name = settings.model
    check_model(name, settings, credentials=True)
    provider, downloaded = name.partition(":")[0], False
    if provider == CUSTOM:
        await asyncio.to_thread(assessor_for, name, settings)  # Loads its code.
    if provider == "local":
        from onrecord.assessors.local import download

        if name != "local":
            await asyncio.to_thread(assessor_for, name, settings)  # Reads its calibration.
        if downloaded := not download.is_prepared(settings):
            if not (fix or call):
                return warning(
                    f"{name} has no weights here yet, so the first case waits for a download.",
                    "Run `onrecord doctor --fix` to download them now.",
                )
            await asyncio.to_thread(download.prepare, settings)
    has = _HAS.get(provider, "a key or a server of its own")
    unused = ok(f"{name} has {has}. It was not called; --call-model does that.", fixed=downloaded)
    found = await _call(settings) if call else unused
    if found.fix is None and (problems := await asyncio.to_thread(_unloadable, settings)):
        return warning(
            "\n".join([found.detail, *problems]),
            "Correct or remove each table. A case that names one is left unassessed.",
        )
    return found


def _unloadable(settings: Settings) -> list[str]:
    """Starting a case imports nothing, so it cannot tell that a declared assessor is broken."""
    problems = []
    for name, table in settings.assessors.items():
        if table.get("enabled", True) and (model := f"{CUSTOM}:{name}") != settings.model:
            try:
                assessor_for(model, settings)
            except InputError as error:
                problems.append(str(error).splitlines()[0])
    return problems


async def _call(settings: Settings) -> Finding:
    assessor = await asyncio.to_thread(assessor_for, settings.model, settings)
    setup, text = assessor.setup(), "My order is A-17.\n"
    may_cut = settings.model.startswith("openai:") and uses_own_server("openai")
    if may_cut:
        room = min(setup.room or _LONG_PROMPT_CHARACTERS, _LONG_PROMPT_CHARACTERS)
        text += _FILLER * (room // len(_FILLER))
    request = Request(
        setup=setup,
        criteria=(Criterion(id="order", text="The customer gives the order number."),),
        passages=(Passage(evidence="e1", kind="note", name="note", text=text),),
    )
    began = time.monotonic()
    reply = await assessor.assess(request)
    if may_cut and tokens.was_cut(render(request), reply.usage.input_tokens):
        return failed(
            f"{settings.model} read only {reply.usage.input_tokens} tokens of a longer prompt, "
            "so it would judge without all the evidence.",
            "Raise the server's context (for Ollama, OLLAMA_CONTEXT_LENGTH), and set "
            "ONRECORD_CONTEXT_TOKENS to the same.",
        )
    if reply.flaw or not reply.claims:
        return failed(
            f"{settings.model} answered, but its output was {reply.flaw or 'empty'}.",
            "Use a model and a server with structured output; see docs/models.md.",
        )
    seconds = time.monotonic() - began
    if cause := LATEST.accept(request, reply, None).verdicts["order"].cause:
        return warning(
            f"{settings.model} answered, but its verdict would not count. {CAUSES[cause]}",
            "A case asks for one repair, and then leaves the criterion unassessed; "
            "see docs/models.md.",
        )
    return ok(f"{settings.model} answered in {seconds:.1f} s, with {reply.usage.tokens} tokens.")
