import threading

import pytest

from tests.support.embedder import ScriptedEmbedder
from tests.support.knowledge import DOCUMENTS, FAQS, add, embedded, find, found, ready, sections
from tests.support.mock_server import STALL
from tests.support.model import fails
from tests.support.waiting import eventually

KEY = "embedding-secret-2468"


@pytest.fixture(scope="module")
def embedding_server(deploy):
    with ScriptedEmbedder() as embedder:
        server = deploy(**embedder.settings, MEOW_EMBEDDING_API_KEY=KEY, MEOW_JOB_LEASE=2).start(worker=True)
        server.embedder, server.key = embedder, server.create_tenant().key
        yield server


@pytest.fixture
def embedder(embedding_server):
    return embedding_server.embedder.reset()


@pytest.fixture
def shop(embedding_server, embedder):
    yield embedding_server.api(embedding_server.key)
    api = embedding_server.api(embedding_server.key)
    for path in (DOCUMENTS, FAQS):
        for row in api.get(path)["results"]:
            api.delete(f"{path}/{row['id']}")
    assert "Traceback" not in embedding_server.log and KEY not in embedding_server.log


def test_chunks_go_in_batches_and_only_changed_ones_go_again(shop, embedder):
    text = sections(23) + "# A\nkitten\n# B\npuppy"
    document = add(shop, text)
    assert sorted(len(request.json["input"]) for request in embedder.requests) == [5, 10, 10]
    assert embedder.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert [find(shop, word)[0]["seq"] for word in ("feline", "canine")] == [23, 24]
    embedder.reset()
    shop.expect(200, "PUT", f"{DOCUMENTS}/{document}", {"text": "# C\nparrot\n" + text})
    ready(shop, document)
    assert [text.split()[-1] for text in embedder.texts] == ["parrot"]
    assert [find(shop, word)[0]["seq"] for word in ("avian", "feline")] == [0, 24]


def test_passing_failures_are_retried_and_long_input_is_cut(shop, embedder):
    embedder.script(fails(429), fails(503))
    embedder.rule = lambda texts: len("".join(texts)) > 200 and fails(400)
    document = add(shop, f"# A\nkitten {'and more ' * 30}\n# B\npuppy")
    assert shop.get("/v1/kb/status")["awaiting_vectors"] == 0
    assert found(shop, "feline") == found(shop, "canine") == [document]


@pytest.mark.parametrize("refusal", [fails(400), fails(400, code="data_inspection_failed")])
def test_a_text_that_is_refused_holds_up_no_other(shop, embedder, refusal):
    embedder.rule = lambda texts: "forbidden" in "".join(texts) and refusal
    document = add(shop, "# A\nforbidden fruit\n# B\nkitten")
    faq = shop.create(FAQS, question="forbidden", answer="a", phrasings=["puppy"])["id"]
    embedded(shop)
    assert [found(shop, word)[0] for word in ("feline", "canine", "fruit")] == [document, faq, document]


def test_keywords_answer_in_an_outage_and_vectors_follow_it(shop, embedder):
    embedder.rule = lambda texts: fails(400, message=f"no such model for {KEY}")
    document = add(shop, "kitten")
    status = shop.get("/v1/kb/status")
    assert status["awaiting_vectors"] == 1 and "refuses" in status["embedding_problem"]
    assert (found(shop, "kitten"), found(shop, "feline")) == ([document], [])
    embedder.reset()
    embedded(shop)
    assert (found(shop, "feline"), shop.get("/v1/kb/status")["embedding_problem"]) == ([document], None)


def test_a_slow_query_embedding_is_given_up(shop, embedder):
    document = add(shop, "kitten")
    embedder.rule = lambda texts: embedder.vectors(texts, after=STALL)
    assert shop.ask("kitten").cited == [document]
    eventually(embedder.requests[-1].hung_up.is_set)


def test_a_rename_during_embedding_is_not_lost(shop, embedder):
    document, release = add(shop, "Food.", title="kitten"), threading.Event()
    embedder.reset().rule = lambda texts: embedder.vectors(texts, after=release)
    shop.patch(f"{DOCUMENTS}/{document}", title="puppy")
    eventually(lambda: embedder.requests)
    shop.patch(f"{DOCUMENTS}/{document}", title="parrot")
    release.set()
    embedded(shop)
    assert (found(shop, "avian"), found(shop, "canine")) == ([document], [])


def test_a_new_model_embeds_everything_again_while_search_goes_on(embedding_server, shop, embedder):
    document, release = add(shop, "kitten"), threading.Event()
    embedding_server.stop()
    embedder.reset().rule = lambda texts: embedder.vectors(texts, after=release)
    shop = embedding_server.start(worker=True, MEOW_EMBEDDING_MODEL="second").api(shop.key)
    assert (found(shop, "kitten"), found(shop, "feline")) == ([document], [])
    release.set()
    embedded(shop)
    assert found(shop, "feline") == [document]
    assert {request.json["model"] for request in embedder.requests} == {"second"}
