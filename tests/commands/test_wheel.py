"""The built wheel, unpacked as an installer would, with nothing of the checkout."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx2

from tests.support.deployment import ROOT


def test_the_wheel_serves_the_demo_and_the_console(deploy, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    assert {path.name for path in site.iterdir() if path.suffix != ".dist-info"} == {"apps", "meow"}

    server = deploy(PYTHONPATH=site)
    where = "import apps; from django.conf import settings; print(apps.__path__[0]); print(settings.BASE_DIR)"
    folders = server.run("shell", "--no-imports", "-c", where).stdout.splitlines()
    assert [Path(folder).resolve().parent for folder in folders] == [site.resolve()] * 2

    key = re.search(r"Bearer ([\w-]+)", server.start("--demo", worker=True).log)[1]
    assert "七天" in server.api(key).ask("几天内可以退货？", session_id="demo").reply
    with httpx2.Client(base_url=server.url, trust_env=False, follow_redirects=True) as browser:
        page = browser.get("/console/").text
        assert "喵喵" in page
        assets = re.findall(r'"(/static/[^"]+)"', page)
        assert "/static/console/console.css" in assets
        assert {browser.get(asset).status_code for asset in assets} == {200}
