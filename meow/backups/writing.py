"""Writes one snapshot of the database, and the files that it refers to, while the service runs."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from meow.backups import tables
from meow.backups.manifest import FILE, FORMAT, MANIFEST, ROWS, Contents, Manifest, require_known

_MAX_SNAPSHOTS = 50


def back_up(path: Path) -> Manifest:
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as folder:
        draft = Path(folder, "partial")
        draft.touch(0o600)
        with draft.open("wb") as file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                manifest = _fill(archive)
                archive.writestr(MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    return manifest


def _fill(archive: ZipFile) -> Manifest:
    """Files go first. If one has gone since the snapshot began, a newer snapshot no longer refers to it.

    A stored file never changes, so each round copies only what is new. One that two snapshots miss was lost before.
    """
    copied: set[str] = set()
    missed_before: set[str] = set()
    for _round in range(_MAX_SNAPSHOTS):
        with _snapshot():
            started, loader = timezone.now(), MigrationLoader(connection)
            applied = sorted(loader.applied_migrations)
            if not any(app == "knowledge" for app, _name in applied):
                raise CommandError("This database holds no Meow data. Check MEOW_DATA_DIR and DATABASE_URL.")
            require_known(applied, loader)
            registry = loader.project_state([key for key in applied if key in loader.graph.nodes]).apps
            wanted = tables.stored_files(registry)
            copied |= {name for name in wanted - copied if _copy(name, archive)}
            if (missing := wanted - copied) <= missed_before:
                contents = {name: _dump(name, table, archive) for name, table in tables.tables_of(registry).items()}
                unreadable = tables.count_unreadable_secrets(registry)
                return Manifest(FORMAT, started, applied, contents, len(wanted & copied), sorted(missing), unreadable)
            missed_before = missing
    raise CommandError("Documents are being replaced faster than they can be copied. Try again later.")


@contextmanager
def _snapshot() -> Iterator[None]:
    """Not `atomic`, which on SQLite takes the write lock."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            cursor.execute("SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0")
        else:
            cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _copy(name: str, archive: ZipFile) -> bool:
    try:
        file = default_storage.open(name)
    except FileNotFoundError:
        return False
    with file, archive.open(FILE.format(name), "w", force_zip64=True) as member:
        shutil.copyfileobj(file, member)
    return True


def _dump(name: str, table: tables.Table, archive: ZipFile) -> Contents:
    with archive.open(ROWS.format(name), "w", force_zip64=True) as member:
        return Contents(list(tables.columns_of(table)), tables.dump(table, member))
