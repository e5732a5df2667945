import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from tests.support.deployment import REDIS_URL, Deployment
from tests.support.mock_server import STALL
from tests.support.model import says
from tests.support.qiyu import Qiyu
from tests.support.shared import model_settings
from tests.support.waiting import PATIENCE, eventually

_COUNT = (
    "from apps.agents.models import Turn; from apps.qiyu.models import HandOff; from django.apps import apps;"
    "ledger = next(model for model in apps.get_models() if model.__name__ == 'LedgerEntry');"
    "print(sorted(Turn.objects.across_tenants().values_list('outcome', flat=True)),"
    "ledger.objects.across_tenants().count(), HandOff.objects.across_tenants().get().detail)"
)


def refuses_connections(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", urlsplit(url).port)) != 0


@pytest.mark.parametrize(
    "arguments",
    [
        "--server=uvicorn",
        "--server=daphne",
        pytest.param("--workers=2", marks=pytest.mark.skipif(not REDIS_URL, reason="needs Redis")),
    ],
)
def test_sigterm_lets_streams_finish_and_winds_up_the_rest(platform, arguments):
    go_on = threading.Event()
    platform.script(says("a", go_on, "b"), says("half", STALL), says("一半", STALL))
    with Deployment(**model_settings(platform), MEOW_SHUTDOWN_TIMEOUT=3) as node, ThreadPoolExecutor() as callers:
        tenant, streams = node.start(arguments).create_tenant(), []
        for ask in (tenant.ask, tenant.ask, Qiyu(tenant).ask):
            streams.append(callers.submit(ask))
            eventually(lambda: len(platform.requests) == len(streams))
        node.process.terminate()
        eventually(lambda: refuses_connections(node.url))
        go_on.set()
        finished, cut, chat = (stream.result() for stream in streams)
        assert finished.reply == "ab"
        assert cut.types == ["llm_delta", "error"]
        assert (chat.answer, chat.types[-1]) == ("一半", "TRANSFER_AGENT")
        assert node.process.wait(PATIENCE) == 0
        assert "Traceback" not in node.log, node.log
        stored = node.run("shell", "--no-imports", "-c", _COUNT)
        assert stored.stdout.strip() == "['completed', 'failed', 'failed'] 3 shutdown", stored.stderr
