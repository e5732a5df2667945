"""The `meow` command: the installed form of manage.py."""

import os
import sys
from importlib import import_module

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line


def main() -> None:
    settings_module = os.environ["DJANGO_SETTINGS_MODULE"] = "meow.settings"
    try:
        import_module(settings_module)
    except ImproperlyConfigured as problem:
        sys.exit(f"meow: {problem}")
    execute_from_command_line(sys.argv)
