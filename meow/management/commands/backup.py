from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from meow import environment as env
from meow.backups.command import ArchiveCommand
from meow.backups.writing import back_up


class Command(ArchiveCommand):
    help = "Writes the database and the uploads to one new archive. It works while the server runs."

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        if file.exists():
            raise CommandError(f"{file} already exists. Give the name of a new file.")
        manifest = back_up(file)
        self.warn_of_gaps(manifest)
        key = "MEOW_ENCRYPTION_KEY" if env.text("MEOW_ENCRYPTION_KEY") else settings.DATA_DIR / "encryption.key"
        self.stdout.write(f"Wrote {manifest.summary} to {file}.")
        self.stdout.write(f"A restore needs the encryption key, which is not in the archive. Keep {key} apart from it.")
        if manifest.missing_files:  # a scheduled backup must not pass for a whole one
            raise CommandError("The archive lacks uploads. Check MEOW_UPLOAD_DIR or the MEOW_S3_ settings.")
