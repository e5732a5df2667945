"""Which prompt, model and options a turn gets."""

import uuid

import pytest

CHAIN = ["app prompt", "app persona", "library persona", "request persona", "tenant default", "喵喵"]


@pytest.mark.parametrize("first", range(len(CHAIN)), ids=CHAIN)
def test_the_first_prompt_in_the_chain_wins(tenant, platform, first):
    def text(step):
        return CHAIN[step] if step >= first else None

    def persona(step):
        return text(step) and tenant.create("/v1/personas", name=text(step), prompt=text(step))["id"]

    tenant.patch("/v1/settings", default_persona_id=persona(4))
    tenant.new_app(system_prompt=text(0) or "", persona_id=persona(1)).ask(persona_id=persona(2), persona=text(3))
    assert [prompt for prompt in CHAIN if prompt in platform.system_prompt] == [CHAIN[first]]


def test_a_bad_persona_id_is_ignored(tenant, new_tenant, platform):
    foreign = new_tenant().create("/v1/personas", name="theirs", prompt="foreign prompt")["id"]
    for persona_id in (foreign, str(uuid.uuid4()), "你的人格id(可选)", ""):
        tenant.ask(persona_id=persona_id, persona="from the request")
        assert "from the request" in platform.system_prompt
        tenant.ask(persona_id=persona_id)
        assert "喵喵" in platform.system_prompt


def test_a_request_cannot_choose_an_app(tenant, platform):
    app = tenant.new_app(system_prompt="app prompt")
    tenant.ask(app_id=app.app_id)
    assert "app prompt" not in platform.system_prompt


def test_an_edit_takes_effect_on_the_next_turn(tenant, platform):
    path = "/v1/personas/" + (persona_id := tenant.create("/v1/personas", name="p", prompt="before")["id"])
    app = tenant.new_app(persona_id=persona_id)
    app.ask()
    tenant.patch(path, prompt="afterwards")
    app.ask()
    assert "afterwards" in platform.system_prompt
    tenant.delete(path)
    app.ask()
    assert "喵喵" in platform.system_prompt


TENANT = {"model": "b", "thinking": True, "temperature": 0.5}


@pytest.mark.parametrize(
    ("settings", "app", "expected"),
    [
        ({}, {}, ("a", False, None)),
        (TENANT, dict.fromkeys(TENANT), ("b", True, 0.5)),
        (TENANT, {"model": "c"}, ("c", True, 0.5)),
        (TENANT, {"thinking": False}, ("b", False, 0.5)),
        (TENANT, {"temperature": 0}, ("b", True, 0)),
        ({"temperature": 0}, {"thinking": True}, ("a", True, 0)),
    ],
)
def test_options_fall_back_field_by_field(tenant, own, settings, app, expected):
    tenant.use_provider(own, models=["a", "b", "c"], dialect="dashscope")
    tenant.patch("/v1/settings", **settings)
    tenant.new_app(**app).ask()
    assert (own.last["model"], own.last["enable_thinking"], own.last.get("temperature")) == expected


def test_a_channel_that_lacks_the_model_uses_its_default(tenant, platform, own):
    tenant.patch("/v1/settings", model="big-model")
    tenant.ask()
    tenant.use_provider(own)
    tenant.ask()
    assert (platform.last["model"], own.last["model"]) == ("big-model", "own-model")


def test_a_model_that_no_channel_lists_cannot_be_saved(tenant, new_tenant, own):
    new_tenant().use_provider(own)
    for method, path in (("PATCH", "/v1/settings"), ("POST", "/v1/apps")):
        assert "model" in tenant.expect(400, method, path, {"name": "app", "model": "own-model"})["fields"]
