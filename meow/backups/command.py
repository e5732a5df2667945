from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError, InterfaceError

from apps.common.storage import StorageDownError
from meow.backups.manifest import Manifest


class ArchiveCommand(BaseCommand):
    """What `backup` and `restore` share."""

    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except StorageDownError as error:
            raise CommandError(f"Cannot use the storage of uploads ({error.__cause__}).") from None
        except (DatabaseError, InterfaceError) as error:
            raise CommandError(f"The database failed ({error}).") from None
        except OSError as error:
            raise CommandError(f"Cannot use {options['file']} ({error}).") from None

    def warn_of_gaps(self, manifest: Manifest) -> None:
        if missing := manifest.missing_files:
            self.stderr.write(f"{len(missing)} uploads were missing from storage, such as {missing[0]}.")
        if count := manifest.unreadable_secrets:
            self.stderr.write(f"{count} secrets could not be read with the MEOW_ENCRYPTION_KEY of the backup.")
