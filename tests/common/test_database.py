from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from tests.support.deployment import POSTGRES_URL


@pytest.mark.skipif(not POSTGRES_URL, reason="needs TEST_DATABASE_URL")
def test_turns_go_on_after_the_database_drops_its_connections(server, tenant):
    logged = len(server.log)
    with ThreadPoolExecutor(8) as pool:  # fills the server's pool with idle connections
        list(pool.map(tenant.get, ["/v1/usage"] * 40))
    tenant.ask()
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
        assert cursor.fetchall()
    turns = [tenant.ask() for _ in range(5)]
    assert [turn.types[-1] for turn in turns] == ["llm_end"] * 5, server.log[logged:]
    assert len(tenant.history()) == 12
