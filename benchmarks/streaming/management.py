"""Latency of the management API, on a database that holds the turns measured before."""

import aiohttp

from benchmarks.load import median_latency, run_turn
from benchmarks.meow_server import Meow
from benchmarks.paced_model import Script
from benchmarks.protocols import agent_request
from benchmarks.report import print_table

SESSION = "sample"
CALLS = (
    ("POST", "/v1/personas", {"name": "店员", "prompt": "你是一家服装店的店员，回答要简短。"}),
    ("GET", "/v1/personas", None),
    ("GET", "/v1/settings", None),
    ("GET", f"/v1/sessions/{SESSION}", None),
    ("GET", "/v1/usage", None),
)


async def report_management_calls(client: aiohttp.ClientSession, meow: Meow, repeats: int) -> None:
    for _ in range(20):
        await run_turn(client, agent_request(meow, SESSION, Script(tokens=1, token_chars=200)))
    await meow.server.settle()
    rows = []
    for method, path, body in CALLS:
        seconds = await median_latency(client, method, meow.server.url + path, repeats, headers=meow.headers, json=body)
        rows.append((f"`{method} {path}`", seconds * 1000))
    print_table("Management API", ("call", "median, ms"), rows)
