"""CPU per turn and added first-token delay, for Meow and LiteLLM in alternation."""

import asyncio
import uuid
from dataclasses import dataclass
from statistics import mean, median
from typing import Any

import aiohttp

from benchmarks.litellm_proxy import LiteLLM
from benchmarks.load import Request, run_turn, run_turns
from benchmarks.meow_server import Meow
from benchmarks.paced_model import Script
from benchmarks.processes import Server
from benchmarks.protocols import agent_request, chat_request
from benchmarks.report import BenchmarkError, print_table, progress

STREAMED = Script(tokens=100, gap_ms=20)
SHORT = Script(tokens=2, gap_ms=20)
# Twenty such pairs stay inside Meow's default limit on history.
STORED_QUESTION_CHARS = 200
STORED_REPLY = Script(tokens=1, token_chars=500)


@dataclass(frozen=True)
class Workload:
    title: str
    stored_pairs: int
    question_chars: int


WORKLOADS = (
    Workload("Fresh session", stored_pairs=0, question_chars=60),
    Workload("Large turn: 20 stored pairs and a question of 8,000 characters", stored_pairs=20, question_chars=8000),
)


@dataclass(frozen=True)
class Sizes:
    streams: int
    turns_per_round: int
    rounds: int
    idle_turns: int


@dataclass(frozen=True)
class Cost:
    cpu_ms: float
    frames: float


@dataclass(frozen=True)
class Comparison:
    client: aiohttp.ClientSession
    model: Server
    meow: Meow
    litellm: LiteLLM
    workload: Workload
    sizes: Sizes

    async def report(self) -> None:
        progress(f"{self.workload.title}: warming up")
        earlier = await self._earlier_messages()
        await run_turns(self.client, await self._meow_requests(SHORT, self.sizes.streams), self.sizes.streams)
        await run_turns(self.client, [self._litellm_request(earlier, SHORT)] * self.sizes.streams, self.sizes.streams)

        alone, meow_delay, litellm_delay = await self._first_token_ms(earlier)
        meow_added, litellm_added = meow_delay - alone, litellm_delay - alone
        meow, litellm = await self._costs(earlier)
        print_table(
            self.workload.title,
            ("", "model alone", "Meow", "LiteLLM", "LiteLLM / Meow"),
            [
                ("CPU per turn, ms", "", meow.cpu_ms, litellm.cpu_ms, _ratio(litellm.cpu_ms, meow.cpu_ms)),
                ("first token when idle, ms", alone, meow_delay, litellm_delay, ""),
                ("added delay, ms", "", meow_added, litellm_added, _ratio(litellm_added, meow_added)),
                ("text frames per turn", "", meow.frames, litellm.frames, ""),
            ],
        )

    async def _meow_requests(self, script: Script, count: int) -> list[Request]:
        """Each gets a session of its own, since a turn changes the history that the next would send."""
        sessions = [uuid.uuid4().hex for _ in range(count)]
        for _ in range(self.workload.stored_pairs):
            pairs = (agent_request(self.meow, session, STORED_REPLY, STORED_QUESTION_CHARS) for session in sessions)
            await run_turns(self.client, pairs, streams=4)
        return [agent_request(self.meow, session, script, self.workload.question_chars) for session in sessions]

    def _litellm_request(self, earlier: list[Any], script: Script) -> Request:
        return chat_request(self.litellm.server, self.litellm.api_key, earlier, script, self.workload.question_chars)

    async def _earlier_messages(self) -> list[Any]:
        """The prompt and history that Meow puts before a question, as the model received them."""
        (request,) = await self._meow_requests(SHORT, 1)
        await run_turn(self.client, request)
        async with self.client.get(f"{self.model.url}/last-messages") as response:
            *earlier, _ = await response.json()
        pairs = sum(message["role"] == "assistant" for message in earlier)
        if pairs != self.workload.stored_pairs:
            raise BenchmarkError(f"Meow sent the model {pairs} pairs of history, not {self.workload.stored_pairs}.")
        return earlier

    async def _first_token_ms(self, earlier: list[Any]) -> list[float]:
        """Medians for the model alone, Meow and LiteLLM, which take turns so that noise falls on all alike."""
        progress("  first token")
        direct = chat_request(self.model, "unused", earlier, SHORT, self.workload.question_chars)
        proxied = self._litellm_request(earlier, SHORT)
        meow_requests = await self._meow_requests(SHORT, self.sizes.idle_turns)
        await asyncio.gather(self.meow.server.settle(), self.litellm.server.settle())
        samples: list[list[float]] = [[], [], []]
        for through_meow in meow_requests:
            for times, request in zip(samples, (direct, through_meow, proxied), strict=True):
                times.append((await run_turn(self.client, request)).first_token_seconds * 1000)
                await asyncio.sleep(0.05)  # work that follows a turn must not delay the next
        return [median(times) for times in samples]

    async def _costs(self, earlier: list[Any]) -> list[Cost]:
        """Medians over the rounds, for Meow and LiteLLM."""
        count = self.sizes.turns_per_round
        meow, litellm = [], []
        for number in range(1, self.sizes.rounds + 1):
            progress(f"  CPU, round {number} of {self.sizes.rounds}")
            meow.append(await self._cost(self.meow.server, await self._meow_requests(STREAMED, count)))
            litellm.append(await self._cost(self.litellm.server, [self._litellm_request(earlier, STREAMED)] * count))
        return [
            Cost(median(cost.cpu_ms for cost in rounds), median(cost.frames for cost in rounds))
            for rounds in (meow, litellm)
        ]

    async def _cost(self, server: Server, requests: list[Request]) -> Cost:
        await server.settle()
        before = server.cpu_seconds()
        turns = await run_turns(self.client, requests, self.sizes.streams)
        await server.settle()
        cpu_ms = (server.cpu_seconds() - before) * 1000 / len(turns)
        return Cost(cpu_ms, float(mean(turn.text_frames for turn in turns)))


def _ratio(theirs: float, ours: float) -> float | str:
    return theirs / ours if ours > 0 else "too small to tell"
