"""Starts the cluster's processes."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import psutil
import psycopg

from benchmarks.cluster.proxy import nginx
from benchmarks.meow_server import MEOW, Installation, Meow, create_tenant, installed_meow, shared_settings
from benchmarks.paced_model import running_model
from benchmarks.processes import Server, is_ready
from benchmarks.report import BenchmarkError
from benchmarks.services import HOST, Service, free_port, postgresql, redis


@dataclass(frozen=True)
class Cluster:
    model: Server
    database: Service
    redis: Service
    proxy: Service
    nodes: list[Service]
    workers: list[Service]
    installation: Installation
    tenant: dict[str, str]

    def at(self, service: Service, api_key: str = "") -> Meow:
        return Meow(server_of(service), api_key or self.tenant["api_key"])

    def connect(self) -> psycopg.Connection[Any]:
        return psycopg.connect(self.database.url, autocommit=True)

    def rows(self, query: str, *values: object) -> list[Any]:
        with self.connect() as connection:
            return connection.execute(query, values).fetchall()


def server_of(service: Service) -> Server:
    return Server(service.url, psutil.Process(service.process.pid))


@contextmanager
def running_cluster() -> Iterator[Cluster]:
    with ExitStack() as stack:
        enter = stack.enter_context
        model, database, cache = enter(running_model()), enter(postgresql()), enter(redis())
        installation = enter(installed_meow(model, postgres=False, **shared_settings(database.url, cache.url)))
        folder = installation.folder
        installation.environment |= {"MEOW_UPLOAD_DIR": str(folder / "uploads"), "MEOW_TRUSTED_PROXIES": HOST}

        def environment(name: str) -> dict[str, str]:
            # PGAPPNAME labels the process's connections in pg_stat_activity.
            return installation.environment | {"MEOW_DATA_DIR": str(folder / name), "PGAPPNAME": name}

        def node(name: str) -> Service:
            port = free_port()
            command = [MEOW, "serve", "--no-worker", "--host", HOST, "--port", str(port)]
            probe = partial(is_ready, port, "/readyz")
            return Service(name, f"http://{HOST}:{port}", command, probe, folder, env=environment(name))

        def worker(name: str) -> Service:
            return Service(
                name, "", [MEOW, "worker"], partial(_is_connected, database, name), folder, env=environment(name)
            )

        nodes = [enter(node(name)) for name in ("web-1", "web-2")]  # together, so that both find the database empty
        for service in nodes:
            service.wait_until_ready()
        workers = [enter(worker(name)) for name in ("worker-1", "worker-2")]
        proxy = enter(nginx(nodes, folder)).wait_until_ready()
        tenant = create_tenant(folder, installation.environment)
        for service in workers:
            service.wait_until_ready()
        cluster = Cluster(model, database, cache, proxy, nodes, workers, installation, tenant)
        if twice := cluster.rows("SELECT app, name FROM django_migrations GROUP BY 1, 2 HAVING count(*) > 1"):
            raise BenchmarkError(f"Both nodes ran these migrations: {twice}")
        yield cluster


def _is_connected(database: Service, name: str) -> bool:
    with psycopg.connect(database.url) as connection:
        return bool(connection.execute("SELECT 1 FROM pg_stat_activity WHERE application_name = %s", [name]).rowcount)
