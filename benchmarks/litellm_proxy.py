"""LiteLLM's proxy, the yardstick: one process, with a master key and no database."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.paced_model import MODEL_NAME
from benchmarks.processes import Server, bare_environment, running
from benchmarks.report import BenchmarkError, progress
from benchmarks.services import HOST, free_port

VERSION = "1.108.22"


@dataclass(frozen=True)
class LiteLLM:
    server: Server
    api_key: str


def install_litellm() -> Path:
    """Installs the pinned version once, into the user's cache folder, and returns its command."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    venv = cache / "meow" / f"litellm-{VERSION}"
    stamp = venv / "installed"
    if not stamp.exists():
        progress(f"Installing LiteLLM {VERSION} into {venv}. This takes a few minutes, once.")
        install = [str(venv / "bin/python"), "-m", "pip", "install", "--quiet", f"litellm[proxy]=={VERSION}"]
        for command in ([sys.executable, "-m", "venv", "--clear", str(venv)], install):
            if subprocess.run(command, stdout=sys.stderr).returncode:
                raise BenchmarkError("Could not install LiteLLM. Set PIP_INDEX_URL to a mirror, or pass --litellm.")
        stamp.touch()
    return venv / "bin/litellm"


@contextmanager
def running_litellm(program: Path, model: Server) -> Iterator[LiteLLM]:
    api_key = f"sk-{secrets.token_hex(24)}"
    upstream = {"model": f"openai/{MODEL_NAME}", "api_base": f"{model.url}/v1", "api_key": secrets.token_hex(16)}
    config = {
        "model_list": [{"model_name": MODEL_NAME, "litellm_params": upstream}],
        "general_settings": {"master_key": api_key},
    }
    # It downloads no price list, and in production mode looks for no .env file.
    environment = bare_environment(LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_MODE="PRODUCTION")
    port = free_port()
    command = [str(program), "--config", "config.yaml", "--host", HOST, "--port", str(port), "--telemetry", "False"]
    with tempfile.TemporaryDirectory(prefix="meow-benchmark-") as name:
        folder = Path(name)
        (folder / "config.yaml").write_text(json.dumps(config))  # JSON is YAML
        with running(
            command, port=port, ready_path="/health/liveliness", folder=folder, environment=environment
        ) as server:
            yield LiteLLM(server, api_key)
