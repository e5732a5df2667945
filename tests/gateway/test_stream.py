"""The event stream. The client checks the framing and the order of events in every turn of every test."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil

from tests.support.mock_server import STALL
from tests.support.model import delta, fails, says, stream
from tests.support.waiting import PATIENCE, eventually


def test_a_plain_turn(tenant, platform):
    platform.script(says("你好", "，", "world"))
    turn = tenant.ask("在吗")
    assert turn.reply == "你好，world"
    assert turn.one("stats") == {"type": "stats", "iterations": 1, "channel": "platform"}
    assert (turn.headers["Cache-Control"], turn.headers["X-Accel-Buffering"]) == ("no-cache", "no")
    assert len(platform.requests) == 1
    assert platform.dialogue == ["在吗"]


def test_text_cannot_break_a_frame(tenant, platform):
    text = 'a\n\nevent: error\r\ndata: {"x"}\u2028\u2029\x85\x0b\x1c\\ 🐱'
    platform.script(says(text))
    assert tenant.ask().reply == text


def test_each_delta_is_sent_before_the_next_exists(tenant, platform):
    go_on = threading.Event()
    platform.script(says("one", go_on, "two"))
    with tenant.open_turn() as frames:
        assert next(frames)["text"] == "one"
        go_on.set()
        assert next(frames)["text"] == "two"


def test_turns_run_side_by_side(tenant, platform):
    all_open = threading.Barrier(30)
    platform.script(*[says(all_open, "together")] * 30)
    with ThreadPoolExecutor(30) as pool:
        assert set(pool.map(lambda number: tenant.ask(session_id=number).reply, range(30))) == {"together"}


def test_a_providers_fault_is_a_friendly_error_with_its_detail_in_the_log(server, tenant, platform):
    platform.script(fails(400, message="shard 7 is on fire"))
    turn = tenant.ask()
    assert "shard" not in turn.error
    assert any(turn.request_id in line and "shard 7" in line for line in server.log.splitlines())


def test_a_turn_that_fails_midway_stays_out_of_the_history(tenant, platform):
    platform.script(stream(delta("half")))
    turn = tenant.ask()
    assert (turn.text, turn.types[-1]) == ("half", "error")
    assert len(platform.requests) == 1
    assert tenant.history() == []


def test_hanging_up_cancels_the_upstream_call(tenant, platform):
    platform.script(says("one", STALL))
    with tenant.open_turn() as frames:
        next(frames)
    assert platform.requests[0].hung_up.wait(PATIENCE / 2)
    tenant.ask("again")
    assert platform.dialogue == ["again"]


def test_hanging_up_before_the_first_token_cancels_it_too(tenant, platform):
    platform.script(says(STALL))
    with tenant.open_turn():
        eventually(lambda: platform.requests)
    assert platform.requests[0].hung_up.wait(PATIENCE / 2)


def test_an_open_stream_holds_no_thread(server, tenant, platform):
    platform.script(*[says("one", STALL)] * 40)
    process = psutil.Process(server.process.pid)
    threads = process.num_threads()
    with ExitStack() as streams:
        for _ in range(40):
            next(streams.enter_context(tenant.open_turn()))
        assert process.num_threads() - threads < 10  # the database's few threads start on demand
        assert not any(request.hung_up.is_set() for request in platform.requests)
