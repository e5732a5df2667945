from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from meow import environment as env
from meow.backups.command import ArchiveCommand
from meow.backups.restoring import restore


class Command(ArchiveCommand):
    help = "Loads an archive of `meow backup` into an empty database."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--accept-unreadable-secrets", action="store_true", help="if the encryption key is lost")

    def handle(self, *args: Any, file: Path, accept_unreadable_secrets: bool, **options: Any) -> None:
        manifest = restore(file, accept_unreadable_secrets)
        self.warn_of_gaps(manifest)
        self.stdout.write(f"Restored {manifest.summary}, as of {manifest.created_at:%Y-%m-%d %H:%M:%S} UTC.")
        if env.text("MEOW_ENCRYPTION_KEY"):
            self.stdout.write("Keep MEOW_ENCRYPTION_KEY set to the same value wherever Meow runs on this data.")
