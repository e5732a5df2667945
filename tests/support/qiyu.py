"""Calls Meow as 七鱼 does, and refuses any stream whose bytes differ from the reference's examples."""

import hashlib
import json
import re
import secrets
import time
from contextlib import contextmanager

import httpx2

from tests.support.waiting import PATIENCE, eventually

CONNECTIONS, ROBOTS, CARDS = "/v1/qiyu/connections", "/v1/qiyu/robots", "/v1/qiyu/cards"
SECRET, ROBOT_ID, SESSION_ID = "qiyu-secret-2468", 7001, 2**53 + 1  # a float would round this id

_FRAMES = {
    "chat.start": r'\{"createAt":\d{13},"sessionId":ID\}',
    "message.delta": r'\{"content":".+","createAt":\d{13},"sessionId":ID,"type":"ANSWER"\}',
    "message.completed": r'\{"content":.+,"completedAt":\d{13},"sessionId":ID,"type":"[A-Z_]+"\}',
    "chat.completed": r'\{"completedAt":\d{13},"sessionId":ID\}',
    "done": r"\[DONE\]",
}
_ORDER = re.compile("chat.start (message.delta )*(message.completed )+chat.completed done ")
_MESSAGE_ORDER = re.compile("(ANSWER )?(CARD )*(TRANSFER_AGENT )?")

_http = httpx2.Client(trust_env=False, timeout=PATIENCE, limits=httpx2.Limits(max_keepalive_connections=0))


def signature(secret=SECRET, nonce=None, moment=None):
    """The header form."""
    nonce, moment = nonce or secrets.token_hex(8), str(moment or int(time.time()))
    return {"nonce": nonce, "time": moment, "checksum": hashlib.sha1(f"{secret}{nonce}{moment}".encode()).hexdigest()}


def query_signature(body, secret=SECRET):
    signed = signature(secret, hashlib.md5(body).hexdigest())
    return {"time": signed["time"], "checksum": signed["checksum"]}


def visit(question="你好", **fields):
    """A request's body. `fields` have 七鱼's names."""
    ids = {"robotId": ROBOT_ID, "sourceType": 0, "sessionId": SESSION_ID, "questionUid": secrets.token_hex(8)}
    return json.dumps({**ids, "question": question, "msgTime": 1728704841101, **fields}).encode()


class Chat:
    """A whole stream, checked. `answer` and `transfer` are None if it has none."""

    def __init__(self, response, session_id=SESSION_ID, replaced=False):
        assert response.status_code == 200, response.text
        assert response.headers["Content-Type"] == "text/event-stream;charset=UTF-8"
        *frames, rest = response.content.decode().split("\n\n")
        assert not rest, "the stream ends inside a frame"
        events = [_parse(frame, session_id) for frame in frames if not re.fullmatch(":.*", frame)]
        assert _ORDER.fullmatch("".join(f"{name} " for name, _ in events)), events
        self.deltas = [data["content"] for name, data in events if name == "message.delta"]
        self.messages = [(data["type"], data["content"]) for name, data in events if name == "message.completed"]
        self.types = [kind for kind, _ in self.messages]
        assert _MESSAGE_ORDER.fullmatch("".join(f"{kind} " for kind in self.types)), self.types
        self.answer, self.transfer = map(dict(self.messages).get, ("ANSWER", "TRANSFER_AGENT"))
        self.cards = [content for kind, content in self.messages if kind == "CARD"]
        assert replaced or "".join(self.deltas) == (self.answer or "")
        if self.transfer:
            assert list(self.transfer) == ["transType", "groupId", "message"]
            assert self.transfer["transType"] == 1


def _parse(frame, session_id):
    assert frame.splitlines() == frame.split("\n"), f"some clients would split this frame elsewhere: {frame!r}"
    match = re.fullmatch("event:(.+)\ndata:(.+)", frame)
    assert match, frame
    assert re.fullmatch(_FRAMES[match[1]].replace("ID", str(session_id)), match[2]), frame
    return match[1], None if match[1] == "done" else json.loads(match[2])


class Qiyu:
    """A new connection of `tenant`, with a robot made from `robot`, on a new App unless `app_id` is given."""

    def __init__(self, tenant, connection=None, **robot):
        self.tenant = tenant
        made = tenant.create(CONNECTIONS, **{"name": "七鱼", "app_secret": SECRET, **(connection or {})})
        self.url, self.connection_path = made["endpoint_url"], f"{CONNECTIONS}/{made['id']}"
        self.connection_id = made["id"]
        self.app_id = robot.pop("app_id", None) or tenant.create("/v1/apps", name=secrets.token_hex(4))["id"]
        mapping = {"connection_id": made["id"], "robot_id": ROBOT_ID, "app_id": self.app_id, **robot}
        self.robot_path = f"{ROBOTS}/{tenant.create(ROBOTS, **mapping)['id']}"

    def configure(self, **fields):
        return self.tenant.patch(self.robot_path, **fields)

    def post(self, body, headers=None, query=None):
        """The plain response. It is signed in its headers unless `headers` is given."""
        return _http.post(self.url, content=body, headers=_headers(headers), params=query)

    def ask(self, question="你好", *, replaced=False, **fields):
        """`replaced` allows an answer that differs from its deltas, as after a fallback in mid-answer."""
        return Chat(self.post(visit(question, **fields)), fields.get("sessionId", SESSION_ID), replaced)

    @contextmanager
    def open(self, question="你好", **fields):
        """Gives the lines as they arrive. Leaving the block hangs up."""
        with _http.stream("POST", self.url, content=visit(question, **fields), headers=_headers(None)) as response:
            lines = response.iter_lines()  # held here, since collecting it would hang up
            yield lines

    def calls(self, count=1):
        """The call log, newest first, once it has this many rows."""
        return self._rows(f"{self.connection_path}/calls?limit=500", count)

    def hand_offs(self, count=1):
        return self._rows("/v1/qiyu/handoffs", count)

    def _rows(self, path, count):
        return eventually(lambda: len(rows := self.tenant.get(path)["results"]) >= count and rows)


def _headers(signed):
    return {"Content-Type": "application/json;charset=UTF-8", **(signature() if signed is None else signed)}
