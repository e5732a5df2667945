import html
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.client import Api
from tests.support.model import says
from tests.support.waiting import PATIENCE

ISSUE = "/console/keys/add/"


def shown(response, element_id):
    return html.unescape(re.search(f'<code id="{element_id}"[^>]*>(.*?)</code>', response.text, re.DOTALL)[1])


def test_a_key_is_shown_once_works_and_is_revoked(tenant, browse):
    owner, app = browse(tenant), tenant.create("/v1/apps", name="shop")
    owner.submit(ISSUE, name="site", app=app["id"], rate_limit="5", expires_at="2999-01-01T08:00")
    key = shown(owner.last, "new-key")
    assert "no-store" in owner.last.headers["Cache-Control"]
    (row,) = (row for row in tenant.get("/v1/keys")["results"] if row["name"] == "site")
    assert (row["app_id"], row["rate_limit"]) == (app["id"], 5)
    page = f"/console/keys/{row['id']}/"
    assert owner.submit(page, name="renamed", rate_limit="9")
    for path in ("/console/keys/", page):
        text = browse(tenant, "viewer").get(path).text
        assert "renamed" in text and key not in text
    assert Api(tenant.url, key).ask().reply
    assert browse(tenant, "editor").get(f"{page}delete/").status_code == 403
    assert owner.submit(f"{page}delete/")
    assert Api(tenant.url, key).post_turn().status_code == 401


def test_a_form_that_names_no_app_of_ours_or_a_past_time_issues_nothing(tenant, new_tenant, browse):
    owner, theirs = browse(tenant), new_tenant().create("/v1/apps", name="theirs")
    for fields in ({"app": ""}, {"app": theirs["id"]}, {"app": "workspace", "expires_at": "2001-01-01T08:00"}):
        owner.submit(ISSUE, name="typed", **fields)
        assert 'value="typed"' in owner.last.text
    assert len(tenant.get("/v1/keys")["results"]) == 1


@pytest.mark.parametrize(
    ("language", "program", "command"),
    [
        ("curl", "curl", ["sh", "-c"]),
        ("python", sys.executable, [sys.executable, "-c"]),
        ("javascript", "node", ["node", "-e"]),
    ],
    ids=["curl", "python", "javascript"],
)
def test_each_snippet_runs(tenant, browse, platform, language, program, command):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    owner = browse(tenant)
    owner.submit(ISSUE, name="site", app="workspace")
    platform.script(says("喵，", "在的"))
    code, environment = shown(owner.last, f"snippet-{language}"), {"PATH": os.environ["PATH"], "PYTHONUTF8": "1"}
    ran = subprocess.run([*command, code], env=environment, capture_output=True, timeout=PATIENCE, check=True)
    assert "喵，在的" in ran.stdout.decode()
