import pytest
from django.contrib import admin

from apps.tenants.actions import create_login
from tests.support.browser import Browser


@pytest.fixture(scope="module")
def staff(server):
    login = create_login("staff", staff=True)
    with Browser(server.url) as browser:
        assert browser.log_in(login.user.username, login.password)
        yield browser


def test_every_list_opens_for_staff_and_for_no_tenant(server, staff, tenant):
    with Browser(server.url) as owner:
        assert not owner.log_in(tenant.owner.user.username, tenant.owner.password)
        for model in admin.site._registry:
            page = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
            assert (staff.get(page).status_code, owner.get(page).status_code) == (200, 302)


def test_staff_suspend_a_tenant_and_it_is_audited(staff, tenant):
    page = f"/admin/tenants/tenant/{tenant.id}/change/"
    form = {"name": "Shop", "timezone": "Asia/Shanghai", "rate_limit": 600}
    assert staff.submit(page, **form, suspended="on")
    assert tenant.post_turn().status_code == 401
    assert staff.submit(page, **form)
    entry = tenant.get("/v1/audit")["results"][0]
    assert (entry["action"], entry["changed"], entry["actor"][:5]) == ("tenant.update", ["suspended"], "staff")


def test_the_page_for_deleting_a_tenants_owner_opens(staff, tenant):
    assert staff.get(f"/admin/tenants/user/{tenant.owner.user.id}/delete/").status_code == 200
