"""Measures a 七鱼 turn beside a /v1/agent turn, and checks that no failure of the model leaves a visitor in silence."""

import argparse
import os

from benchmarks.load import new_client
from benchmarks.meow_server import running_meow
from benchmarks.paced_model import running_model
from benchmarks.qiyu.cost import STREAMED, Sizes, report_costs
from benchmarks.qiyu.failures import report_failures
from benchmarks.qiyu.robot import new_robot
from benchmarks.report import describe_machine, progress, run_benchmark

FULL = Sizes(streams=100, rounds=3, idle_turns=30)
QUICK = Sizes(streams=10, rounds=1, idle_turns=3)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.qiyu", description=__doc__)
    parser.add_argument("--each", type=int, metavar="N", help="streams for each fault and channel (default: 50)")
    parser.add_argument("--only", choices=["cost", "failures"], help="run one part")
    parser.add_argument("--postgres", action="store_true", help="cluster mode; run under scripts/with-services")
    parser.add_argument("--quick", action="store_true", help="small sizes, only to see that it runs")
    arguments = parser.parse_args()
    if arguments.each is not None and arguments.each < 1:
        parser.error("--each must be at least 1")
    return arguments


async def measure(arguments: argparse.Namespace) -> None:
    sizes = QUICK if arguments.quick else FULL
    storage = "PostgreSQL and Redis, whose own CPU is not counted" if arguments.postgres else "SQLite"
    print(f"{describe_machine()}. {storage}.", flush=True)
    if arguments.only != "failures":
        print(f"A turn is {STREAMED.tokens} tokens, {STREAMED.gap_ms} ms apart, with {sizes.streams} streams at once.")
        progress("Starting the servers")
        with running_model() as model, running_meow(model, postgres=arguments.postgres) as meow:
            async with new_client() as client:
                await report_costs(await new_robot(client, meow), model, sizes)
    if arguments.only != "cost":
        await report_failures(arguments.each or (2 if arguments.quick else 50), postgres=arguments.postgres)
    print(f"\nThe load average of the last minute was {os.getloadavg()[0]:.1f}.")


if __name__ == "__main__":
    run_benchmark(measure(parse_arguments()))
