import threading

import pytest

from tests.support.embedder import ScriptedEmbedder
from tests.support.knowledge import DOCUMENTS, add, chunks, ready, sections, settled
from tests.support.mock_server import STALL, Reply
from tests.support.waiting import eventually


@pytest.fixture
def embedder():
    with ScriptedEmbedder() as scripted:
        yield scripted


def test_a_file_survives_a_killed_worker_but_not_three(deploy, embedder):
    server = deploy(**embedder.settings, MEOW_JOB_LEASE=1, MEOW_EMBEDDING_BATCH=250).start()
    shop = server.create_tenant()
    stalling = {"PX00300", "fatal"}
    embedder.rule = lambda texts: any(word in "".join(texts) for word in stalling) and Reply([STALL])
    survivor, doomed = (shop.create(DOCUMENTS, text=text)["id"] for text in (sections(600), "fatal"))

    def times_sent(word):
        return sum(word in text for text in embedder.texts)

    with server.worker():
        eventually(lambda: times_sent("PX00300") and times_sent("fatal"))
    halfway = shop.get(f"{DOCUMENTS}/{survivor}")
    assert (halfway["status"], chunks(shop, survivor)) == ("processing", [])
    assert 20 < halfway["progress"] < 99
    stalling.remove("PX00300")
    with server.worker():
        ready(shop, survivor)
        eventually(lambda: times_sent("fatal") == 2)
    assert [text.split()[-1] for text in chunks(shop, survivor)] == [f"PX{n:05}." for n in range(600)]
    assert (times_sent("PX00001"), shop.get("/v1/kb/status")["chunks"]) == (1, 600)
    with server.worker():
        eventually(lambda: times_sent("fatal") == 3)
    with server.worker():
        assert "three times" in settled(shop, doomed)["error"]
        stalling.clear()
        shop.expect(200, "POST", f"{DOCUMENTS}/{doomed}/retry")
        ready(shop, doomed)


def test_one_tenants_bulk_upload_leaves_room_for_another(new_tenant, mock):
    busy, release = new_tenant(), threading.Event()
    mock.script(*[Reply([release], headers={"Content-Type": "text/plain"})] * 5)
    documents = [busy.create(DOCUMENTS, url=mock.url)["id"] for _ in range(5)]
    eventually(lambda: len(mock.requests) >= 2)
    add(new_tenant())
    assert len(mock.requests) == 2
    release.set()
    assert all("no text" in settled(busy, document)["error"] for document in documents)
