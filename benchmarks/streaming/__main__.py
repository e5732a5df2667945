"""Measures Meow's streaming path beside LiteLLM's proxy, against a scripted model on loopback."""

import argparse
import shutil
from pathlib import Path

from benchmarks.litellm_proxy import VERSION, install_litellm, running_litellm
from benchmarks.load import new_client
from benchmarks.meow_server import running_meow
from benchmarks.paced_model import running_model
from benchmarks.processes import allow_open_files
from benchmarks.report import BenchmarkError, describe_machine, progress, run_benchmark
from benchmarks.streaming.comparison import STREAMED, WORKLOADS, Comparison, Sizes
from benchmarks.streaming.held import report_held_streams
from benchmarks.streaming.management import report_management_calls

FULL = Sizes(streams=50, turns_per_round=150, rounds=3, idle_turns=60)
QUICK = Sizes(streams=10, turns_per_round=10, rounds=1, idle_turns=5)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.streaming", description=__doc__)
    parser.add_argument("--litellm", metavar="PATH", help=f"a litellm command (default: install {VERSION} in a cache)")
    parser.add_argument("--streams", type=int, default=0, metavar="N", help="also hold N slow streams open at once")
    parser.add_argument("--postgres", action="store_true", help="cluster mode; run under scripts/with-services")
    parser.add_argument("--quick", action="store_true", help="small sizes, only to see that it runs")
    arguments = parser.parse_args()
    if arguments.streams < 0:
        parser.error("--streams cannot be negative")
    if arguments.litellm:
        found = shutil.which(arguments.litellm) or parser.error(f"{arguments.litellm} is not a command")
        arguments.litellm = Path(found).absolute()
    return arguments


def describe_run(arguments: argparse.Namespace, sizes: Sizes) -> str:
    storage = "PostgreSQL and Redis, whose own CPU is not counted" if arguments.postgres else "SQLite"
    return (
        f"{describe_machine()}. Meow stores history and usage and applies a rate limit, on {storage}. "
        "LiteLLM has no database, and is sent the messages that Meow sends the model.\n\n"
        f"A turn is {STREAMED.tokens} tokens, {STREAMED.gap_ms} ms apart, with {sizes.streams} streams at once. "
        f"CPU is the whole process tree's: the median of {sizes.rounds} × {sizes.turns_per_round} turns. "
        f"Latencies are medians of {sizes.idle_turns} calls."
    )


async def measure(arguments: argparse.Namespace) -> None:
    sizes = QUICK if arguments.quick else FULL
    allow_open_files(2 * arguments.streams + 1024)  # a stream is one socket to its client and one to the model
    progress("Starting the servers")
    with running_model() as model:
        with (
            running_meow(model, postgres=arguments.postgres) as meow,
            running_litellm(arguments.litellm or install_litellm(), model) as litellm,
        ):
            print(describe_run(arguments, sizes), flush=True)
            async with new_client() as client:
                for workload in WORKLOADS:
                    await Comparison(client, model, meow, litellm, workload, sizes).report()
                await report_management_calls(client, meow, sizes.idle_turns)
        if arguments.streams:
            with running_meow(model, postgres=arguments.postgres) as meow:
                async with new_client() as client:
                    if failed := await report_held_streams(client, model, meow, arguments.streams):
                        raise BenchmarkError(f"{failed:,} of the held streams failed.")


if __name__ == "__main__":
    run_benchmark(measure(parse_arguments()))
