"""Times every page of the console and counts its queries, for a small tenant and again once it is large."""

import argparse
import asyncio
import os

import django

from benchmarks.meow_server import installed_meow
from benchmarks.paced_model import running_model
from benchmarks.report import BenchmarkError, describe_machine, ending_cleanly, print_table, progress

GOAL_MS = 300
SMALL_TURNS = 25_000  # more than one step of a search covers, so that both sizes take the same path


def measure(arguments: argparse.Namespace) -> None:
    turns, documents = (50_000, 500) if arguments.quick else (1_000_000, 10_000)
    storage = "PostgreSQL and Redis" if arguments.postgres else "SQLite"
    print(f"{describe_machine()}. {storage}. {turns:,} turns and {documents:,} documents in one tenant.")
    with running_model() as model, installed_meow(model, postgres=arguments.postgres) as installation:
        # This process writes the rows and counts the queries, so it needs the server's settings before any model.
        os.environ.update(installation.environment, PYTHON_DOTENV_DISABLED="1")
        os.environ["DJANGO_SETTINGS_MODULE"] = "meow.settings"
        django.setup()
        from benchmarks.console.pages import Visitor
        from benchmarks.console.shop import Shop

        with installation.serving() as meow:
            shop = Shop()
            shop.grow(turns=SMALL_TURNS, documents=100)
            small = Visitor(shop, meow).visit_all()
        progress("Writing the rows")
        shop.grow(turns=turns - SMALL_TURNS, documents=documents - 100)
        with installation.serving() as meow:
            asyncio.run(meow.server.settle())
            large = Visitor(shop, meow).visit_all()
        shop.close()
    slowest = sorted(large, key=lambda page: -large[page].slowest_ms)
    rows = [(page, small[page].median_ms, *large[page], small[page].queries) for page in slowest]
    print_table(
        "Pages", ["page", "small: median, ms", "large: median, ms", "slowest, ms", "queries", "when small"], rows
    )
    over = [page for page in slowest if large[page].slowest_ms >= GOAL_MS]
    print(f"\n{len(large) - len(over)} of {len(large)} pages always took under {GOAL_MS} ms.")
    if growing := [page for page in large if large[page].queries > small[page].queries]:
        raise BenchmarkError(f"More rows meant more queries for: {', '.join(growing)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.console", description=__doc__)
    parser.add_argument("--postgres", action="store_true", help="cluster mode; run under scripts/with-services")
    parser.add_argument("--quick", action="store_true", help="small sizes, only to see that it runs")
    with ending_cleanly():
        measure(parser.parse_args())
