"""Runs the web server until a signal, and then stops it in order."""

import asyncio
import sys
from contextlib import suppress
from typing import Any

import uvicorn
from django.conf import settings
from uvicorn.supervisors import Multiprocess

from apps.common import shutdown
from apps.knowledge.console.progress import MAX_MESSAGE_BYTES
from meow.http_protocol import HttpProtocol

_BACKLOG = 4096


class _Processes(Multiprocess):
    def terminate_all(self) -> None:
        super().terminate_all()
        for listener in self.sockets:  # left open, it would take connections that nobody answers
            listener.close()


def run_uvicorn(host: str, port: int, workers: int) -> None:
    config = uvicorn.Config(
        "meow.asgi:application",
        host=host,
        port=port,
        workers=workers,
        backlog=_BACKLOG,
        loop="uvloop",
        http=HttpProtocol,
        ws="websockets-sansio",
        ws_max_size=MAX_MESSAGE_BYTES,
        lifespan="on",
        log_config=None,
        access_log=False,
        proxy_headers=False,  # meow.asgi reads them
        server_header=False,
        timeout_keep_alive=75,  # longer than proxies and client libraries keep an idle connection
        timeout_worker_healthcheck=30,  # on a busy machine, a process that is still loading would be killed
        timeout_lame_duck=1,  # replies close their connections first, so a proxy sends nothing into a closing one
        timeout_graceful_shutdown=settings.SHUTDOWN_TIMEOUT + shutdown.WIND_UP_SECONDS,
    )
    with suppress(KeyboardInterrupt):
        if workers > 1:
            _Processes(config, sockets=[config.bind_socket()]).run()
            return
        server = uvicorn.Server(config)
        server.run()
        if not server.started:
            sys.exit(1)


def run_daphne(host: str, port: int) -> None:
    # Imported late: daphne installs Twisted's reactor as it loads.
    from daphne.endpoints import build_endpoint_description_strings
    from daphne.server import Server
    from daphne.ws_protocol import WebSocketProtocol
    from twisted.internet.defer import Deferred

    from meow.asgi import application

    class DrainingServer(Server):
        def listen_success(self, port: Any) -> None:
            self._port = port
            super().listen_success(port)

        def kill_all_applications(self) -> Any:
            kill = super().kill_all_applications
            return Deferred.fromFuture(asyncio.ensure_future(self._drain())).addBoth(lambda _: kill())

        async def _drain(self) -> None:
            self._port.stopListening()
            shutdown.begin()
            requests = [
                details["application_instance"]
                for protocol, details in self.connections.items()
                if "application_instance" in details and not isinstance(protocol, WebSocketProtocol)
            ]
            if requests:
                await asyncio.wait(requests, timeout=settings.SHUTDOWN_TIMEOUT + shutdown.WIND_UP_SECONDS)
            await shutdown.finish()

    (endpoint,) = build_endpoint_description_strings(host=host, port=port)
    DrainingServer(application, endpoints=[f"{endpoint}:backlog={_BACKLOG}"], server_name="").run()
