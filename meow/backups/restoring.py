"""Loads an archive into an empty database. One transaction holds the schema and the rows, so a failure leaves none."""

import io
import re
import zlib
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import msgspec
from django.apps.registry import Apps
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.core.management.color import no_style
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from apps.common.ids import new_id
from apps.common.storage import StorageDownError
from apps.knowledge.models import Job, KnowledgeState
from meow.backups import tables
from meow.backups.manifest import FILE, ROWS, Manifest, read_manifest, require_known

_STORED_NAME = re.compile(r"[0-9a-f-]{36}/\w+", re.ASCII)
_DAMAGE = (BadZipFile, zlib.error, EOFError, LookupError, ValueError, NotImplementedError, msgspec.DecodeError)


def restore(path: Path, accept_unreadable_secrets: bool = False) -> Manifest:
    try:
        with ZipFile(path) as archive, ExitStack() as undo:
            manifest = read_manifest(archive)
            # SQLite alters tables only with its checks off, and cannot turn them off inside a transaction.
            with connection.constraint_checks_disabled(), transaction.atomic():
                registry = _create_schema(manifest)
                _load_rows(archive, manifest, registry)
                if not accept_unreadable_secrets:
                    _require_key(manifest, registry)
                for name in tables.stored_files(registry) - set(manifest.missing_files):
                    _store(archive, name, undo)
                _bring_up_to_date()
            undo.pop_all()
    except _DAMAGE as error:
        raise CommandError(f"{path} is damaged, cut short or not a Meow backup ({error}).") from None
    return manifest


def _create_schema(manifest: Manifest) -> Apps:
    if connection.introspection.table_names():
        raise CommandError(
            "The database is not empty. Set MEOW_DATA_DIR to a new folder or DATABASE_URL to a new database, "
            "and restore before Meow first starts there."
        )
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0")
    executor = MigrationExecutor(connection)
    require_known(manifest.migrations, executor.loader)
    every_step = executor.migration_plan(executor.loader.graph.leaf_nodes())
    plan = [step for step in every_step if (step[0].app_label, step[0].name) in manifest.migrations]
    return executor.migrate([], plan).apps


def _load_rows(archive: ZipFile, manifest: Manifest, registry: Apps) -> None:
    connection.check_constraints()  # defers them all again: on PostgreSQL, migrations made some immediate
    known = tables.tables_of(registry)
    if different := known.keys() ^ manifest.tables.keys():
        raise ValueError(f"its migrations and its tables disagree about {min(different)}")
    for name, contents in manifest.tables.items():
        if set(contents.columns) != tables.columns_of(known[name]).keys():
            raise ValueError(f"the columns of {name} are not those of its migrations")
        with io.BufferedReader(archive.open(ROWS.format(name))) as member:  # type: ignore[type-var]
            try:
                count = tables.load(known[name], contents.columns, member)
            except DatabaseError as error:
                raise CommandError(f"The database refused a row of {name}: {str(error).splitlines()[0]}") from None
        if count != contents.rows:
            raise ValueError(f"{name} has {count} of {contents.rows} rows")
    connection.check_constraints()
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(known.values())):
            cursor.execute(statement)


def _require_key(manifest: Manifest, registry: Apps) -> None:
    if count := tables.count_unreadable_secrets(registry):
        raise CommandError(
            f"{count} stored secrets cannot be read with this encryption key "
            f"({manifest.unreadable_secrets} were unreadable when the backup was made). Set MEOW_ENCRYPTION_KEY as it "
            "was where the backup was made, with any old keys; if it was not set there, the key is in encryption.key "
            "in that data folder. If the key is lost, add --accept-unreadable-secrets, and have them entered again."
        )


def _store(archive: ZipFile, name: str, undo: ExitStack) -> None:
    if not _STORED_NAME.fullmatch(name):
        raise ValueError(f"{name!r} is not the name of an upload")
    entry = archive.getinfo(FILE.format(name))
    if default_storage.exists(name):
        if default_storage.size(name) == entry.file_size:
            return  # the storage is the one that was backed up, and a stored file never changes
        default_storage.delete(name)
    undo.callback(_remove, name)
    with archive.open(entry) as member:
        default_storage.save(name, File(member))


def _remove(name: str) -> None:
    with suppress(StorageDownError):  # the next attempt finds the file and keeps it
        default_storage.delete(name)


def _bring_up_to_date() -> None:
    def settle(action: str, *_: Any) -> None:
        if action == "apply_success":  # PostgreSQL alters no table whose rows have checks pending
            connection.check_constraints()

    executor = MigrationExecutor(connection, settle)
    executor.migrate(executor.loader.graph.leaf_nodes())
    call_command("migrate", interactive=False, verbosity=0)  # adds the permissions of newer models
    states = KnowledgeState.objects.across_tenants()
    for pk in list(states.values_list("pk", flat=True)):
        states.filter(pk=pk).update(epoch=new_id())
    # A job that was under way counts as tried once, so that its chunks are tidied away.
    jobs = Job.objects.across_tenants()
    jobs.filter(attempts__gt=1).update(attempts=1)
    jobs.update(token=None, due_at=timezone.now())
