"""Runs a cluster on loopback, kills each of its parts under load, and checks that nothing is lost."""

import argparse
import os

from benchmarks.cluster.capacity import check_endurance, check_streams
from benchmarks.cluster.faults import check_faults
from benchmarks.cluster.layout import running_cluster
from benchmarks.cluster.sharing import check_sharing
from benchmarks.load import new_client
from benchmarks.processes import allow_open_files
from benchmarks.report import BenchmarkError, describe_machine, progress, run_benchmark

# Sharing follows the faults, to show that it came back. Held streams come last: memory they free would hide a leak.
PARTS = {"faults": check_faults, "sharing": check_sharing, "endurance": check_endurance, "streams": check_streams}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cluster", description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append", help="run this part; may be given again")
    parser.add_argument("--quick", action="store_true", help="small sizes and fewer faults, only to see that it runs")
    return parser.parse_args()


async def measure(arguments: argparse.Namespace) -> None:
    print(f"{describe_machine()}.", flush=True)
    allow_open_files(8192)
    progress("Starting the cluster")
    violations: list[str] = []
    with running_cluster() as cluster:
        async with new_client() as client:
            for name, check in PARTS.items():
                if name in (arguments.only or PARTS):
                    progress(f"Checking {name}")
                    async for violation in check(cluster, client, arguments.quick):
                        progress(f"VIOLATION: {violation}")
                        violations.append(violation)
    print(f"\nThe load average of the last minute was {os.getloadavg()[0]:.1f}.")
    if violations:
        raise BenchmarkError("\n- ".join(["Violations:", *violations]))
    print("No violations.")


if __name__ == "__main__":
    run_benchmark(measure(parse_arguments()))
