from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError

from apps.common import rotation
from meow.schema import migrate


class Command(BaseCommand):
    help = (
        "Encrypts every stored secret with the current key, while Meow serves. "
        "If the key is a file in the data folder, it makes a new key first."
    )
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        migrate()
        if file := settings.ENCRYPTION_KEY_FILE:
            rotation.add_key(file)
            self.stdout.write(f"The new key is the first line of {file}. The lines below it only decrypt.")
        outcome = rotation.encrypt_again()
        self.stdout.write(f"Secrets encrypted again: {outcome.rotated}.")
        if outcome.unreadable:
            advice = "No key reads these. Add theirs to MEOW_OLD_ENCRYPTION_KEYS, or have them entered again:"
            raise CommandError("\n".join([advice, *outcome.unreadable]))
        self.stdout.write("Every stored secret is under the current key.")
