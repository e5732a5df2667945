"""One server and its worker, cut off from PostgreSQL or Redis and never restarted."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
import redis

from tests.support.browser import Browser
from tests.support.deployment import POSTGRES_URL, REDIS_URL, Deployment
from tests.support.knowledge import DOCUMENTS, RETURNS, add, ready
from tests.support.mock_server import MockServer, Reply
from tests.support.model import DEFAULT_REPLY, says
from tests.support.qiyu import Qiyu
from tests.support.relay import Relay
from tests.support.shared import model_settings
from tests.support.waiting import eventually

pytestmark = pytest.mark.skipif(not (POSTGRES_URL and REDIS_URL), reason="needs PostgreSQL and Redis")


@pytest.fixture(scope="module")
def node(shared):
    with (
        MockServer() as site,
        Deployment(**model_settings(shared.platform), MEOW_JOB_LEASE=2) as node,
        Relay(node.settings["DATABASE_URL"]) as node.database,
        Relay(node.settings["REDIS_URL"]) as node.redis,
    ):
        node.start("--demo", worker=True, DATABASE_URL=node.database.url, REDIS_URL=node.redis.url)
        node.site, node.tenant = site, node.create_tenant()
        node.staff_login = re.search(r"/admin/\s+username: (\S+)\s+password: (\S+)", node.log).groups()
        yield node
        node.stop()


def readiness(node):
    return node.api().request("GET", "/readyz").status_code


@pytest.mark.parametrize("fault", ["refused", "hung"])
def test_without_the_database_callers_are_told_and_all_recovers(node, platform, fault):
    tenant, qiyu, go_on = node.tenant, Qiyu(node.tenant), threading.Event()
    assert qiyu.ask().answer == DEFAULT_REPLY
    platform.script(says("a", go_on, "b"))
    with Browser(node.url) as staff, tenant.open_turn() as running, ThreadPoolExecutor(40) as callers:
        assert staff.log_in(*node.staff_login)
        next(running)
        with getattr(node.database, fault)():
            go_on.set()
            # If each waited for the pool in its turn, most would outlast the client's patience.
            refusals = list(callers.map(tenant.post_turn, ["hi"] * 40))
            assert [event["type"] for event in running if isinstance(event, dict)][-2:] == ["llm_end", "error"]
            page = staff.get("/admin/", headers={"Accept": "text/html"})
            refusals += [page, tenant.request("GET", DOCUMENTS), tenant.request("GET", "/readyz")]
            assert {(each.status_code, each.headers.get("Retry-After")) for each in refusals} == {(503, "2")}
            assert page.headers["Content-Type"].startswith("text/html")
            assert qiyu.ask().types == ["TRANSFER_AGENT"]
        eventually(lambda: readiness(node) == 200)
        assert staff.get("/admin/").status_code == 200
    assert tenant.ask(session_id=fault).reply == DEFAULT_REPLY
    assert tenant.history(fault) == ["hi", DEFAULT_REPLY]
    add(tenant, title=fault)


def test_an_outage_during_a_jobs_last_attempt_does_not_fail_it(node):
    go_on = threading.Event()
    page = Reply([go_on, RETURNS.encode()], headers={"Content-Type": "text/plain; charset=utf-8"})
    node.site.script(page, page)
    with psycopg.connect(node.settings["DATABASE_URL"], autocommit=True) as direct:
        document = node.tenant.create(DOCUMENTS, url=f"{node.site.url}/returns.txt")["id"]
        eventually(lambda: node.site.requests)
        # The lease is long, so that the attempt is given back before the job is due again.
        last_attempt = "UPDATE knowledge_job SET attempts = 3, due_at = now() + '1 hour' WHERE id = %s"
        with node.database.refused():
            assert direct.execute(last_attempt, [document]).rowcount == 1
            go_on.set()
            eventually(lambda: f"Job {document} (ingest) failed" in node.log)
        make_due = "UPDATE knowledge_job SET due_at = now() WHERE id = %s AND attempts = 2"
        eventually(lambda: direct.execute(make_due, [document]).rowcount)
    ready(node.tenant, document)


@pytest.mark.parametrize("fault", ["refused", "hung"])
def test_without_redis_limits_count_in_the_process_and_uploads_wait(node, platform, fault):
    limited, returns = node.tenant.new_key(rate_limit=2), node.log.count("Redis is back")
    with getattr(node.redis, fault)(), Browser(node.url) as staff, ThreadPoolExecutor(40) as callers:
        # A time-out for each would add up to more than the client's patience.
        assert {turn.reply for turn in callers.map(node.tenant.ask, ["hi"] * 40)} == {DEFAULT_REPLY}
        statuses = [limited.post_turn().status_code for _ in range(5)]  # a new minute may start among them
        assert statuses[:2] == [200, 200] and 429 in statuses
        assert readiness(node) == 200
        assert staff.log_in(*node.staff_login) and staff.get("/admin/").status_code == 200
        document = node.tenant.create(DOCUMENTS, title=f"Redis {fault}", text=RETURNS + fault)["id"]
    ready(node.tenant, document)
    eventually(lambda: node.log.count("Redis is back") > returns)
    with redis.Redis.from_url(node.settings["REDIS_URL"]) as direct:
        counters = set(direct.keys("meow:*rl:*"))
        node.tenant.new_key(rate_limit=2).ask()
        assert set(direct.keys("meow:*rl:*")) - counters
