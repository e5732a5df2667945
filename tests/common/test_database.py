import pytest
from django.db import connection

from tests.support.deployment import POSTGRES_URL
from tests.support.model import DEFAULT_REPLY


@pytest.mark.skipif(not POSTGRES_URL, reason="needs TEST_DATABASE_URL")
def test_turns_go_on_after_the_database_drops_its_connections(tenant):
    tenant.ask()
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
        assert cursor.fetchall()
    assert [tenant.ask().reply for _ in range(5)] == [DEFAULT_REPLY] * 5
    assert len(tenant.history()) == 12
