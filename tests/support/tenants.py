from apps.agents.actions import issue_key
from apps.tenants.actions import create_tenant, update_tenant
from apps.tenants.audit import Actor
from tests.support.client import Api


class TenantApi(Api):
    """A tenant key's client, for a tenant whose rows this process can reach too."""

    @classmethod
    def new(cls, url, **fields):
        tenant, owner = create_tenant("tests", {"name": "Shop", **fields})
        actor = Actor(tenant.id, "tests")
        client = cls(url, issue_key(actor, {"name": "first"})[1])
        client.id, client.actor, client.owner = tenant.id, actor, owner
        return client

    def update(self, **fields):
        """Changes what only staff may change."""
        update_tenant(self.actor, fields)

    def rows(self, model):
        return model.objects.for_tenant(self.id).order_by("id")
