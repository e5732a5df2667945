"""What an archive says about itself. See docs/backups.md."""

from datetime import datetime
from zipfile import ZipFile

import msgspec
from django.core.management import CommandError
from django.db.migrations.loader import MigrationLoader

FORMAT = 1
MANIFEST, ROWS, FILE = "manifest.json", "tables/{}.jsonl", "files/{}"


class Contents(msgspec.Struct):
    columns: list[str]
    rows: int


class Versioned(msgspec.Struct):
    format: int


class Manifest(Versioned):
    created_at: datetime
    migrations: list[tuple[str, str]]
    tables: dict[str, Contents]
    files: int
    missing_files: list[str]
    unreadable_secrets: int

    @property
    def summary(self) -> str:
        return f"{sum(table.rows for table in self.tables.values()):,} rows and {self.files:,} files"


def read_manifest(archive: ZipFile) -> Manifest:
    text = archive.read(MANIFEST)
    if (found := msgspec.json.decode(text, type=Versioned).format) > FORMAT:
        raise CommandError(f"The archive has format {found}, from a newer Meow. Upgrade Meow first.")
    return msgspec.json.decode(text, type=Manifest)


def require_known(migrations: list[tuple[str, str]], loader: MigrationLoader) -> None:
    if unknown := sorted(set(migrations) - set(loader.disk_migrations)):
        raise CommandError(f"The data comes from a newer Meow (migration {'.'.join(unknown[0])}). Upgrade Meow first.")
