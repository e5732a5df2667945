import threading

import pytest

from apps.knowledge.models import Chunk, Job
from tests.support.knowledge import (
    ABOUT_RETURNS,
    ABOUT_SHIPPING,
    DOCUMENTS,
    FAQS,
    RETURNS,
    SHIPPING,
    add,
    chunks,
    find,
    found,
    ready,
    sections,
    settled,
    upload,
)
from tests.support.mock_server import Reply
from tests.support.waiting import eventually


def page(text, *first):
    return Reply([*first, f"<html><body><p>{text}</p></body></html>".encode()], headers={"Content-Type": "text/html"})


def stored_files(server, tenant):
    return list(server.folder.glob(f"data/*/{tenant.id}/*"))


def test_a_large_document_from_upload_to_deletion(server, tenant):
    kept = add(tenant)
    document = ready(tenant, upload(tenant, "parts.md", sections(3000).encode()).json()["id"])
    assert [text.split()[-1] for text in chunks(tenant, document)] == [f"PX{n:05}." for n in range(3000)]
    assert [find(tenant, f"PX{n:05}")[0]["seq"] for n in (0, 1000, 2999)] == [0, 1000, 2999]
    assert len(stored_files(server, tenant)) == 2
    tenant.delete(f"{DOCUMENTS}/{document}")
    assert (found(tenant, "PX02999"), found(tenant, ABOUT_RETURNS)) == ([], [kept])
    eventually(lambda: not tenant.rows(Job).exists())
    assert tenant.rows(Chunk).count() == tenant.get("/v1/kb/status")["chunks"] == len(stored_files(server, tenant)) == 1


def test_the_old_version_answers_until_a_new_one_is_ready(tenant, mock):
    document, release = add(tenant), threading.Event()
    path = f"{DOCUMENTS}/{document}"
    mock.script(Reply(status=404), page(SHIPPING, release))
    tenant.expect(200, "PUT", path, {"url": mock.url})
    assert "404" in settled(tenant, document)["error"]
    assert tenant.ask(ABOUT_RETURNS).cited == [document]
    assert tenant.expect(200, "POST", f"{path}/retry")["error"] is None
    eventually(lambda: len(mock.requests) == 2)
    assert (tenant.get(path)["status"], found(tenant, ABOUT_RETURNS)) == ("processing", [document])
    release.set()
    ready(tenant, document)
    assert (found(tenant, ABOUT_RETURNS), found(tenant, ABOUT_SHIPPING)) == ([], [document])
    eventually(lambda: tenant.rows(Chunk).count() == 1)


def test_a_slow_version_never_overtakes_a_newer_one_or_a_deletion(tenant, mock):
    release = threading.Event()
    mock.script(page(RETURNS, release), page(RETURNS, release))
    replaced, deleted = (tenant.create(DOCUMENTS, url=mock.url)["id"] for _ in range(2))
    eventually(lambda: len(mock.requests) == 2)
    tenant.expect(200, "PUT", f"{DOCUMENTS}/{replaced}", {"text": SHIPPING})
    tenant.delete(f"{DOCUMENTS}/{deleted}")
    ready(tenant, replaced)
    release.set()
    ready(tenant, upload(tenant, "later.txt", b"Later.").json()["id"])
    assert sorted(tenant.rows(Chunk).values_list("text", flat=True)) == ["Later.", SHIPPING]


def test_of_quick_replacements_the_last_stays(server, tenant):
    document = add(tenant)
    for number in range(12):
        tenant.expect(200, "PUT", f"{DOCUMENTS}/{document}", {"text": f"Version {number}."})
    assert chunks(tenant, ready(tenant, document)) == ["Version 11."]
    eventually(lambda: tenant.rows(Chunk).count() == len(stored_files(server, tenant)) == 1)


def test_a_new_title_is_searched_and_cited(tenant):
    document = add(tenant, title="Fountain")
    tenant.patch(f"{DOCUMENTS}/{document}", title="Feeder")
    assert (found(tenant, "fountain"), find(tenant, "feeder")[0]["title"]) == ([], "Feeder")


def test_chunks_are_edited_and_deleted_until_the_document_is_read_again(tenant):
    document = add(tenant, f"# 一\n{RETURNS}\n# 二\nFountains hum.")
    path, original = f"{DOCUMENTS}/{document}", chunks(tenant, document)
    assert tenant.patch(f"{path}/chunks/0", text=SHIPPING) == {"seq": 0, "text": SHIPPING}
    assert (found(tenant, ABOUT_RETURNS), found(tenant, ABOUT_SHIPPING)) == ([], [document])
    for text in (" ", "\0", "x" * 4001, None):
        assert "text" in tenant.expect(400, "PATCH", f"{path}/chunks/0", {"text": text})["fields"]
    tenant.delete(f"{path}/chunks/0")
    assert (found(tenant, ABOUT_SHIPPING), find(tenant, "fountains")[0]["seq"]) == ([], 1)
    tenant.expect(404, "DELETE", f"{path}/chunks/0")
    assert "only chunk" in tenant.expect(400, "DELETE", f"{path}/chunks/1")["error"]
    tenant.expect(200, "POST", f"{path}/retry")
    assert chunks(tenant, ready(tenant, document)) == original


