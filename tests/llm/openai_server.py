"""A server that speaks OpenAI's chat protocol from a script, and records what it is sent."""

import json
import select
import threading
from dataclasses import dataclass, field
from time import sleep

import pytest

from reactifact_nb.llm import LLM
from tests.llm.loopback import serving

KEY = "sk-test-4f9a1c77e02b5d3896"


@dataclass
class Reply:
    text: str | None = None
    calls: list = field(default_factory=list)
    status: int = 200
    headers: dict = field(default_factory=dict)
    counted: bool = True
    finish: str | None = "stop"


HANG = Reply()


def call(tool, **arguments):
    return Reply(calls=[(tool, arguments)])


def answer(**fields):
    return call("final_result", **fields)


class OpenAIServer:
    def __init__(self):
        self.requests, self.keys = [], []
        self.hung_up = threading.Event()
        self.pause_between_words = 0
        self.says("Fine.")

    def says(self, *replies):
        """Each is text, a `Reply`, or a function of the request. The last one repeats."""
        self.script = list(replies)

    def llm(self, name="scripted", **options):
        return LLM(name, **{"base_url": self.url, "api_key": KEY, "debounce": 0, **options})

    def offered(self, request):
        return sorted(tool["function"]["name"] for tool in self.requests[request].get("tools", ()))

    def last_said(self, request=-1):
        return self.requests[request]["messages"][-1]["content"]

    def post(self, http, body):
        request = json.loads(body)
        self.keys.append(http.headers["Authorization"])
        self.requests.append(request)
        reply = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        reply = reply(request) if callable(reply) else reply
        reply = Reply(reply) if isinstance(reply, str) else reply
        if reply is HANG:
            if select.select([http.connection], [], [], 30)[0]:
                self.hung_up.set()
        elif reply.status != 200:
            error = json.dumps({"error": {"message": reply.text}}).encode()
            http.reply(reply.status, "application/json", error, **reply.headers)
        else:
            self.complete(http, request, reply)

    def complete(self, http, request, reply):
        calls = [
            {
                "index": index,
                "id": f"call-{len(self.requests)}-{index}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
            for index, (name, arguments) in enumerate(reply.calls)
        ]
        head = {"id": "reply-1", "created": 1_800_000_000, "model": request["model"]}
        usage = (
            {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120} if reply.counted else None
        )
        finish = "tool_calls" if calls and reply.finish == "stop" else reply.finish
        ending = {"index": 0, "finish_reason": finish}
        if not request.get("stream"):
            message = {"role": "assistant", "content": reply.text, "tool_calls": calls or None}
            whole = {**head, "object": "chat.completion", "choices": [{**ending, "message": message}]}
            return http.reply(200, "application/json", json.dumps({**whole, "usage": usage}).encode())
        http.reply(200, "text/event-stream")
        deltas = [{"tool_calls": calls}] if calls else [{"content": w + " "} for w in reply.text.split()]
        chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
        for chunk in (*chunks, {"choices": [{**ending, "delta": {}}]}, {"choices": [], "usage": usage}):
            event = json.dumps({**head, "object": "chat.completion.chunk", **chunk})
            http.wfile.write(f"data: {event}\n\n".encode())
            sleep(self.pause_between_words)
        return http.wfile.write(b"data: [DONE]\n\n")


@pytest.fixture
def server():
    scripted = OpenAIServer()
    with serving(scripted.post) as url:
        scripted.url = url + "/v1"
        yield scripted
