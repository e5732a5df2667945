"""七鱼's two forms of signature. The header form is inferred; see docs/qiyu.md."""

import hashlib
import hmac
import re
import time
from collections.abc import Mapping

TOLERANCE_SECONDS = 300


class SignatureError(Exception):
    """The caller gets one uniform 401. The cause is for the tenant."""

    def __init__(self, cause: str, **details: int) -> None:
        super().__init__(cause)
        self.cause = cause
        self.details = details


def checksum(secret: str, nonce: str, moment: str) -> str:
    return hashlib.sha1((secret + nonce + moment).encode(errors="replace")).hexdigest()


def body_nonce(body: bytes) -> str:
    """What the query form has in the nonce's place."""
    return hashlib.md5(body).hexdigest()


def signed_query(secret: str, body: bytes) -> dict[str, str]:
    moment = str(int(time.time()))
    return {"time": moment, "checksum": checksum(secret, body_nonce(body), moment)}


def verify(secret: str, headers: Mapping[str, str], query: Mapping[str, str], body: bytes) -> set[str]:
    """Returns each checksum that holds, in lower case. `headers` ignores case."""
    forms = []
    if given := headers.get("checksum"):
        forms.append((given, headers.get("nonce"), headers.get("time")))
    if given := query.get("checksum") or query.get("checkSum"):
        forms.append((given, body_nonce(body), query.get("time")))
    holding, refusal = set(), SignatureError("no_signature")
    for given, nonce, moment in forms:
        try:
            holding.add(_verified(secret, given.strip().lower(), nonce, moment))
        except SignatureError as error:
            refusal = error
    if not holding:
        raise refusal
    return holding


def _verified(secret: str, given: str, nonce: str | None, moment: str | None) -> str:
    if not nonce or not moment:
        raise SignatureError("incomplete")
    if not hmac.compare_digest(checksum(secret, nonce, moment).encode(), given.encode(errors="replace")):
        raise SignatureError("wrong_secret")
    if not re.fullmatch(r"[0-9]{1,15}", moment):
        raise SignatureError("bad_time")
    seconds = int(moment) / 1000 if len(moment) > 11 else int(moment)
    if abs(ahead := seconds - time.time()) > TOLERANCE_SECONDS:
        raise SignatureError("clock_off", seconds=round(ahead))
    return given
