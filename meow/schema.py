"""Brings the database up to date before a command uses it."""

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock


def migrate() -> None:
    try:
        with FileLock(settings.DATA_DIR / "migrate.lock"):
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", interactive=False, verbosity=0)
    except OperationalError as error:
        setting = "DATABASE_URL" if settings.DATABASE_URL else "MEOW_DATA_DIR"
        raise CommandError(f"Cannot use the database ({error}). Check {setting}.") from None
