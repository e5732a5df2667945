"""Django's PostgreSQL backend, with a pool that refuses at once during an outage and recovers at once after it."""

import time
from typing import Any

import psycopg
from django.db.backends.postgresql import base
from psycopg_pool import PoolTimeout

from apps.common.postgresql.watch import WatchedConnection, waiting_since, watch

_POOL_PATIENCE = 5
_POOL_OPTIONS = {
    "connection_class": WatchedConnection,
    "timeout": 0.5,  # between two looks at the watch
    "reconnect_timeout": 1,  # the next caller starts afresh, where the pool would pause longer and longer
}


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, settings_dict: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        if isinstance(pool_options := settings_dict["OPTIONS"].get("pool"), dict):
            pool_options.update(_POOL_OPTIONS)
        super().__init__(settings_dict, *args, **kwargs)

    def get_new_connection(self, conn_params: Any) -> Any:
        if not self.pool:
            return super().get_new_connection(conn_params)
        watch.follow(conn_params)
        connection = self._take_from_pool(conn_params)
        try:
            self.pool.check_connection(connection)
        except psycopg.OperationalError:
            # The pool's own check would find the dead ones one by one, and pause longer after each.
            self.pool.putconn(connection)
            self.pool.drain()
            return self._take_from_pool(conn_params)
        return connection

    def _take_from_pool(self, conn_params: Any) -> Any:
        started = waiting_since[self] = time.monotonic()
        try:
            while not (outage := watch.outage):
                try:
                    return super().get_new_connection(conn_params)
                except PoolTimeout:
                    if time.monotonic() - started > _POOL_PATIENCE:
                        raise
            raise psycopg.OperationalError(outage)
        finally:
            del waiting_since[self]
