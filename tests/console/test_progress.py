import json

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from apps.knowledge.models import Document
from apps.tenants.models import Membership
from tests.support.console import session_of, user_of
from tests.support.knowledge import DOCUMENTS, add, settled, upload
from tests.support.tenants import TenantApi
from tests.support.waiting import PATIENCE


def open_socket(server, user, origin=None, path="/console/documents/progress/", language="zh-hans"):
    cookie = f"sessionid={session_of(user) if user else 'none'}; django_language={language}"
    address = server.url.replace("http", "ws") + path
    return connect(address, origin=origin or server.url, additional_headers={"Cookie": cookie}, proxy=None)


def watch(socket, *ids):
    socket.send(json.dumps({"watch": ids}))
    return json.loads(socket.recv(PATIENCE))


def test_it_follows_a_document_to_the_end(server, tenant):
    document_id = add(tenant)
    tenant.rows(Document).update(status="processing", progress=40)
    with open_socket(server, user_of(tenant, "viewer")) as socket:
        (state,) = watch(socket, document_id)["documents"]
        assert (state["busy"], state["progress"], state["label"]) == (True, 40, "处理中")
        tenant.expect(200, "POST", f"{DOCUMENTS}/{document_id}/retry")
        while state["busy"]:
            (state,) = json.loads(socket.recv(PATIENCE))["documents"]
        assert (state["status"], state["chunks"]) == ("ready", 1)


def test_it_names_a_failure_in_the_chosen_language_and_only_to_its_tenant(server, tenant):
    document_id = settled(tenant, upload(tenant, "a.pdf", b"%PDF-1.4 cut short").json()["id"])["id"]
    with open_socket(server, tenant.owner.user, language="en") as socket:
        assert "damaged" in watch(socket, document_id)["documents"][0]["problem"]
    with open_socket(server, TenantApi.new(server.url).owner.user) as socket:
        assert watch(socket, document_id) == {"documents": [], "gone": [document_id]}


def test_strangers_other_sites_and_other_paths_are_refused(server, tenant):
    owner = tenant.owner.user
    for user, options in ((None, {}), (owner, {"origin": "http://127.0.0.1:1"}), (owner, {"path": "/console/"})):
        with pytest.raises(InvalidStatus, match="403"), open_socket(server, user, **options):
            pass


def test_it_closes_on_a_member_who_is_removed(server, tenant):
    document_id, viewer = add(tenant), user_of(tenant, "viewer")
    tenant.rows(Document).update(status="processing")
    with open_socket(server, viewer) as socket:
        watch(socket, document_id)
        tenant.rows(Membership).filter(user=viewer).delete()
        with pytest.raises(ConnectionClosed, match="4403"):
            socket.recv(PATIENCE)


def test_it_closes_on_a_bad_message(server, tenant):
    for message in ("{", "[]", '{"watch": ["x"]}', b"\0"):
        with open_socket(server, tenant.owner.user) as socket, pytest.raises(ConnectionClosed, match="4400"):
            socket.send(message)
            socket.recv(PATIENCE)
