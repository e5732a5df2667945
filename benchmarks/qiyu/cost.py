"""CPU per turn and the first token's delay, for /v1/agent and 七鱼 in alternation on one App."""

import asyncio
import uuid
from dataclasses import dataclass
from statistics import median

from benchmarks.load import Request, run_turn, run_turns
from benchmarks.paced_model import Script
from benchmarks.processes import Server
from benchmarks.protocols import agent_request
from benchmarks.qiyu.robot import Robot
from benchmarks.report import BenchmarkError, print_table, progress

STREAMED = Script(tokens=100, gap_ms=20)
# The same reply, sooner. Meow keeps the newest 20 pairs, so a session's history stays the same size as it is used.
SHORT = Script(tokens=2, token_chars=100)
WORKLOADS = {"Fresh session": 0, "20 pairs of history": 20}


@dataclass(frozen=True)
class Sizes:
    streams: int
    rounds: int
    idle_turns: int


async def report_costs(robot: Robot, model: Server, sizes: Sizes) -> None:
    for title, pairs in WORKLOADS.items():
        progress(title)
        comparison = Comparison(robot, sizes, pairs)
        await comparison.warm_up(model)
        delays, costs = await comparison.first_token_ms(), await comparison.cpu_ms()
        rows = [
            *((f"CPU per turn, ms: round {number}", *cost) for number, cost in enumerate(costs, 1)),
            ("CPU per turn, ms: median", *map(median, zip(*costs, strict=True))),
            ("first token when idle, ms", *delays),
        ]
        print_table(title, ("", "/v1/agent", "Qiyu", "ratio"), [(*row, f"{row[2] / row[1]:.2f}") for row in rows])


class Comparison:
    """Every pair of figures or requests is /v1/agent's, then 七鱼's."""

    def __init__(self, robot: Robot, sizes: Sizes, pairs: int) -> None:
        self._robot, self._client, self._server = robot, robot.client, robot.meow.server
        self._sizes, self._pairs = sizes, pairs
        self._sessions = [uuid.uuid4().hex for _ in range(sizes.streams)]
        self._history = pairs * [
            {"role": "user", "content": SHORT.question(), "mType": 1},
            {"role": "assistant", "content": SHORT.reply, "mType": 110},
        ]

    async def warm_up(self, model: Server) -> None:
        for _ in range(self._pairs):
            await run_turns(self._client, self._requests(SHORT)[0], streams=8)
        for requests in self._requests(SHORT):
            await run_turns(self._client, requests, self._sizes.streams)
            async with self._client.get(f"{model.url}/last-messages") as response:
                pairs = sum(message["role"] == "assistant" for message in await response.json())
            if pairs != self._pairs:
                raise BenchmarkError(f"Meow sent the model {pairs} pairs of history, not {self._pairs}.")
        await self._server.settle()

    async def first_token_ms(self) -> list[float]:
        samples: list[list[float]] = [[], []]
        for both in list(zip(*self._requests(SHORT), strict=True))[: self._sizes.idle_turns]:
            for times, request in zip(samples, both, strict=True):
                times.append((await run_turn(self._client, request)).first_token_seconds * 1000)
                await asyncio.sleep(0.03)  # work that follows a turn must not delay the next
        return [median(times) for times in samples]

    async def cpu_ms(self) -> list[list[float]]:
        return [[await self._cost(side) for side in self._requests(STREAMED)] for _ in range(self._sizes.rounds)]

    async def _cost(self, requests: list[Request]) -> float:
        before = self._server.cpu_seconds()
        await run_turns(self._client, requests, self._sizes.streams)
        await self._server.settle()
        return (self._server.cpu_seconds() - before) * 1000 / len(requests)

    def _requests(self, script: Script) -> tuple[list[Request], list[Request]]:
        sessions = self._sessions if self._pairs else [uuid.uuid4().hex for _ in self._sessions]
        return (
            [agent_request(self._robot.app, session, script) for session in sessions],
            [self._robot.request(script, self._history) for _ in sessions],
        )
