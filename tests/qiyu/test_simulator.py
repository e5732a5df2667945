import io

import pytest
from django.core.management import CommandError, call_command

from tests.support.mock_server import json_reply
from tests.support.model import DEFAULT_REPLY
from tests.support.qiyu import ROBOT_ID, SECRET, Qiyu


def simulate(url, *arguments, secret=SECRET):
    printed = io.StringIO()
    call_command("qiyu-call", *arguments, f"--url={url}", f"--secret={secret}", f"--robot={ROBOT_ID}", stdout=printed)
    return printed.getvalue()


def test_it_holds_a_conversation_in_either_form(tenant, platform):
    url = Qiyu(tenant).url
    lines = simulate(url, "one", "two", "转人工").splitlines()
    assert lines[:5] == ["> one", DEFAULT_REPLY, "> two", DEFAULT_REPLY, "> 转人工"]
    assert lines[5].startswith("[TRANSFER_AGENT]")
    assert platform.dialogue == ["one", DEFAULT_REPLY, "two"]
    assert simulate(url, "one", "--query-form", "--raw").endswith("event:done\ndata:[DONE]\n\n")


def test_it_fails_on_a_refusal_or_a_reply_that_is_no_stream(tenant, mock):
    with pytest.raises(CommandError, match="401"):
        simulate(Qiyu(tenant).url, "one", secret="wrong")
    mock.script(json_reply({}))
    with pytest.raises(CommandError, match="no completed message"):
        simulate(mock.url, "one")
