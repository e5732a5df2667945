"""Reads settings from the environment, naming the variable when a value is wrong."""

import ipaddress
import math
import os
import secrets
import tempfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from django.core.exceptions import ImproperlyConfigured


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def items(name: str) -> tuple[str, ...]:
    return tuple(item.strip() for item in text(name).replace("，", ",").split(",") if item.strip())


def networks(name: str) -> list[str]:
    try:
        return [str(ipaddress.ip_network(item, strict=False)) for item in items(name)]
    except ValueError:
        raise ImproperlyConfigured(f"{name} must list IP addresses or networks, as in 127.0.0.1,10.0.0.0/8.") from None


def choice(name: str, choices: Collection[str], default: str) -> str:
    value = text(name, default).lower()
    if value != default and value not in choices:
        raise ImproperlyConfigured(f"{name} must be one of: {', '.join(choices)}.")
    return value


def flag(name: str) -> bool:
    return choice(name, ("true", "false", "1", "0"), "false") in ("true", "1")


def integer(name: str, default: int, minimum: int = 1) -> int:
    with suppress(ValueError):
        if (value := int(text(name, str(default)))) >= minimum:
            return value
    raise ImproperlyConfigured(f"{name} must be a whole number, {minimum} or more.")


def seconds(name: str, default: float) -> float:
    with suppress(ValueError):
        if 0 < (value := float(text(name, str(default)))) < math.inf:
            return value
    raise ImproperlyConfigured(f"{name} must be a number of seconds above 0.")


def url(name: str, schemes: tuple[str, ...] = ("https", "http")) -> str:
    value = text(name)
    with suppress(ValueError):
        if not value or urlsplit(value).scheme in schemes:
            return value
    raise ImproperlyConfigured(f"{name} must be a URL that starts with {schemes[0]}://.")


def server(name: str) -> SplitResult:
    with suppress(ValueError):
        if (parts := urlsplit(text(name))).hostname and parts.port != 0:
            return parts
    raise ImproperlyConfigured(f"{name} has a bad host or port. Percent-encode any / ? or # in its password.")


def folder(name: str, default: str) -> Path:
    path = Path(text(name, default)).expanduser().resolve()
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"Cannot make {path} ({error.strerror}). Set {name} to another folder.") from None
    return path


def secret(name: str, file: Path | None) -> str:
    """The variable's value, else the file's, which is generated on first use."""
    if value := text(name):
        return value
    if file is None:
        raise ImproperlyConfigured(
            f"{name} is required with DATABASE_URL, and must be the same on every node. "
            "Make one with: python3 -c 'import secrets; print(secrets.token_urlsafe(48))'"
        )
    if not file.exists():
        # Linking publishes a whole file of mode 0600, and lets only one of two first starts win.
        with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, file)
    return file.read_text().strip()
