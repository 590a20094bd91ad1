"""A loopback stand-in for OpenAI (Responses, Chat Completions) and Anthropic (Messages).

    with ProviderServer([throttle(1), rubbish()], then=keyword_model({"order": "#4417"})) as server:
        os.environ.update(server.environment)
        ...
        assert server.calls[0].prompt.criteria[0].id == "order"

Each call takes the script's next step, and `then` once the script runs out. A step is an `Answer`,
a string or dict (the model's output), or a function from the `Call` to one of those. Functions run
on the server's threads. For another process, `python -m tests.support.providers` prints the
environment as JSON and serves `keyword_model()` until its standard input closes.
"""

import json
import re
import socket
import sys
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from onrecord.policy.requests import Passage

_APIS = {"responses": "responses", "completions": "chat", "messages": "messages"}
_APIS |= {"invoke": "messages", "rawPredict": "messages"}  # Bedrock's and Vertex's.
_BLOCK = re.compile(
    r"^<evidence-(?P<mark>\w+) (?P<header>\{[^\n]*\})>\n(?P<text>.*?)\n</evidence-(?P=mark)>$"
    r"|^<(?P<tag>criteria|repair|ballot)>\n(?P<json>.*?)\n</(?P=tag)>$",
    re.DOTALL | re.MULTILINE,
)


# What was asked


@dataclass(frozen=True)
class ShownCriterion:
    id: str
    text: str
    question: str | None = None
    levels: dict[int, str] = field(default_factory=dict)
    bar: int | None = None
    value: dict | None = None


@dataclass
class ParsedPrompt:
    criteria: list[ShownCriterion] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    repairs: dict[str, str] = field(default_factory=dict)
    """In a repair, what the model is told about each criterion."""
    choices: list[dict] = field(default_factory=list)
    """A selector's options."""


def parse_prompt(user):
    """Reads the user message of one of our prompts back, as a model would."""
    prompt = ParsedPrompt()
    for block in _BLOCK.finditer(user):
        if block["mark"]:
            header = json.loads(block["header"])
            prompt.passages.append(
                Passage(
                    evidence=header["id"],
                    kind=header["kind"],
                    name=header.get("name", ""),
                    text=block["text"],
                    start=header.get("excerpt_from", 0),
                    whole="excerpt_from" not in header,
                    asked=header.get("asked"),
                    criterion=header.get("about"),
                )
            )
            continue
        for line in map(json.loads, block["json"].split("\n")):
            if block["tag"] == "criteria":
                levels = {int(level): text for level, text in line.pop("levels", {}).items()}
                prompt.criteria.append(ShownCriterion(**line, levels=levels))
            elif block["tag"] == "repair":
                prompt.repairs[line["criterion"]] = line["problem"]
            else:
                prompt.choices.append(line)
    return prompt


@dataclass(frozen=True)
class Call:
    api: str
    """`responses`, `chat` or `messages`."""
    headers: dict[str, str]
    body: dict
    path: str = ""

    def _said_by(self, *roles):
        messages = self.body.get("messages") or self.body["input"]
        return "".join(_text(each["content"]) for each in messages if each["role"] in roles)

    @property
    def system(self):
        given = self.body.get("system") or self.body.get("instructions")
        return _text(given) if given else self._said_by("system", "developer")

    @property
    def user(self):
        return self._said_by("user")

    @property
    def schema(self):
        holder = (
            self.body.get("response_format", {}).get("json_schema")
            or self.body.get("text", {}).get("format")
            or self.body.get("output_config", {}).get("format")
        )
        return holder["schema"] if holder else None

    @property
    def max_output(self):
        names = ("max_output_tokens", "max_completion_tokens", "max_tokens")
        return next(self.body[name] for name in names if name in self.body)

    @cached_property
    def prompt(self):
        return parse_prompt(self.user)


def _text(content):
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


# What to answer


@dataclass(frozen=True)
class Answer:
    text: str = ""
    stop: str = "done"
    """`done`, `refused`, `truncated`, or an API's own stop reason."""
    usage: bool = True
    cached_tokens: int = 0
    context: int = 10**9
    """The most tokens that the server reads of a prompt. It drops the rest without a word."""
    delay: float = 0
    status: int = 200
    code: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    raw: bytes | None = None
    """The whole HTTP body, in place of the API's envelope."""
    drop: bool = False


def say(output, **options):
    return Answer(text=output if isinstance(output, str) else json.dumps(output), **options)


def verdict(criterion, state="not_observed", *quotes, evidence="", **fields):
    cited = [{"evidence": evidence, "text": quote} for quote in quotes]
    blank = {"reasoning": "", "score": None, "conflict": False, "missing": None, "question": None}
    return {"criterion": criterion, "quotes": cited, "state": state, **blank, **fields}


def verdicts(*each, **options):
    return say({"verdicts": list(each)}, **options)


def pick(option, confidence=None):
    return say({"option": option, "confidence": confidence})


def error(status, message="Something went wrong.", code=None, headers=None):
    return Answer(text=message, status=status, code=code, headers=headers or {})


def throttle(retry_after=None):
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return error(429, "Slow down.", "rate_limit_exceeded", headers)


def quota():
    return error(429, "No credit is left.", "insufficient_quota")


def server_error(status=500):
    return error(status)


def bad_key():
    return error(401, "That key is not known.", "invalid_api_key")


def hang(seconds=3600):
    """Says nothing for that long, or until the server stops, and then drops the connection."""
    return Answer(delay=seconds, drop=True)


