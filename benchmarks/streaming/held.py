"""What it costs Meow to hold many slow streams open at once."""

import asyncio
from collections import Counter

import aiohttp

from benchmarks.load import Turn, attempt_turn, run_turns
from benchmarks.meow_server import Meow
from benchmarks.paced_model import Script
from benchmarks.processes import Server
from benchmarks.protocols import agent_request
from benchmarks.report import BenchmarkError, print_table, progress

# Lasts 270 s unless hurried, which is inside Meow's limits on a turn and on the gap between tokens.
SLOW = Script(tokens=10, gap_ms=30_000)
OPENING_AT_ONCE = 50
OPENING_SECONDS = 200


async def open_slow_streams(client: aiohttp.ClientSession, meow: Meow, count: int) -> list[asyncio.Task[Turn]]:
    """Returns once each has had its first token, or has failed."""
    streams: list[asyncio.Task[Turn]] = []

    async def open_stream() -> None:
        opened = asyncio.Event()
        request = agent_request(meow, f"held-{len(streams)}", SLOW)
        stream = asyncio.create_task(attempt_turn(client, request, on_first_token=opened.set))
        stream.add_done_callback(lambda _: opened.set())
        streams.append(stream)
        await opened.wait()

    async def open_streams() -> None:
        while len(streams) < count:
            await open_stream()

    try:
        await asyncio.wait_for(asyncio.gather(*(open_streams() for _ in range(OPENING_AT_ONCE))), OPENING_SECONDS)
    except TimeoutError:
        raise BenchmarkError(f"Only {len(streams):,} streams opened in {OPENING_SECONDS} s.") from None
    return streams


async def report_held_streams(client: aiohttp.ClientSession, model: Server, meow: Meow, count: int) -> int:
    """Returns how many failed. Give it a new Meow: memory freed by earlier load would hide the streams' own."""
    progress(f"Holding {count:,} streams")
    warm_up = (agent_request(meow, f"warm-{number}", Script(tokens=2)) for number in range(20))
    await run_turns(client, warm_up, streams=4)
    await meow.server.settle()
    idle_bytes = meow.server.resident_bytes()

    streams = await open_slow_streams(client, meow, count)
    await meow.server.settle()
    held = sum(not stream.done() for stream in streams)
    full_bytes, threads = meow.server.resident_bytes(), meow.server.threads()

    (await client.post(f"{model.url}/hurry")).release()
    failures = Counter(turn.failure for turn in await asyncio.gather(*streams) if turn.failure)
    print_table(
        f"{count:,} slow streams",
        ("", "Meow"),
        [
            ("open at once", held),
            ("failed", failures.total()),
            ("memory when idle, MB", idle_bytes / 2**20),
            ("memory per held stream, KB", (full_bytes - idle_bytes) / 1024 / held if held else ""),
            ("threads in all", threads),
        ],
    )
    for failure, times in failures.most_common(5):
        progress(f"{times:,} failed: {failure}")
    return failures.total()
