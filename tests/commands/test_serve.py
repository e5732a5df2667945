import json
import re
import shlex
import stat
from urllib.parse import urlsplit

import psutil
import pytest

from tests.support.deployment import POSTGRES_URL, REDIS_URL
from tests.support.mock_server import STALL
from tests.support.model import DEFAULT_REPLY, calls, says
from tests.support.shared import PLATFORM_KEY, model_settings
from tests.support.waiting import PATIENCE, eventually


def workers(server):
    return [child for child in psutil.Process(server.process.pid).children() if child.status() != psutil.STATUS_ZOMBIE]


def test_the_demo_from_first_start_to_second(deploy, platform):
    server = deploy(**model_settings(platform)).start("--demo", worker=True)
    curl = shlex.split(re.search(r"^curl .*", server.log, re.MULTILINE)[0])
    assert f"{server.url}/v1/agent" in curl
    demo = server.api(re.search(r"Authorization: Bearer (\S+)", " ".join(curl))[1])
    question = json.loads(curl[curl.index("-d") + 1])
    assert demo.ask(**question).reply == DEFAULT_REPLY
    assert "password:" in server.log

    (first_worker,) = workers(server)
    first_worker.kill()
    (second_worker,) = eventually(lambda: [worker for worker in workers(server) if worker != first_worker])
    platform.script(says("under", 0.5, " way"))
    with demo.open_turn() as frames:
        next(frames)
        assert server.stop() == 0
        assert list(frames)[-1]["reply"] == "under way"
    eventually(lambda: not second_worker.is_running() or second_worker.status() == psutil.STATUS_ZOMBIE)

    files = [path for path in (server.folder / "data").rglob("*") if path.is_file()]
    modes = [stat.S_IMODE(path.stat().st_mode) for path in files if path.suffix == ".key"]
    assert modes == ([] if POSTGRES_URL else [0o600, 0o600])
    assert not any(secret.encode() in path.read_bytes() for path in files for secret in (PLATFORM_KEY, demo.key))

    # The same data under the other server.
    server.start("--demo", "--server", "daphne")
    assert ("password:" in server.log, demo.key in server.log, workers(server)) == (False, True, [])
    demo = server.api(demo.key)
    platform.script(calls(("calculator", {"expression": "6*7"})), says("4", "2"), says("one", STALL))
    assert demo.ask(**question).reply == "42"
    assert platform.dialogue[:2] == [question["text"], DEFAULT_REPLY]
    with demo.open_turn() as frames:
        next(frames)
    assert platform.requests[-1].hung_up.wait(PATIENCE / 2)
    assert demo.history()[-1] == "under way"
    assert server.stop() == 0


@pytest.mark.skipif(not REDIS_URL, reason="needs TEST_REDIS_URL")
def test_two_web_workers_share_one_rate_limit(deploy, platform):
    tenant = deploy(**model_settings(platform), MEOW_DEFAULT_RATE_LIMIT=1).start("--workers", "2").create_tenant()
    assert 1 <= [tenant.post_turn().status_code for _ in range(20)].count(200) <= 2  # the minute may roll over


@pytest.mark.parametrize(
    ("arguments", "settings", "named"),
    [
        ([], {"MEOW_FIRST_TOKEN_TIMEOUT": "soon"}, "MEOW_FIRST_TOKEN_TIMEOUT"),
        ([], {"MEOW_LLM_MODELS": None}, "MEOW_LLM_MODELS"),
        ([], {"MEOW_LLM_DIALECT": "klingon"}, "MEOW_LLM_DIALECT"),
        ([], {"MEOW_SEARCH_URL": None}, "MEOW_SEARCH_URL"),
        ([], {"DATABASE_URL": "mysql://db.test/meow"}, "DATABASE_URL"),
        ([], {"DATABASE_URL": "postgresql://db.test/meow", "MEOW_SECRET_KEY": None}, "MEOW_SECRET_KEY"),
        (["--workers", "2"], {"REDIS_URL": None}, "REDIS_URL"),
        ([], {}, "--port"),
    ],
)
def test_a_bad_start_names_its_cause(server, arguments, settings, named):
    taken_port = str(urlsplit(server.url).port)
    result = server.run("serve", "--port", taken_port, *arguments, **settings)
    assert result.returncode != 0
    assert named in result.stderr
    assert "Traceback" not in result.stderr


def test_dot_env_is_read_from_the_working_directory(deploy):
    deployment = deploy(PYTHON_DOTENV_DISABLED=None)
    (deployment.folder / ".env").write_text("MEOW_MAX_IMAGES=many\r\n", encoding="utf-8-sig")
    assert "MEOW_MAX_IMAGES" in deployment.run("check").stderr
