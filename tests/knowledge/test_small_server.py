"""A demo server with no model and low limits."""

import json
import re
import shlex
import shutil

import pytest

from tests.support.knowledge import DOCUMENTS, FAQS, add, chunks, found, import_faqs, sections, settled, upload
from tests.support.mock_server import Reply

MAX_BYTES = 20_000


@pytest.fixture(scope="module")
def small(deploy):
    server = deploy(MEOW_MAX_UPLOAD_BYTES=MAX_BYTES, MEOW_MAX_CHUNKS=50, MEOW_OUTBOUND_ALLOW="127.0.0.1")
    curl = shlex.split(re.search(r"^curl .*", server.start("--demo", worker=True).log, re.MULTILINE)[0])
    server.key = re.search(r"Authorization: Bearer (\S+)", " ".join(curl))[1]
    server.question = json.loads(curl[curl.index("-d") + 1])
    return server


@pytest.fixture
def shop(small):
    return small.api(small.key)


def test_the_printed_curl_gets_a_cited_answer_with_no_model(small, shop):
    turn = shop.ask(**small.question)
    (ref,) = turn.one("kb_refs")["refs"]
    assert (turn.reply, turn.channel) == (chunks(shop, ref["doc_id"])[ref["seq"]], "platform")
    assert "七天" in turn.reply


def test_with_no_model_a_near_faq_shows_its_question_and_a_miss_asks_for_a_model(shop):
    assert shop.ask("滤芯多久换", session_id="near").reply.startswith("饮水机滤芯多久换一次\n")
    assert "No model" in shop.ask("木星有几颗卫星", session_id="miss").error


def test_too_many_bytes_are_refused_however_they_come(shop, mock):
    over = b"x" * (MAX_BYTES + 1)
    assert "larger than the limit" in upload(shop, "a.txt", over).json()["error"]
    assert "larger than the limit" in shop.expect(400, "POST", DOCUMENTS, {"text": over.decode()})["error"]
    assert upload(shop, "a.txt", over * 100).status_code == 413
    mock.script(Reply([over], headers={"Content-Type": "text/plain"}))
    assert "larger than the limit" in settled(shop, shop.create(DOCUMENTS, url=mock.url)["id"])["error"]


def test_the_chunk_limit_holds_for_documents_and_faqs(shop):
    room = 50 - shop.get("/v1/kb/status")["chunks"]
    document = add(shop, sections(room))
    assert "50 chunks" in settled(shop, shop.create(DOCUMENTS, text="One more.")["id"])["error"]
    assert "50 chunks" in shop.expect(400, "POST", FAQS, {"question": "q", "answer": "a"})["error"]
    assert "50 chunks" in import_faqs(shop, "问题,答案\n问,答")["rows"][0]["problem"]
    shop.expect(200, "PUT", f"{DOCUMENTS}/{document}", {"text": sections(room, "Other {n}.")})
    assert settled(shop, document)["status"] == "ready"
    shop.delete(f"{DOCUMENTS}/{document}")
    assert shop.get("/v1/kb/status")["chunks"] == 50 - room


def test_an_index_folder_deleted_under_the_server_is_made_again(small, shop):
    assert found(shop, "退货")
    shutil.rmtree(small.folder / "data" / "indexes")
    faq = shop.create(FAQS, question="Do you sell hammocks?", answer="Yes.")["id"]
    assert found(shop, "hammocks") == [faq]


@pytest.mark.parametrize("damaged", [None, "*.idx"])
def test_search_is_the_same_after_a_restart(small, shop, damaged):
    before = found(shop, "退货运费")
    small.stop()
    if damaged:
        files = list((small.folder / "data" / "indexes").rglob(damaged))
        assert files
        for file in files:
            file.write_bytes(file.read_bytes()[:20])
    assert found(small.start().api(small.key), "退货运费") == before != []
