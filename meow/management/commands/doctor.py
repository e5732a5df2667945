import logging
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import connection
from django.utils import translation

from meow.diagnosis import CHECKS, DATABASE, Check, Finding


class Command(BaseCommand):
    help = "Tries each configured part, and says what is wrong. The exit status is 1 if anything is."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--timeout", type=int, default=30, metavar="SECONDS", help="for each check (default: 30)")

    def handle(self, *args: Any, timeout: int, **options: Any) -> None:
        if not 1 <= timeout <= 3600:
            raise CommandError("--timeout must be from 1 to 3600 seconds.")
        logging.disable()  # the findings say it better
        threads, deadline = ThreadPoolExecutor(len(CHECKS)), time.monotonic() + timeout
        running = {check: threads.submit(_findings, check) for check in CHECKS}
        faulty = set()
        for check, future in running.items():
            if check.needs_database and DATABASE in faulty:
                findings = [Finding("note", "Not known until the database works.")]
            elif wait([future], max(0, deadline - time.monotonic())).done:
                findings = future.result()
            else:
                findings = [Finding("FAULT", f"No answer in {timeout} s. {check.advice}")]
            for state, text in findings:
                self.stdout.write(f"{state:<6}{check.name}: {text}")
                if state == "FAULT":
                    faulty.add(check)
        self.stdout.flush()
        if not all(future.done() for future in running.values()):
            os._exit(1)  # a normal exit would wait for the thread that hangs
        if faulty:
            sys.exit(1)


def _findings(check: Check) -> list[Finding]:
    try:
        with translation.override("en"):
            return list(check.run())
    except Exception as error:
        return [Finding("FAULT", f"It failed with {type(error).__name__}. {check.advice}")]
    finally:
        connection.close()
