"""The operator's own tables, which belong to no tenant."""

from django.core.validators import URLValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class SiteSettings(models.Model):
    """There is at most one row."""

    id = models.SmallIntegerField(primary_key=True, default=1, editable=False)
    icp_filing = models.CharField(
        _("ICP filing number"), max_length=100, blank=True, help_text=_("It links to the ministry's register.")
    )
    model_filing = models.CharField(
        _("model filing"), max_length=200, blank=True, help_text=_("The name and filing number of the model in use.")
    )
    terms_url = models.CharField(
        _("link to the terms of service"),
        max_length=500,
        blank=True,
        validators=[URLValidator(["http", "https"])],
        help_text=_("A full address, starting with https://."),
    )


class Heartbeat(models.Model):
    """When any worker last swept. There is at most one row."""

    id = models.SmallIntegerField(primary_key=True, default=1)
    at = models.DateTimeField()

    @staticmethod
    def beat() -> None:
        Heartbeat.objects.bulk_create(
            [Heartbeat(at=timezone.now())], update_conflicts=True, update_fields=["at"], unique_fields=["id"]
        )


class TenantDeletion(models.Model):
    """The order to delete the tenant with this id. It stays afterwards, to give the ledger's rows a name."""

    id = models.UUIDField(primary_key=True)
    name = models.CharField(max_length=100)
    ordered_by = models.CharField(max_length=200)
    ordered_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(null=True, default=timezone.now)  # a worker's lease, while it runs; none when done
