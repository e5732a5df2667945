"""What a turn leaves behind: its record and its ledger entries."""

from contextlib import contextmanager

import pytest
from django.db import connection

from apps.agents.models import LedgerEntry, Turn
from apps.agents.models.records import AppendOnlyError
from tests.support.mock_server import STALL
from tests.support.model import DEFAULT_REPLY, DONE, calls, delta, fails, finish, says, stream, usage
from tests.support.waiting import eventually


def picked(row, expected):
    return {name: row[name] for name in expected}


def ledger(tenant, *fields):
    return list(tenant.rows(LedgerEntry).values_list(*fields))


def test_a_turns_record(server, tenant, platform):
    app = tenant.new_app(model="big-model")
    platform.script(calls(("calculator", {"expression": "1/0"})), says("a", 0.05, "b"))
    turn = app.ask(session_id="s", visitor_id="v")
    record = tenant.get(f"/v1/turns/{turn.one('llm_end')['turn_id']}")
    expected = {
        "app_id": app.app_id,
        "key_id": app.key_id,
        "session_id": "s",
        "visitor_id": "v",
        "request_id": turn.request_id,
        "channel": "platform",
        "model": "big-model",
        "outcome": "completed",
        "iterations": 2,
        "tools": [{"name": "calculator", "ok": False}],
        "input_tokens": 22,
        "output_tokens": 14,
        "tokens_estimated": False,
    }
    assert picked(record, expected) == expected
    assert 0 <= record["first_token_ms"] <= record["total_ms"] >= 49
    assert tenant.get(f"/v1/turns?request_id={turn.request_id}")["results"] == [record]
    assert tenant.get("/v1/turns?outcome=failed")["results"] == []
    eventually(lambda: turn.request_id in server.log)


@pytest.mark.parametrize(
    "ending",
    [
        finish() + usage(50, 5, prompt_tokens_details={"cached_tokens": 30}),
        finish() + usage(50, 5, prompt_cache_hit_tokens=30),
        finish(usage={"prompt_tokens": 50, "completion_tokens": 5, "cached_tokens": 30}),
    ],
    ids=["openai", "deepseek", "kimi"],
)
def test_reported_usage_is_booked(tenant, platform, ending):
    platform.script(stream(delta("a"), ending, DONE))
    tenant.ask()
    assert ledger(tenant, "input_tokens", "cached_tokens", "output_tokens", "estimated") == [(50, 30, 5, False)]


@pytest.mark.parametrize("report", [b"", usage("many", -1)], ids=["none", "nonsense"])
def test_missing_usage_is_estimated_and_marked(tenant, platform, report):
    platform.script(stream(delta("word " * 100), finish(), report + DONE))
    tenant.ask("猫" * 1000)
    (entry,) = tenant.rows(LedgerEntry)
    assert (entry.estimated, tenant.rows(Turn).get().tokens_estimated) == (True, True)
    assert 500 < entry.input_tokens < 2000
    assert 50 < entry.output_tokens < 200


def test_each_attempt_is_booked_to_whoever_pays(tenant, own):
    tenant.use_provider(own)
    own.script(calls(("get_time", {})), fails(500), fails(500))
    tenant.ask()
    assert ledger(tenant, "payer", "model", "input_tokens") == [
        *[("tenant", "own-model", tokens) for tokens in (11, 0, 0)],
        ("platform", "base-model", 11),
    ]
    record = tenant.rows(Turn).get()
    assert (record.channel, record.fallback_reason) == ("platform_fallback", "upstream_5xx")
    report = tenant.get("/v1/usage")
    assert report["total"] == {"calls": 4, "input_tokens": 22, "cached_tokens": 0, "output_tokens": 14}
    assert report["quota"]["used_tokens"] == 18
    assert tenant.get("/v1/usage?payer=platform")["total"]["calls"] == 1
    assert tenant.get("/v1/usage?until=2020-01-01")["total"]["calls"] == 0


def test_failed_and_abandoned_turns_are_recorded_and_metered(tenant, platform):
    platform.script(stream(delta("half")), says("half", STALL))
    tenant.ask()
    with tenant.open_turn() as frames:
        next(frames)
    eventually(lambda: tenant.rows(Turn).count() == 2)
    assert [turn.outcome for turn in tenant.rows(Turn)] == ["failed", "abandoned"]
    assert [entry.estimated and entry.output_tokens > 0 for entry in tenant.rows(LedgerEntry)] == [True, True]
    assert tenant.history() == []


def test_the_ledger_holds_no_text_and_outlives_conversations_and_apps(tenant):
    app = tenant.new_app()
    app.ask("private words", session_id="private-session")
    entries = tenant.get("/v1/usage/ledger")["results"]
    assert len(entries) == 1
    assert "private" not in str(list(tenant.rows(LedgerEntry).values()))
    app.delete("/v1/sessions/private-session")
    tenant.delete(f"/v1/apps/{app.app_id}")
    assert not tenant.rows(Turn).exists()
    assert tenant.get("/v1/usage/ledger")["results"] == entries


def test_the_ledger_is_append_only(tenant):
    tenant.ask()
    entries = tenant.rows(LedgerEntry)
    entry = entries.get()
    for change in (
        *(entry.save, entry.delete, entries.delete),
        lambda: entries.update(input_tokens=0),
        lambda: entries.bulk_update([entry], ["input_tokens"]),
    ):
        with pytest.raises(AppendOnlyError):
            change()


@contextmanager
def database_refusing_turns():
    table = Turn._meta.db_table
    add, remove = {
        "sqlite": (
            f"CREATE TRIGGER refuse BEFORE INSERT ON {table} BEGIN SELECT RAISE(ABORT, 'refused'); END",
            "DROP TRIGGER refuse",
        ),
        "postgresql": (
            f"ALTER TABLE {table} ADD CONSTRAINT refuse CHECK (false) NOT VALID",
            f"ALTER TABLE {table} DROP CONSTRAINT refuse",
        ),
    }[connection.vendor]
    with connection.cursor() as cursor:
        cursor.execute(add)
        try:
            yield
        finally:
            cursor.execute(remove)


def test_a_failed_history_write_gives_llm_end_then_error(server, tenant):
    with database_refusing_turns():
        turn = tenant.ask("words that were lost")
    assert turn.types[-3:] == ["stats", "llm_end", "error"]
    assert ledger(tenant, "output_tokens") == [(7,)]
    assert "words that were lost" not in server.log
    tenant.ask("next")
    assert tenant.history() == ["next", DEFAULT_REPLY]
