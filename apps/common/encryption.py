"""Secrets that we must be able to read again, such as a tenant's provider key."""

import base64
import hashlib
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any, Self

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.db import models


class UnreadableSecretError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Secret:
    """Stays encrypted until `reveal`, so printing, logging or serialising it gives nothing away."""

    ciphertext: str = field(repr=False)

    @classmethod
    def of(cls, plaintext: str) -> Self:
        return cls(_fernet().encrypt(plaintext.encode()).decode())

    def reveal(self) -> str:
        return _decrypt(self.ciphertext)


class EncryptedField(models.Field[Secret, Secret]):
    """Holds a `Secret`. It takes no plain string, so none can be stored by mistake."""

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *_: Any) -> Secret | None:
        return None if value is None else Secret(value)

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else value.ciphertext

    def to_python(self, value: Any) -> Secret | None:
        return Secret(value) if isinstance(value, str) else value  # a string is the ciphertext of a data dump

    def value_to_string(self, obj: models.Model) -> str:
        return self.value_from_object(obj).ciphertext


@lru_cache(maxsize=1024)
def _decrypt(ciphertext: str) -> str:
    try:
        return _fernet().decrypt(ciphertext).decode()
    except InvalidToken:
        raise UnreadableSecretError("the secret was stored under another MEOW_ENCRYPTION_KEY") from None


@cache
def _fernet() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(hashlib.sha256(settings.ENCRYPTION_KEY.encode()).digest()))
