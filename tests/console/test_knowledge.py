import html
import re
from uuid import uuid4

from apps.knowledge.models import Document
from tests.support.knowledge import (
    ABOUT_RETURNS,
    COLLECTIONS,
    DOCUMENTS,
    FAQS,
    RETURNS,
    SHIPPING,
    add,
    chunks,
    found,
    ready,
    sections,
)

LIST, FAQ_LIST = "/console/documents/", "/console/faqs/"
SHEET = "问题,答案\n几点发货,下午四点前\n能开发票吗,\n".encode()


def send_file(browser, path, name, content, **data):
    browser.get(LIST)
    headers = {"X-Console": "1", "X-CSRFToken": browser.cookies["csrftoken"]}
    return browser.post(path, data=data, files={"file": (name, content)}, headers=headers)


def test_each_upload_has_its_own_result(tenant, browse):
    editor = browse(tenant, "editor")
    refused = send_file(editor, f"{LIST}upload/", "old.doc", b"x" * 3_000_000)  # larger than an ordinary request
    assert refused.status_code == 400 and ".docx" in refused.json()["error"]
    document_id = ready(tenant, send_file(editor, f"{LIST}upload/", "退货.txt", RETURNS.encode()).json()["id"])
    assert found(tenant, ABOUT_RETURNS) == [document_id]
    assert send_file(browse(tenant, "viewer"), f"{LIST}upload/", "a.txt", b"text").status_code == 403


def test_pasted_text_is_edited_and_a_bad_form_says_why(tenant, browse):
    editor = browse(tenant, "editor")
    assert not editor.submit(f"{LIST}add/?as=url", url="ftp://example", title="kept")
    assert 'value="kept"' in editor.last.text
    assert editor.submit(f"{LIST}add/", text=RETURNS, title="须知")
    page = f"{LIST}{(document_id := ready(tenant, tenant.rows(Document).get().id))}/"
    assert RETURNS in editor.get(f"{page}replace/").text
    assert editor.submit(f"{page}replace/", text=SHIPPING)
    assert chunks(tenant, ready(tenant, document_id)) == [SHIPPING]
    assert not editor.submit(page, title="新", valid_from="2030-01-02T00:00", valid_until="2030-01-01T00:00")
    assert "The end must be later than the start." in editor.last.text and SHIPPING in editor.last.text
    assert editor.submit(page, title="新")
    assert tenant.get(f"{DOCUMENTS}/{document_id}")["title"] == "新"


def test_a_citation_opens_its_chunk_until_that_has_gone(tenant, browse):
    editor, document_id = browse(tenant, "editor"), add(tenant, sections(45))
    citation, chunk = f"/console/citations/{document_id}/41/", f"{LIST}{document_id}/chunks/41/"
    assert editor.submit(chunk, text="<b>edited</b>")
    page = editor.get(citation, follow_redirects=True).text
    assert "&lt;b&gt;edited" in re.search(r"k-cited.*?</article>", page, re.DOTALL)[0] and "PX00001" not in page
    assert editor.submit(f"{chunk}delete/")
    assert "That chunk is no longer here" in editor.get(citation, follow_redirects=True).text
    assert editor.submit(f"{LIST}{document_id}/delete/")
    assert "has since been deleted" in editor.get(citation).text


def test_bulk_actions_and_filters_keep_to_their_kind(tenant, browse):
    editor, document_id = browse(tenant, "editor"), add(tenant)
    faq_id = tenant.create(FAQS, question="几点发货", answer="四点前")["id"]
    assert editor.submit(LIST, action="disable", index=0, _selected_action=[document_id, faq_id])
    assert not tenant.get(f"{DOCUMENTS}/{document_id}")["enabled"] and tenant.get(f"{FAQS}/{faq_id}")["enabled"]
    assert document_id in editor.get(f"{LIST}?enabled__exact=0&collection=none&q=须").text
    for query in ("enabled__exact=1", "status__exact=failed", "collection=x", f"collection={uuid4()}"):
        assert document_id not in editor.get(f"{LIST}?{query}").text
    assert editor.get(f"{LIST}{faq_id}/").status_code == 404
    assert editor.submit(FAQ_LIST, action="delete_chosen", index=0, _selected_action=faq_id, confirmed="")
    assert tenant.get(FAQS)["results"] == []


def test_a_faq_takes_one_phrasing_a_line(tenant, browse):
    editor = browse(tenant, "editor")
    assert 'value="几点发货"' in editor.get(f"{FAQ_LIST}add/?question=几点发货").text
    assert editor.submit(f"{FAQ_LIST}add/", question="几点发货", phrasings="何时发\r\n\r\n发货时间", answer="四点前")
    (faq,) = tenant.get(FAQS)["results"]
    assert faq["phrasings"] == ["何时发", "发货时间"]
    for browser in (editor, browse(tenant, "viewer")):
        page = browser.get(f"/console/citations/{faq['id']}/0/", follow_redirects=True).text
        assert "何时发\n发货时间" in page and "四点前" in page
    assert not editor.submit(f"{FAQ_LIST}add/", question="几点发货？", answer="五点")
    assert "Another FAQ in this collection has the same question." in editor.last.text


def test_faqs_are_previewed_imported_and_exported(tenant, browse):
    editor = browse(tenant, "editor")

    def outcomes(name, content, **data):
        return [row["outcome"] for row in send_file(editor, f"{FAQ_LIST}import/", name, content, **data).json()["rows"]]

    assert outcomes("a.csv", SHEET) == ["created", "skipped"] and tenant.get(FAQS)["results"] == []
    assert outcomes("a.csv", SHEET, confirmed="1") == ["created", "skipped"]
    assert outcomes("a.xlsx", editor.get(f"{FAQ_LIST}export.xlsx").content) == ["unchanged"]
    assert outcomes("a.xlsx", editor.get(f"{FAQ_LIST}template/").content) == ["created"]
    assert "几点发货" in editor.get(f"{FAQ_LIST}export.csv?q=发货").text
    assert "几点发货" not in editor.get(f"{FAQ_LIST}export.csv?q=退货").text


def test_the_search_test_shows_what_would_be_cited(tenant, browse):
    viewer, document_id = browse(tenant, "viewer"), add(tenant)
    collection_id = tenant.create(COLLECTIONS, name="其他")["id"]

    def search(**params):
        return html.unescape(viewer.get("/console/search/", params={"q": ABOUT_RETURNS, **params}).text)

    page = search()
    assert f"/console/citations/{document_id}/0/" in page and "Would be cited" in page
    assert "Nothing matches well enough" in search(collections=collection_id)
    assert "Select a valid choice" in search(collections=str(uuid4()))
