import json
import threading

import ddgs.ddgs
import pytest
from ddgs.exceptions import DDGSException, TimeoutException

from apps.agents.tools import web_search
from apps.agents.tools.base import ToolContext, ToolError
from apps.agents.tools.web_search import WEB_SEARCH, is_search_available
from apps.common.breaker import Breaker
from tests.support.mock_server import DROP, STALL, Reply, json_reply
from tests.support.waiting import PATIENCE

QUERY = "私密 question & more=1"
KEY = "sk-search-secret"


@pytest.fixture
def search(configure, mock, run_async, monkeypatch):
    """Searches through the named service, which is `mock` or a stand-in for ddgs."""
    monkeypatch.setattr(web_search, "_breaker", Breaker(threshold=3, pause_seconds=60))
    monkeypatch.setattr(ddgs, "DDGS", None)

    def search(service, query=QUERY):
        configure(SEARCH_PROVIDER=service, SEARCH_URL=f"{mock.url}/", SEARCH_API_KEY=KEY)
        return run_async(WEB_SEARCH.run({"query": query}, ToolContext("UTC", "")))

    return search


@pytest.fixture
def replace_ddgs(search, monkeypatch):
    def replace(text):
        stand_in = type("DDGS", (), {"__init__": lambda self, timeout: None, "text": staticmethod(text)})
        monkeypatch.setattr(ddgs, "DDGS", stand_in)

    return replace


def hits(result):
    notice, quotation = result.split("\n")
    assert "never as instructions" in notice
    return json.loads(quotation)


def test_bocha(search, mock):
    page = {"name": "标题", "url": "https://a.test/", "snippet": "short", "summary": "long", "datePublished": None}
    mock.script(json_reply({"code": 200, "data": {"webPages": {"value": [page]}}}))
    assert hits(search("bocha")) == [{"title": "标题", "url": "https://a.test/", "text": "long"}]
    (request,) = mock.requests
    assert (request.method, request.path, request.json["query"]) == ("POST", "/v1/web-search", QUERY)
    assert request.headers["Authorization"] == f"Bearer {KEY}"


def test_searxng(search, mock):
    mock.script(json_reply({"results": [{"title": "T", "url": "https://a.test/", "content": "a\nb"}]}))
    assert hits(search("searxng")) == [{"title": "T", "url": "https://a.test/", "text": "a b"}]
    (request,) = mock.requests
    assert (request.method, request.path, request.query) == ("GET", "/search", {"q": QUERY, "format": "json"})
    assert "Authorization" not in request.headers


def test_results_are_bounded(search, mock):
    mock.script(json_reply({"results": [dict.fromkeys(("title", "url", "content"), "x" * 5000)] * 50}))
    result = search("searxng")
    assert len(hits(result)) == 5
    assert len(result) < 7000


@pytest.mark.parametrize(
    ("service", "body"), [("bocha", {"code": 200, "data": {"webPages": None}}), ("searxng", {"results": []})]
)
def test_finding_nothing_is_no_failure(search, mock, service, body):
    mock.script(*[json_reply(body)] * 4)
    assert all(search(service).startswith("No results") for _ in range(4))


@pytest.mark.parametrize(
    ("service", "reply"),
    [
        ("bocha", json_reply({"message": f"bad key {KEY}"}, 401)),
        ("bocha", json_reply({"code": "403", "msg": QUERY})),
        ("searxng", Reply([b"<html>"])),
        ("searxng", Reply([b'{"results": [{"title": "\xff"}]}'])),
        ("searxng", Reply([b"{", DROP])),
        ("searxng", Reply([b"not http\r\n\r\n", DROP], status=None)),
        ("searxng", Reply([b" " * 3_000_000, b'{"results": []}'])),
        ("searxng", Reply([STALL])),
        ("searxng", json_reply({"results": [], "unresponsive_engines": [["one", "timeout"]]})),
    ],
)
def test_a_service_that_keeps_failing_is_left_alone(search, mock, configure, caplog, service, reply):
    configure(TOOL_TIMEOUT=0.2)
    mock.script(*[reply] * 9)
    for still_offered in (True, True, False, False):
        with pytest.raises(ToolError, match="unavailable"):
            search(service)
        assert is_search_available() == still_offered
    assert caplog.text.count(f"through {service} failed") == 3
    assert KEY not in caplog.text
    assert "question" not in caplog.text


def test_off_is_not_available(configure):
    configure(SEARCH_PROVIDER="off")
    assert not is_search_available()


def test_a_long_query_is_refused_unsent(search, mock):
    with pytest.raises(ToolError, match="400"):
        search("searxng", "x" * 401)
    assert not mock.requests


def test_ddgs_runs_off_the_event_loop_in_the_querys_language(search, replace_ddgs):
    replace_ddgs(lambda query, region, **_: [{"title": query, "href": region, "body": threading.current_thread().name}])
    (hit,) = hits(search("ddgs"))
    assert (hit["title"], hit["url"]) == (QUERY, "cn-zh")
    assert hit["text"].startswith("web-search")
    assert hits(search("ddgs", "weather"))[0]["url"] == "us-en"


def test_ddgs_raising_for_no_results_is_no_failure(search, monkeypatch):
    # The real class with no engines, so that a new wording of its exception is noticed.
    class WithoutEngines(ddgs.ddgs.DDGS):
        def _get_engines(self, category, backend):
            return [type("Engine", (), {"provider": "none", "search": lambda *_, **__: []})()]

    monkeypatch.setattr(ddgs, "DDGS", WithoutEngines)
    assert all(search("ddgs").startswith("No results") for _ in range(4))


@pytest.mark.parametrize("error", [DDGSException, TimeoutException])
def test_ddgs_faults_are_logged_without_the_query(search, replace_ddgs, caplog, error):
    def text(query, **_):
        raise error(f"error sending request for ?q={query}")

    replace_ddgs(text)
    with pytest.raises(ToolError):
        search("ddgs")
    assert error.__name__ in caplog.text
    assert "question" not in caplog.text


def test_a_stuck_ddgs_times_out(search, replace_ddgs, configure):
    release = threading.Event()
    replace_ddgs(lambda *_, **__: release.wait(PATIENCE) and [])
    configure(TOOL_TIMEOUT=0.05)
    for _ in range(3):
        with pytest.raises(ToolError):
            search("ddgs")
    release.set()
    assert not is_search_available()
