from django.test import RequestFactory
from django.urls import get_resolver

PAGE = {"Accept": "text/html"}


def test_an_unknown_url_is_a_page_in_the_console_and_json_in_the_api(tenant, browse):
    browser = browse(tenant)
    missing = browser.get("/console/no-such-page/", headers=PAGE)
    assert missing.status_code == 404 and "<p>There is nothing here." in missing.text
    assert "error" in browser.get("/v1/no-such-thing", headers=PAGE).json()


def test_a_crash_is_a_page_for_a_person_and_json_for_a_script():
    requests = RequestFactory()
    handle = get_resolver().resolve_error_handler(500)
    page, answer = handle(requests.get("/console/faqs/", headers=PAGE)), handle(requests.get("/console/faqs/"))
    assert page.status_code == answer.status_code == 500
    assert b'href="/console/"' in page.content and answer["Content-Type"] == "application/json"
