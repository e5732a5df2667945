import json
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import transaction
from django.utils import translation

from apps.agents.actions import issue_key
from apps.tenants.actions import create_tenant
from apps.tenants.audit import Actor
from meow.schema import migrate

ACTOR = "command line"


class Command(BaseCommand):
    help = "Makes a tenant, its owner's login and a tenant key. The password and the key are shown only now."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--rate-limit", type=int, metavar="N", help="turns a minute; 0 for no limit")
        parser.add_argument("--json", action="store_true", dest="as_json", help="print one line of JSON")

    def handle(self, *args: Any, name: str, rate_limit: int | None, as_json: bool, **options: Any) -> None:
        migrate()
        changes = {"name": name.strip(), **({} if rate_limit is None else {"rate_limit": rate_limit})}
        with translation.override("en"):
            try:
                with transaction.atomic():
                    tenant, owner = create_tenant(ACTOR, changes)
                    _, key = issue_key(Actor(tenant.id, ACTOR), {"name": "default"})
            except ValidationError as problem:
                causes = (f"{field}: {' '.join(why)}" for field, why in problem.message_dict.items())
                raise CommandError(" ".join(causes)) from None
        made = {
            "tenant_id": str(tenant.id),
            "api_key": key,
            "username": owner.user.username,
            "password": owner.password,
        }
        lines = [f"{label:10} {value}" for label, value in made.items()]
        lines.append(f"The owner logs in at {settings.PUBLIC_URL}/console/")
        self.stdout.write(json.dumps(made) if as_json else "\n".join(lines))
