"""A client for Meow's API that refuses any stream which breaks the contract."""

import json
import re
from contextlib import contextmanager
from dataclasses import dataclass

import httpx2

from tests.support.waiting import PATIENCE

_FRAME = re.compile(r"event: (\w+)\ndata: (\{.*\})")
_FIELDS = {
    "kb_refs": {"refs"},
    "provider_fallback": {"from", "reason"},
    "llm_delta": {"text"},
    "tool_call": {"name"},
    "tool_result": {"name", "ok"},
    "stats": {"iterations", "channel"},
    "llm_end": {"reply", "turn_id"},
    "error": {"message"},
}
_WORK = "(llm_delta |tool_call tool_result )*"
_ORDER = re.compile(f"(kb_refs )?({_WORK}provider_fallback )?{_WORK}(stats llm_end (error )?|(tool_call )?error )")

# Shared, since making one costs more than a turn. It keeps no idle connection for a server to close under it.
_http = httpx2.Client(trust_env=False, timeout=PATIENCE, limits=httpx2.Limits(max_keepalive_connections=0))


def read_frames(response):
    """Yields each event as a dict, and each comment as a string, as it arrives."""
    assert response.status_code == 200, response.read()
    assert response.headers["Content-Type"].startswith("text/event-stream")
    pending = b""
    for data in response.iter_bytes():
        *frames, pending = (pending + data).split(b"\n\n")
        yield from (_parse(frame.decode()) for frame in frames)
    assert not pending, "the stream ends inside a frame"


def _parse(frame):
    assert frame.splitlines() == frame.split("\n"), f"some clients would split this frame elsewhere: {frame!r}"
    if re.fullmatch(":.*", frame):
        return frame
    match = _FRAME.fullmatch(frame)
    assert match, frame
    event = json.loads(match[2])
    assert event["type"] == match[1]
    assert event.keys() == {"type"} | _FIELDS[event["type"]]
    return event


@dataclass
class Turn:
    """A whole stream. Making one checks the order of its events, and that the reply is its deltas joined."""

    frames: list
    headers: httpx2.Headers

    def __post_init__(self):
        self.events = [frame for frame in self.frames if isinstance(frame, dict)]
        self.types = [event["type"] for event in self.events]
        assert _ORDER.fullmatch("".join(f"{kind} " for kind in self.types)), self.events
        assert all(call["name"] == name for call, (name, _) in zip(self.all("tool_call"), self.tools, strict=False))
        start = self.types.index("provider_fallback") if "provider_fallback" in self.types else 0
        self.text = "".join(event["text"] for event in self.events[start:] if event["type"] == "llm_delta")
        assert all(end["reply"] == self.text for end in self.all("llm_end"))

    def all(self, kind):
        return [event for event in self.events if event["type"] == kind]

    def one(self, kind):
        assert self.types.count(kind) == 1, self.events
        return self.all(kind)[0]

    @property
    def reply(self):
        assert self.types[-1] == "llm_end", self.events
        return self.events[-1]["reply"]

    @property
    def error(self):
        """The message of a turn that failed."""
        assert "llm_end" not in self.types, self.events
        return self.one("error")["message"]

    @property
    def channel(self):
        return self.one("stats")["channel"]

    @property
    def fallback_reason(self):
        return self.one("provider_fallback")["reason"]

    @property
    def tools(self):
        return [(event["name"], event["ok"]) for event in self.all("tool_result")]

    @property
    def cited(self):
        """The ids of the documents and FAQs that it cites, in order."""
        return [ref["doc_id"] for event in self.all("kb_refs") for ref in event["refs"]]

    @property
    def request_id(self):
        return self.headers["X-Request-ID"]


class Api:
    """The API as the holder of one key sees it. Messages come in English unless a request says otherwise."""

    def __init__(self, url, key=None):
        self.url = url
        self.key = key
        self._headers = {"Accept-Language": "en", "Content-Type": "application/json"}
        if key:
            self._headers["Authorization"] = f"Bearer {key}"

    def request(self, method, path, body=None, *, content=None, headers=None):
        if body is not None:
            content = json.dumps(body)
        url = path if path.startswith(self.url) else self.url + path
        return _http.request(method, url, content=content, headers=self._headers | (headers or {}))

    def expect(self, status, method, path, body=None):
        response = self.request(method, path, body)
        assert response.status_code == status, response.text
        return response.json() if response.content else None

    def get(self, path):
        return self.expect(200, "GET", path)

    def create(self, path, **fields):
        return self.expect(201, "POST", path, fields)

    def patch(self, path, **fields):
        return self.expect(200, "PATCH", path, fields)

    def delete(self, path):
        self.expect(204, "DELETE", path)

    def post_form(self, path, *, method="POST", data=None, files=None):
        form = httpx2.Request(method, self.url, data=data, files=files)
        return self.request(method, path, content=form.read(), headers={"Content-Type": form.headers["Content-Type"]})

    def post_turn(self, text="hi", **fields):
        """The plain response, for turns that may be refused."""
        return self.request("POST", "/v1/agent", {"text": text, **fields})

    def ask(self, text="hi", **fields):
        response = self.post_turn(text, **fields)
        return Turn(list(read_frames(response)), response.headers)

    @contextmanager
    def open_turn(self, text="hi", **fields):
        """Gives the frames as they arrive. Leaving the block hangs up."""
        body = json.dumps({"text": text, **fields})
        with _http.stream("POST", f"{self.url}/v1/agent", content=body, headers=self._headers) as response:
            frames = read_frames(response)  # held here, since collecting it would hang up
            yield frames

    def history(self, session_id="anon"):
        response = self.request("GET", f"/v1/sessions/{session_id}")
        assert response.status_code in (200, 404), response.text
        return [message["content"] for message in response.json().get("messages", ())]

    def new_key(self, **fields):
        """A client with a new key, whose id is in `key_id`."""
        key = self.create("/v1/keys", **{"name": "key", **fields})
        client = Api(self.url, key["key"])
        client.key_id = key["id"]
        return client

    def new_app(self, **fields):
        """A client with a key of a new App, whose id is in `app_id`."""
        app = self.create("/v1/apps", **{"name": "app", **fields})
        client = self.new_key(app_id=app["id"])
        client.app_id = app["id"]
        return client

    def use_provider(self, model, **fields):
        """Makes a scripted model the tenant's own channel."""
        channel = {"base_url": model.base_url, "api_key": "sk-own-secret-4321", "models": ["own-model"], **fields}
        return self.expect(200, "PUT", "/v1/provider", channel)
