"""Opt in with TEST_REAL_MODEL_URL (a base URL) and TEST_REAL_MODEL, and TEST_REAL_MODEL_KEY if it needs one."""

import os

import pytest

URL, MODEL = os.environ.get("TEST_REAL_MODEL_URL"), os.environ.get("TEST_REAL_MODEL")


@pytest.mark.skipif(not (URL and MODEL), reason="set TEST_REAL_MODEL_URL and TEST_REAL_MODEL")
def test_a_two_turn_conversation(deploy, capsys):
    server = deploy(
        MEOW_LLM_BASE_URL=URL,
        MEOW_LLM_MODELS=MODEL,
        MEOW_LLM_API_KEY=os.environ.get("TEST_REAL_MODEL_KEY"),
        MEOW_FIRST_TOKEN_TIMEOUT=180,  # a local server may load the model first
        MEOW_KEEP_ALIVE_INTERVAL=5,
        MEOW_MAX_OUTPUT_TOKENS=100,
    )
    app = server.start().create_tenant().new_app(system_prompt="You are a helpful assistant.", temperature=0)
    transcript = []
    for question in ("My name is Mimi and I like fish.", "What is my name?"):
        turn = app.ask(question)
        assert turn.types[-1] == "llm_end", server.log
        transcript += [question, turn.reply]
        with capsys.disabled():
            print(f"\nuser: {question}\n{MODEL}: {turn.reply}")
    assert app.history() == transcript
    assert "mimi" in transcript[-1].lower()