def test_what_was_read_can_be_sent_back_with_a_change(tenant, mock):
    mock.script(page(SHIPPING))
    for document in (add(tenant), ready(tenant, tenant.create(DOCUMENTS, url=mock.url)["id"])):
        changed = tenant.get(f"{DOCUMENTS}/{document}") | {"enabled": False}
        assert tenant.patch(f"{DOCUMENTS}/{document}", **changed) == changed


def test_a_faq_is_no_document(tenant):
    faq = tenant.create(FAQS, question="q", answer="a")["id"]
    tenant.expect(404, "PUT", f"{DOCUMENTS}/{faq}", {"text": "x"})
    tenant.expect(404, "DELETE", f"{FAQS}/{add(tenant)}")


def test_bad_content_is_refused_with_its_cause(tenant):
    for body in ({}, {"text": " "}, {"text": "\0"}, {"text": ["x"]}, {"text": "x", "url": "x"}, {"file": "x"}):
        tenant.expect(400, "POST", DOCUMENTS, body)
    for name, content, cause in (
        ("a.txt", b"", "no text"),
        ("a.exe", b"MZ", "cannot be read"),
        ("a.doc", b"x", "docx"),
    ):
        response = upload(tenant, name, content)
        assert response.status_code == 400 and cause in response.json()["error"]
    assert tenant.get(DOCUMENTS)["results"] == []
    for name, content, cause in (("a.pdf", b"%PDF-1.7 cut off", "damaged"), ("a.txt", b" \r\n", "no text")):
        document = settled(tenant, upload(tenant, name, content).json()["id"])
        assert document["status"] == "failed" and cause in document["error"]


def test_a_form_as_browsers_send_it(tenant):
    blanks = dict.fromkeys(("title", "text", "url", "collection_id", "valid_until"), "")
    document = upload(tenant, "C:\\我的 文件\\退货 须知.TXT", RETURNS.encode("gb18030"), **blanks).json()
    assert (document["title"], document["enabled"]) == ("退货 须知", True)
    assert chunks(tenant, ready(tenant, document["id"])) == [RETURNS]
    two = tenant.post_form(DOCUMENTS, files=[("file", ("a.txt", b"a")), ("file", ("b.txt", b"b"))])
    assert two.status_code == 400 and "one file" in two.text


def part(disposition, content=b"hello"):
    return b"--b\r\nContent-Disposition: form-data; %b\r\n\r\n%b\r\n--b--\r\n" % (disposition, content)


@pytest.mark.parametrize(
    ("parameters", "body"),
    [
        ("", part(b'name="text"')),
        ("; boundary=b", part(b'name="file"; filename="a.txt"')[:-12]),
        ("; boundary=b", part(b'name="file"; filename=""')),
        ("; boundary=b", part(b'name="text"; filename="a.txt"')),
        ("; boundary=b", part(b"name=\"file\"; filename*=klingon''a%20b.txt")),
        ("; boundary=b", part(b'name="text"', RETURNS.encode("gbk"))),
        ("; boundary=b; charset=hex", part(b'name="text"')),
        ("; boundary=b; charset=utf-7", part(b'name="text"', b"+2AA-")),
    ],
    ids=range(8),
)
def test_a_broken_form_is_refused(tenant, parameters, body):
    headers = {"Content-Type": f"multipart/form-data{parameters}"}
    assert tenant.request("POST", DOCUMENTS, content=body, headers=headers).status_code == 400


def test_a_redirect_is_named_and_not_followed(tenant, mock):
    mock.script(Reply(status=302, headers={"Location": "/moved%20here"}))
    document = settled(tenant, tenant.create(DOCUMENTS, url=f"{mock.url}/old")["id"])
    assert f"{mock.url}/moved%20here" in document["error"]
    assert len(mock.requests) == 1


def test_a_private_address_is_refused(tenant, mock):
    url = f"http://localhost:{mock.server_port}/"  # only 127.0.0.1 is allowed, and only as such
    assert "private" in tenant.expect(400, "POST", DOCUMENTS, {"url": url})["fields"]["url"][0]
    assert mock.connections == 0
