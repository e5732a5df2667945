import pytest
from django.apps import apps
from django.core.exceptions import PermissionDenied, ValidationError

from apps.agents.actions import delete_persona, save_persona
from apps.agents.models import App, Persona
from apps.tenants.models import Membership, Tenant
from apps.tenants.scoping import UnscopedQueryError

TENANT_DATA = [model for model in apps.get_models() if hasattr(model, "tenant_id")]
UNSCOPED = {
    "list": lambda rows: list(rows.all()),
    "filter": lambda rows: rows.filter(name="a").first(),
    "count": lambda rows: rows.count(),
    "values": lambda rows: list(rows.values_list("id").iterator()),
    "update": lambda rows: rows.update(name="a"),
    "delete": lambda rows: rows.all().delete(),
    "get_or_create": lambda rows: rows.get_or_create(name="a"),
    "subquery": lambda rows: list(Tenant.objects.filter(pk__in=rows.values("tenant_id"))),
    "or": lambda rows: list(rows.across_tenants().filter(name="a") | rows.all()),
    "union": lambda rows: list(rows.across_tenants().union(rows.all())),
    "no tenant": lambda rows: rows.for_tenant(None),
}


@pytest.mark.parametrize("model", TENANT_DATA)
def test_every_model_with_a_tenant_needs_a_scope(server, model):
    with pytest.raises(UnscopedQueryError):
        model.objects.exists()


@pytest.mark.parametrize("query", UNSCOPED)
def test_every_kind_of_query_needs_one(server, query):
    with pytest.raises(UnscopedQueryError):
        UNSCOPED[query](Persona.objects)


def test_actions_and_references_stay_within_a_tenant(tenant, new_tenant):
    other = new_tenant()
    theirs = save_persona(other.actor, Persona(tenant_id=other.id), {"name": "p", "prompt": "p"})
    with pytest.raises(PermissionDenied):
        save_persona(tenant.actor, theirs, {"name": "mine"})
    with pytest.raises(PermissionDenied):
        delete_persona(tenant.actor, theirs)
    with pytest.raises(ValidationError):
        App(tenant_id=tenant.id, name="a", persona=theirs).save()
    assert (other.rows(Persona).get().name, tenant.rows(Persona).count()) == ("p", 0)


def test_a_new_tenant_has_an_owner_who_is_not_staff(tenant):
    membership = tenant.rows(Membership).get()
    assert (membership.role, membership.user.is_staff) == ("owner", False)
    assert membership.user.check_password(tenant.owner.password)
