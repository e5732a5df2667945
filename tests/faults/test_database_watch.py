import socket
from concurrent.futures import ThreadPoolExecutor
from weakref import WeakSet

import psycopg
import pytest

from apps.common.postgresql import watch as watching
from tests.support.deployment import POSTGRES_URL


@pytest.mark.skipif(not POSTGRES_URL, reason="needs PostgreSQL")
def test_a_server_that_is_slow_to_connect_is_down_only_if_it_answers_nobody(monkeypatch):
    monkeypatch.setattr(watching, "_connections", WeakSet())  # spares other tests' connections
    watch = watching.Watch()
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        ThreadPoolExecutor(1) as prober,
        watching.WatchedConnection.connect(POSTGRES_URL, autocommit=True) as pooled,
    ):
        watch._parameters = {"host": "127.0.0.1", "port": silent.getsockname()[1]}
        probe = prober.submit(watch.probe)
        with silent.accept()[0]:
            pooled.execute("SELECT 1")
            probe.result()
        assert not watch.outage
        assert pooled.execute("SELECT 1").fetchone() == (1,)

        watch.probe()
        assert watch.outage
        with pytest.raises(psycopg.OperationalError):
            pooled.execute("SELECT 1")
