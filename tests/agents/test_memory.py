from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from tests.support.model import DEFAULT_REPLY, calls, says

PICTURE = "data:image/png;base64,iVBORw0KGgo="


def test_a_session_remembers_and_its_prefix_never_changes(tenant, platform):
    platform.script(says("one"), says("two"))
    for text in ("first", "second", "third"):
        tenant.ask(text, session_id="s")
    assert platform.dialogue == ["first", "one", "second", "two", "third"]
    second, third = (request.json for request in platform.requests[1:])
    assert [message["role"] for message in second["messages"]] == ["system", "user", "assistant", "user"]
    assert (third["messages"][:4], third["tools"]) == (second["messages"], second["tools"])
    messages = tenant.get("/v1/sessions/s")["messages"]
    assert [(message["role"], message["content"]) for message in messages[:2]] == [
        ("user", "first"),
        ("assistant", "one"),
    ]


@pytest.mark.parametrize(
    ("sent", "name"), [(None, "anon"), (42, "42"), ("a/b 猫?#%", "a/b 猫?#%"), ("a.json", "a.json")]
)
def test_session_ids(tenant, platform, sent, name):
    tenant.ask("first", session_id=sent)
    assert tenant.history(quote(name, safe="")) == ["first", DEFAULT_REPLY]
    tenant.ask("second", session_id=name)
    assert platform.dialogue == ["first", DEFAULT_REPLY, "second"]


def test_a_conversation_belongs_to_one_tenant_app_and_session(tenant, new_tenant, platform):
    app = tenant.new_app()
    callers = [(tenant, "anon"), (tenant, "ANON"), (new_tenant(), "anon"), (app, "anon"), (tenant.new_app(), "anon")]
    for number, (api, session_id) in enumerate(callers):
        api.ask(str(number), session_id=session_id)
        assert platform.dialogue == [str(number)]
    assert tenant.new_key(app_id=app.app_id).history() == ["3", DEFAULT_REPLY]
    app.delete("/v1/sessions/anon")
    assert [api.history(session_id)[:1] for api, session_id in callers] == [["0"], ["1"], ["2"], [], ["4"]]
    app.ask("afresh")
    assert platform.dialogue == ["afresh"]


def test_a_client_may_hang_up_on_llm_end_and_ask_again_at_once(tenant, platform):
    for number in range(8):
        with tenant.open_turn() as frames:
            next(frame for frame in frames if frame["type"] == "llm_end")
        assert len(platform.dialogue) == 2 * number + 1


def test_turns_at_once_are_stored_as_pairs(tenant):
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda text: tenant.ask(text).reply, "abcdefgh")) == {DEFAULT_REPLY}
    history = tenant.history()
    assert (sorted(history[::2]), history[1::2]) == (list("abcdefgh"), [DEFAULT_REPLY] * 8)


@pytest.mark.parametrize(("turns", "length", "most"), [(23, 2, 20), (4, 10_000, 2)])
def test_the_model_gets_the_newest_whole_turns(tenant, platform, turns, length, most):
    questions = [str(number).zfill(length) for number in range(turns)]
    for question in questions:
        tenant.ask(question)
    assert platform.dialogue[::2] == questions[-most - 1 :]
    assert tenant.history()[::2] == questions


def test_tool_rounds_and_request_personas_are_not_remembered(tenant, platform):
    platform.script(calls(("get_time", {})))
    tenant.ask("first", persona="a pirate")
    tenant.ask("second")
    assert platform.dialogue == ["first", DEFAULT_REPLY, "second"]
    assert "pirate" not in platform.system_prompt


def test_images_are_passed_on_unfetched_and_remembered_as_a_placeholder(tenant, platform, mock):
    images = [PICTURE, f"https://127.0.0.1:{mock.server_port}/cat.png"]
    tenant.ask("look", images=images)
    (parts,) = platform.dialogue
    assert {"type": "text", "text": "look"} in parts
    assert [part["image_url"]["url"] for part in parts if part["type"] == "image_url"] == images
    tenant.ask("and now", images=[])
    remembered, _, question = platform.dialogue
    assert (question, "look" in remembered, remembered == "look") == ("and now", True, False)
    assert not any(image in remembered for image in images)
    assert mock.connections == 0


def test_a_text_only_model_is_sent_no_image(tenant, own):
    tenant.use_provider(own, text_only_models=["own-model"])
    assert tenant.ask("look", images=[PICTURE]).channel == "byo"
    assert b"base64" not in own.requests[0].body
