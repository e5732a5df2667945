import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.deployment import POSTGRES_URL, Deployment
from tests.support.waiting import eventually


@pytest.mark.skipif(not POSTGRES_URL, reason="needs PostgreSQL")
def test_nodes_that_start_together_migrate_once_and_a_worker_waits_for_them():
    with (
        Deployment() as cluster,
        ThreadPoolExecutor() as nodes,
        (log := cluster.folder / "worker.log").open("w") as out,
    ):

        def migrate(name):
            script = "from meow.schema import migrate; migrate()"
            return cluster.run("shell", "--no-imports", "-c", script, MEOW_DATA_DIR=cluster.folder / name)

        def has_worked():
            script = "from apps.tenants.operations import Heartbeat; print(Heartbeat.objects.exists())"
            return cluster.run("shell", "--no-imports", "-c", script).stdout.strip() == "True"

        command = [sys.executable, "-m", "meow", "worker"]
        with subprocess.Popen(command, cwd=cluster.folder, env=cluster.environment(), stderr=out) as worker:
            try:
                eventually(lambda: "Waiting for the database" in log.read_text(), 90)
                results = list(nodes.map(migrate, "ab"))
                assert [result.returncode for result in results] == [0, 0], results
                assert sum("Migrating the database" in result.stderr for result in results) == 1
                eventually(has_worked, 90)
            finally:
                worker.kill()
        assert "Traceback" not in log.read_text()
