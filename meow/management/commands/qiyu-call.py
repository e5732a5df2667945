import json
import os
import secrets
import time
from typing import Any

import httpx2
from django.core.management.base import BaseCommand, CommandError, CommandParser

from apps.common.sse import DataDecoder
from apps.qiyu import signing
from meow import demo, demo_shop
from meow.schema import migrate


class Command(BaseCommand):
    help = "Signs and sends a visitor's message as 七鱼 would, and prints what comes back. Without --url: to the demo."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("text", nargs="+", help="the visitor's message; several make one conversation")
        parser.add_argument("--url", help="a connection's endpoint_url")
        parser.add_argument("--secret", default=os.environ.get("QIYU_APP_SECRET"), help="(default: $QIYU_APP_SECRET)")
        parser.add_argument("--robot", type=int, default=demo_shop.ROBOT_ID, metavar="ID")
        parser.add_argument("--visitor", metavar="ID", help="the foreignId")
        parser.add_argument("--source", type=int, choices=[0, 1, 2], default=2, help="sourceType (default: 2, a test)")
        parser.add_argument("--port", type=int, default=8000, help="the demo's (default: 8000)")
        parser.add_argument("--query-form", action="store_true", help="sign in the URL, not in headers")
        parser.add_argument("--raw", action="store_true", help="print the frames as they come")

    def handle(self, *args: Any, text: list[str], url: str | None, secret: str | None, **options: Any) -> None:
        if url and not secret:
            raise CommandError("With --url, give the connection's App Secret in --secret or QIYU_APP_SECRET.")
        if not url:
            migrate()
            connection = demo.qiyu_connection()
            if connection is None:
                raise CommandError("There is no demo here. Run `meow serve --demo`, or give --url and --secret.")
            url, secret = (
                f"http://127.0.0.1:{options['port']}{connection.path}",
                secret or connection.app_secret.reveal(),
            )
        history: list[dict[str, Any]] = []
        visit = {"robotId": options["robot"], "sourceType": options["source"], "sessionId": secrets.randbits(48)}
        visit |= {"foreignId": options["visitor"], "historyMsg": history}
        for question in text:
            self.stdout.write(f"> {question}")
            visit |= {"question": question, "questionUid": secrets.token_hex(16), "msgTime": int(time.time() * 1000)}
            try:
                answer = self._send(url, str(secret), json.dumps(visit).encode(), options)
            except (httpx2.HTTPError, httpx2.InvalidURL) as error:
                raise CommandError(f"The endpoint cannot be reached ({error}). Is `meow serve` running?") from None
            history.append({"role": "user", "content": question, "mType": 1})
            history.append({"role": "assistant", "content": answer, "mType": 110})

    def _send(self, url: str, secret: str, body: bytes, options: dict[str, Any]) -> str:
        headers, query = {"Content-Type": "application/json;charset=UTF-8"}, None
        if options["query_form"]:
            query = signing.signed_query(secret, body)
        else:
            nonce, moment = secrets.token_hex(16), str(int(time.time()))
            headers |= {"nonce": nonce, "time": moment, "checksum": signing.checksum(secret, nonce, moment)}
        with httpx2.stream(
            "POST", url, content=body, headers=headers, params=query, timeout=60, trust_env=False
        ) as reply:
            if reply.status_code != 200:
                hint = " The connection's recent calls give the cause." if reply.status_code == 401 else ""
                raise CommandError(
                    f"Refused with {reply.status_code}: {reply.read().decode(errors='replace')[:300]}{hint}"
                )
            decoder = DataDecoder()
            events: list[dict[str, Any]] = []
            for received in reply.iter_text():
                arrived = [json.loads(data) for data in decoder.feed(received.encode()) if data != b"[DONE]"]
                for event in arrived:
                    self.stdout.write("" if options["raw"] else _shown(event, events), ending="")
                    events.append(event)
                self.stdout.write(received if options["raw"] else "", ending="")
                self.stdout.flush()
        if not any("completedAt" in event for event in events):
            raise CommandError("The reply has no completed message. Is this a connection's endpoint_url?")
        return next((e["content"] for e in events if e.get("type") == "ANSWER" and "completedAt" in e), "")


def _shown(event: dict[str, Any], earlier: list[dict[str, Any]]) -> str:
    kind, content = event.get("type"), event.get("content")
    if kind != "ANSWER":
        return f"[{kind}] {json.dumps(content, ensure_ascii=False)}\n" if kind else ""
    if "completedAt" not in event:
        return str(content)
    streamed = "".join(piece["content"] for piece in earlier if piece.get("type") == "ANSWER")
    return "\n" if streamed == content else f"\n[ANSWER, replacing the above] {content}\n"
