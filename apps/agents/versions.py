"""The earlier versions of Apps' and personas' prompts."""

from django.db.models import QuerySet

from apps.agents.models import App, Persona, PromptVersion
from apps.tenants.audit import Actor

MAX_VERSIONS = 50


def versions_of(row: App | Persona) -> QuerySet[PromptVersion]:
    """The newest first."""
    return PromptVersion.objects.for_tenant(row.tenant_id).filter(**_owner(row)).order_by("-created_at", "-id")


def keep_version(actor: Actor, row: App | Persona) -> None:
    """Call it in the transaction that saved the row, whose lock keeps the versions in order."""
    text = row.system_prompt if isinstance(row, App) else row.prompt
    versions = versions_of(row)
    if text != (versions.values_list("text", flat=True).first() or ""):
        PromptVersion(tenant_id=row.tenant_id, text=text, author=actor.name[:200], **_owner(row)).save()
        versions.filter(pk__in=list(versions.values_list("pk", flat=True)[MAX_VERSIONS:])).delete()


def _owner(row: App | Persona) -> dict[str, App | Persona]:
    return {"app" if isinstance(row, App) else "persona": row}
