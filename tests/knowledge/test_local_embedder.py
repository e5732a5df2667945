import pytest

from tests.support.knowledge import add, embedded, found
from tests.support.waiting import eventually

DOWNLOAD_PATIENCE = 120


def finds_by_meaning(shop, document):
    embedded(shop)
    return eventually(lambda: found(shop, "kitten meal")[:1]) == [document]  # the web process loads it too


def test_a_model_is_downloaded_and_then_works_as_a_folder(deploy):
    server = deploy(MEOW_EMBEDDING_MODEL="Xenova/all-MiniLM-L6-v2", MEOW_JOB_LEASE=2).start(worker=True)
    shop = server.create_tenant()
    add(shop, "Parcels leave our warehouse every afternoon.", title="One")
    food = add(shop, "Young cats should be fed four times daily.", title="Two")

    def has_settled():
        status = shop.get("/v1/kb/status")
        if "could not be loaded" in server.log and not list(server.folder.rglob("model.onnx")):
            pytest.skip("the model cannot be downloaded")
        return status["awaiting_vectors"] == 0

    eventually(has_settled, DOWNLOAD_PATIENCE)
    assert finds_by_meaning(shop, food)

    server.stop()
    folder = next(server.folder.rglob("tokenizer.json")).parent
    shop = server.start(worker=True, MEOW_EMBEDDING_MODEL=folder, HF_HUB_OFFLINE=1).api(shop.key)
    assert finds_by_meaning(shop, food)
    server.stop()
