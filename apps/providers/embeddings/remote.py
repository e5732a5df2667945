"""Embeddings from any OpenAI-compatible endpoint."""

import asyncio
import logging
from collections.abc import Sequence
from functools import cache

import msgspec
from django.conf import settings

from apps.common import outbound
from apps.common.encryption import Secret
from apps.providers import sdk
from apps.providers.dialects import DIALECTS, guess_dialect
from apps.providers.embeddings.failures import EmbeddingError, Trouble
from apps.providers.failures import MAX_RETRY_AFTER, Fault, ProviderError

logger = logging.getLogger(__name__)

_REQUESTS_AT_ONCE = 4
_REQUEST_SECONDS = 60
_MAX_REPLY_BYTES = 64 * 2**20
_SHORTEST_CUT = 120
_TROUBLES: dict[Fault, Trouble] = {
    Fault.BAD_KEY: "bad_key",
    Fault.NO_MONEY: "no_money",
    Fault.BAD_STREAM: "bad_reply",
    **dict.fromkeys((Fault.REFUSED, Fault.BAD_REQUEST, Fault.FILTERED), "refused"),
}


class _Item(msgspec.Struct):
    embedding: list[float]
    index: int = 0


class _Reply(msgspec.Struct):
    data: list[_Item]


async def embed(texts: Sequence[str], *, patient: bool) -> list[list[float]]:
    """A `patient` caller's requests are tried again."""
    size, slots = settings.EMBEDDING_BATCH, asyncio.Semaphore(_REQUESTS_AT_ONCE)

    async def one_batch(batch: Sequence[str]) -> list[list[float]]:
        async with slots:
            return await _within_limits(batch, patient)

    tasks = [asyncio.ensure_future(one_batch(texts[at : at + size])) for at in range(0, len(texts), size)]
    try:
        return [vector for batch in await asyncio.gather(*tasks) for vector in batch]
    except ProviderError as error:
        error.redact(settings.EMBEDDING_API_KEY, "\n".join(texts))
        logger.warning("The embedding endpoint failed: %s: %s", error.fault.label, error.detail)
        raise EmbeddingError(_TROUBLES.get(error.fault, "unreachable")) from None
    finally:
        for task in tasks:
            task.cancel()


async def _within_limits(texts: Sequence[str], patient: bool) -> list[list[float]]:
    """Providers refuse a batch or a text that is too long for them, and no two agree on the limits."""
    try:
        return await _with_retries(texts, patient)
    except ProviderError as error:
        is_hopeless = len(texts) == 1 and (error.fault is Fault.FILTERED or len(texts[0]) < _SHORTEST_CUT)
        if error.fault not in (Fault.BAD_REQUEST, Fault.FILTERED) or (is_hopeless and not patient):
            raise
    if is_hopeless:
        # If a harmless text passes, this one alone is refused, and it must not hold up the rest for ever.
        (harmless,) = await _with_retries(["hello"], patient)
        return [[0.0] * len(harmless)]
    if half := len(texts) // 2:
        return await _within_limits(texts[:half], patient) + await _within_limits(texts[half:], patient)
    return await _within_limits([texts[0][: len(texts[0]) * 2 // 3]], patient)


async def _with_retries(texts: Sequence[str], patient: bool) -> list[list[float]]:
    retries = 0
    while True:
        try:
            return await _request(texts)
        except ProviderError as error:
            if not patient or retries >= error.fault.retries or error.retry_after > MAX_RETRY_AFTER:
                raise
            retries += 1
            await asyncio.sleep(max(0.2 * retries, error.retry_after))


async def _request(texts: Sequence[str]) -> list[list[float]]:
    base_url = settings.EMBEDDING_BASE_URL.rstrip("/").removesuffix("/embeddings")
    # Some servers answer the SDK's default, base64, with no data.
    body = msgspec.json.encode({"model": settings.EMBEDDING_MODEL, "input": texts, "encoding_format": "float"})
    dialect, key = DIALECTS[guess_dialect(base_url)], _secret(settings.EMBEDDING_API_KEY)
    try:
        async with asyncio.timeout(_REQUEST_SECONDS):
            async with await sdk.post(f"{base_url}/embeddings", key, body, guarded=False, dialect=dialect) as response:
                items = msgspec.json.decode(await outbound.read_body(response, _MAX_REPLY_BYTES), type=_Reply).data
    except outbound.NETWORK_ERRORS as error:
        raise ProviderError(Fault.UNREACHABLE, type(error).__name__) from None
    except ValueError:
        raise ProviderError(Fault.BAD_STREAM, "the reply is not a list of embeddings") from None
    if len(items) != len(texts):
        raise ProviderError(Fault.BAD_STREAM, f"{len(items)} embeddings came for {len(texts)} texts")
    return [item.embedding for item in sorted(items, key=lambda item: item.index)]


_secret = cache(Secret.of)
