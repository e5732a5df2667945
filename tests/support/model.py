"""A scripted model server that speaks OpenAI's streaming chat protocol, and the pieces of its replies."""

import json

from tests.support.mock_server import MockServer, Reply, json_reply

DONE = b"data: [DONE]\n\n"
DEFAULT_REPLY = "Hello."


def data(payload):
    return f"data: {json.dumps(payload, ensure_ascii=False)}\n\n".encode()


def delta(content=None, **fields):
    return data({"choices": [{"index": 0, "delta": {"content": content, **fields}, "finish_reason": None}]})


def finish(reason="stop", **fields):
    return data({"choices": [{"index": 0, "delta": {}, "finish_reason": reason, **fields}]})


def usage(prompt=11, completion=7, **fields):
    return data({"choices": [], "usage": {"prompt_tokens": prompt, "completion_tokens": completion, **fields}})


def call_delta(name=None, arguments=None, **fields):
    return delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


def stream(*steps, headers=None):
    """Exactly these steps: nothing ends the stream unless a step does."""
    return Reply(steps, headers={"Content-Type": "text/event-stream", **(headers or {})})


def says(*steps, headers=None):
    """A whole answer. Each string is a delta; other steps are played as they are."""
    pieces = [delta(step) if isinstance(step, str) else step for step in steps]
    return stream(delta("", role="assistant"), *pieces, finish(), usage(), DONE, headers=headers)


def calls(*tool_calls, first=()):
    """One round of (name, arguments) calls, with ids call_0, call_1 and so on, after the steps in `first`."""
    pieces = [
        call_delta(name, text if isinstance(text, str) else json.dumps(text), index=i, id=f"call_{i}", type="function")
        for i, (name, text) in enumerate(tool_calls)
    ]
    return stream(*first, *pieces, finish("tool_calls"), usage(), DONE)


def fails(status, headers=None, message="upstream detail", **error):
    return json_reply({"error": {"message": message, **error}}, status, headers)


class ScriptedModel(MockServer):
    def __init__(self):
        super().__init__(default=says(DEFAULT_REPLY))
        self.base_url = f"{self.url}/v1"

    @property
    def last(self):
        """The body of the newest request."""
        return self.requests[-1].json

    @property
    def system_prompt(self):
        first = self.last["messages"][0]
        assert first["role"] == "system"
        return first["content"]

    @property
    def dialogue(self):
        """The contents of the newest request's messages, after the system prompt."""
        return [message["content"] for message in self.last["messages"] if message["role"] != "system"]

    @property
    def tool_results(self):
        return [message["content"] for message in self.last["messages"] if message["role"] == "tool"]

    @property
    def offered_tools(self):
        return {tool["function"]["name"] for tool in self.last.get("tools", ())}
