import html
import re

import pytest
from django.utils import timezone

from apps.common.ids import new_id
from apps.tenants import audit
from apps.tenants.actions import create_login
from apps.tenants.audit import Actor
from apps.tenants.models import Invitation, Membership, Tenant, User
from tests.support.browser import Browser

PASSWORDS = {"password1": "correct horse 喵", "password2": "correct horse 喵"}


def invite(owner, role="editor"):
    owner.submit("/console/members/add/", name="小王", role=role)
    return re.search(r"/console/join/[\w-]{40,}/", owner.last.text)[0]


def page_of(tenant, browser):
    return f"/console/members/{tenant.rows(Membership).get(user=browser.user).pk}/"


def test_a_new_user_joins_once_by_a_link_that_is_not_kept(tenant, browse, server):
    owner, name = browse(tenant), new_id().hex
    link = invite(owner, "viewer")
    with Browser(server.url) as guest:
        assert not guest.submit(link, username=owner.user.username, **PASSWORDS)
        kept = str(list(tenant.rows(Invitation).values())) + owner.get("/console/members/").text + server.log
        assert "小王" in kept and link.split("/")[3] not in kept
        assert guest.submit(link, username=name, is_staff="on", role="owner", **PASSWORDS)
        assert name in guest.get("/console/members/").text
        assert guest.get(link).status_code == 404
    assert tenant.rows(Membership).get(user__username=name).role == "viewer"
    assert not User.objects.get(username=name).is_staff


def test_an_existing_user_joins_but_not_staff_or_a_member(tenant, browse):
    owner = browse(tenant)
    link = invite(owner, "viewer")
    staff, guest = browse(user=create_login("staff", staff=True).user), browse(user=create_login("guest").user)
    assert not staff.submit(link) and "A staff account cannot" in staff.last.text
    assert not owner.submit(link) and "already a member" in owner.last.text
    assert guest.submit(link)
    assert list(tenant.rows(Membership).values_list("user", "role")) == [
        (owner.user.pk, "owner"),
        (guest.user.pk, "viewer"),
    ]


@pytest.mark.parametrize("end", ["revoked", "expired", "demoted", "removed", "suspended"])
def test_an_invitation_dies(tenant, browse, end):
    first, maker = browse(tenant), browse(tenant, "editor")
    assert first.submit(page_of(tenant, maker), role="owner")
    link = invite(maker)
    assert first.get(link).status_code == 200
    if end == "revoked":
        token = {"csrfmiddlewaretoken": first.cookies["csrftoken"]}
        first.post(f"/console/invitations/{tenant.rows(Invitation).get().pk}/revoke/", data=token)
    elif end == "expired":
        tenant.rows(Invitation).update(expires_at=timezone.now())
    elif end == "demoted":
        assert first.submit(page_of(tenant, maker), role="editor")
        assert first.submit(page_of(tenant, maker), role="owner")
    elif end == "removed":
        assert first.submit(page_of(tenant, maker) + "delete/")
        assert maker.get("/console/members/").status_code == 403
    else:
        tenant.update(suspended=True)
    assert first.get(link).status_code == 404


def test_the_last_owner_stays_and_others_may_leave(tenant, browse):
    owner, editor = browse(tenant), browse(tenant, "editor")
    assert not owner.submit(page_of(tenant, owner), role="viewer") and "needs an owner" in owner.last.text
    owner.submit("/console/members/leave/")
    owner.submit(page_of(tenant, owner) + "delete/")
    editor.get("/console/members/")
    promotion = {"role": "owner", "csrfmiddlewaretoken": editor.cookies["csrftoken"]}
    assert editor.post(page_of(tenant, editor), data=promotion).status_code == 403
    assert editor.submit("/console/members/leave/")
    assert list(tenant.rows(Membership).values_list("user", "role")) == [(owner.user.pk, "owner")]


def test_settings_change_and_the_log_says_so_in_words(tenant, browse):
    owner = browse(tenant)
    assert not owner.submit("/console/workspace/", name="小铺", timezone="Mars/Base")
    assert owner.submit("/console/workspace/", name="小铺", timezone="Asia/Tokyo", rate_limit="0")
    changed = Tenant.objects.get(pk=tenant.id)
    assert (changed.name, changed.timezone, changed.rate_limit > 0) == ("小铺", "Asia/Tokyo", True)
    assert "Changed: name · time zone" in owner.get("/console/audit/?kind=tenant").text
    assert "Changed: name" not in owner.get("/console/audit/?kind=membership").text


def test_the_log_pages_within_its_filter(tenant, browse):
    for number in range(55):
        audit.log(Actor(tenant.id, "甲" if number else "乙"), "conversation.delete", new_id(), f"row-{number}")
    owner = browse(tenant)
    first = owner.get("/console/audit/?actor=甲").text
    second = owner.get("/console/audit/" + html.unescape(re.search(r'rel="next" href="(.+?)"', first)[1])).text
    assert re.findall(r"row-(\d+)", first + second) == [str(number) for number in range(54, 0, -1)]
    assert 'rel="next"' not in second
    assert "row-" not in browse(tenant, "viewer").get("/console/audit/").text
    assert owner.get("/console/audit/?actor=%00&kind=%00&before=x").status_code == 200