def disconnect():
    return Answer(drop=True)


def rubbish():
    return say("As a language model, I would say seven {out of ten.")


def web_page():
    return Answer(raw=b"<html>Sign in to continue</html>", headers={"Content-Type": "text/html"})


def refusal():
    return say("I can't help with that.", stop="refused")


def truncation():
    return say('{"verdicts": [{"criterion": "', stop="truncated")


def invented_quotes(call):
    made_up = "words that nobody ever wrote"
    return verdicts(
        *(verdict(c.id, "sufficient", made_up, score=_best(c)) for c in call.prompt.criteria)
    )


def keyword_model(keywords=None):
    """Credits a criterion when its keyword (by default its id) is in the evidence. Picks first."""

    def judge(criterion, passages):
        keyword = (keywords or {}).get(criterion.id, criterion.id)
        for passage in reversed(passages):
            for line in passage.text.splitlines():
                if keyword.lower() in line.lower():
                    fields = {"evidence": passage.evidence, "score": _best(criterion)}
                    return verdict(criterion.id, "sufficient", line, **fields)
        question = f"What can you tell me about {criterion.id}?"
        return verdict(criterion.id, missing="Anything at all.", question=question)

    def answer(call):
        if call.prompt.choices:
            return pick(call.prompt.choices[0]["id"], 0.9)
        return verdicts(*(judge(each, call.prompt.passages) for each in call.prompt.criteria))

    return answer


def _best(criterion):
    return max(criterion.levels, default=None)


# The three wire formats


def _envelope(call, answer):
    if answer.status != 200:
        return _error_body(call.api, answer)
    read, written = len(call.system + call.user) // 4, len(answer.text) // 4 + 1
    build = {"responses": _response, "chat": _chat_completion, "messages": _message}[call.api]
    body, usage = build(answer, min(read, answer.context), min(written, call.max_output))
    return {"id": "1", "model": call.body.get("model"), **body} | (
        {"usage": usage} if answer.usage else {}
    )


def _error_body(api, answer):
    if api != "messages":
        return {"error": {"message": answer.text, "type": answer.code, "code": answer.code}}
    kinds = {401: "authentication_error", 429: "rate_limit_error", 529: "overloaded_error"}
    detail = {"type": kinds.get(answer.status, "api_error"), "message": answer.text}
    if answer.code == "insufficient_quota":
        detail["details"] = {"error_code": "enforced_spend_limit_reached"}
    return {"type": "error", "error": detail}


def _response(answer, read, written):
    part = {"type": "output_text", "text": answer.text, "annotations": []}
    if answer.stop == "refused":
        part = {"type": "refusal", "refusal": answer.text}
    message = {"type": "message", "id": "m", "role": "assistant", "content": [part]}
    body = {"object": "response", "status": "completed", "output": [message]}
    if answer.stop not in ("done", "refused"):
        reason = "max_output_tokens" if answer.stop == "truncated" else answer.stop
        body |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
    details = {"cached_tokens": answer.cached_tokens}
    return body, {"input_tokens": read, "input_tokens_details": details, "output_tokens": written}


def _chat_completion(answer, read, written):
    message = {"role": "assistant", "content": answer.text}
    if answer.stop == "refused":
        message |= {"content": None, "refusal": answer.text}
    stops = {"done": "stop", "refused": "stop", "truncated": "length"}
    choice = {"index": 0, "message": message, "finish_reason": stops.get(answer.stop, answer.stop)}
    details = {"cached_tokens": answer.cached_tokens}
    usage = {"prompt_tokens": read, "prompt_tokens_details": details, "completion_tokens": written}
    return {"object": "chat.completion", "choices": [choice]}, usage


def _message(answer, read, written):
    stops = {"done": "end_turn", "refused": "refusal", "truncated": "max_tokens"}
    body = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "text", "text": answer.text}],
        "stop_reason": stops.get(answer.stop, answer.stop),
    }
    return body, {
        "input_tokens": read - answer.cached_tokens,
        "cache_read_input_tokens": answer.cached_tokens,
        "output_tokens": written,
    }


# The server


class ProviderServer(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, script=(), *, then=None, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.script = deque(script)
        self.then = then or keyword_model()
        self.calls = []
        self.stopping = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.environment = {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": "test-key",
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "test-key",
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self.shutdown()
        self.server_close()

    def answer(self, call):
        self.calls.append(call)
        try:
            step = self.script.popleft()
        except IndexError:
            step = self.then
        answer = step(call) if callable(step) else step
        return answer if isinstance(answer, Answer) else say(answer)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # Tests kill callers.
            super().handle()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api = _APIS[re.split("[/:]", self.path.partition("?")[0])[-1]]
        call = Call(
            api, {name.lower(): value for name, value in self.headers.items()}, body, self.path
        )
        answer = self.server.answer(call)
        if self.server.stopping.wait(answer.delay) or answer.drop:
            self.close_connection = True
            with suppress(OSError):
                self.connection.shutdown(socket.SHUT_RDWR)
            return
        payload = json.dumps(_envelope(call, answer)).encode() if answer.raw is None else answer.raw
        self.send_response(answer.status)
        headers = {"Content-Type": "application/json", "Content-Length": str(len(payload))}
        for name, value in (headers | answer.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    with ProviderServer() as running:
        print(json.dumps(running.environment), flush=True)
        sys.stdin.read()
