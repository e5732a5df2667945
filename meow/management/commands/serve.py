import resource
import signal
import socket
import sys
from contextlib import nullcontext, suppress
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import connection

from meow.demo import prepare_demo
from meow.schema import migrate
from meow.servers import run_daphne, run_uvicorn
from meow.shared_metrics import shared_metrics
from meow.supervisor import WorkerSupervisor


class Command(BaseCommand):
    help = "Migrates the database, then runs the web server and a Celery worker until SIGTERM or Ctrl-C."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="address to listen on (default: 127.0.0.1)")
        parser.add_argument("--port", type=int, default=8000, help="(default: 8000)")
        parser.add_argument("--workers", type=int, default=1, metavar="N", help="web processes; over 1 needs REDIS_URL")
        parser.add_argument("--server", choices=["uvicorn", "daphne"], default="uvicorn")
        parser.add_argument("--no-worker", action="store_true", help="run no Celery worker")
        parser.add_argument("--demo", action="store_true", help="make a staff login and a sample shop, once")

    def handle(self, *args: Any, host: str, port: int, workers: int, server: str, **options: Any) -> None:
        _check_workers(workers, server)
        _check_address(host, port)
        migrate()
        shown_host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        origin = f"http://[{shown_host}]:{port}" if ":" in shown_host else f"http://{shown_host}:{port}"
        self.stdout.write(f"Meow is starting at {origin} with its data in {settings.DATA_DIR}")
        if options["demo"]:
            self.stdout.write(prepare_demo(origin))
        self.stdout.flush()
        connection.close()
        _allow_many_sockets()
        # uvicorn raises the signal again once it has stopped. Exiting normally lets the worker be stopped too.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        with nullcontext() if options["no_worker"] else WorkerSupervisor():
            if server == "uvicorn":
                with shared_metrics() if workers > 1 else nullcontext():
                    run_uvicorn(host, port, workers)
            else:
                run_daphne(host, port)


def _check_workers(workers: int, server: str) -> None:
    if workers < 1:
        raise CommandError("--workers must be 1 or more.")
    if workers > 1 and server == "daphne":
        raise CommandError("daphne runs as one process. Leave out --workers, or use uvicorn.")
    if workers > 1 and not settings.REDIS_URL:
        raise CommandError("More than one web worker needs REDIS_URL, so that rate limits count across them.")


def _check_address(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        raise CommandError(f"Cannot listen on {host}:{port} ({error}). Choose another with --port.") from None


def _allow_many_sockets() -> None:
    # A stream holds two: its client's and its model's.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * settings.MAX_STREAMS + 4096
    with suppress(ValueError, OSError):
        limit = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, limit), hard))
