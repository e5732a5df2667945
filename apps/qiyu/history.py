"""From 七鱼's messages, of whatever type, to the question and history that a model can read."""

import html
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import msgspec
import nh3
from django.conf import settings

from apps.agents.conversations import Exchange, within_limits
from apps.agents.turn.prompt import IMAGE_PLACEHOLDER
from apps.qiyu.visit import Entry, Visit

_TEXT, _IMAGE, _ROBOT = "1", "2", "110"
_LABELS = {"100": "[自定义消息]", "102": "[卡片]", "1001": "[商品]", "1002": "[订单]"}
_EMPTY = "[空消息]"
_OPENING = "[访客进入会话]"  # some models refuse a history that starts with their own words
_MAX_ENTRIES = 200
_MAX_IMAGES = 3  # links expire, and one dead link can make a provider refuse the whole turn
_MAX_SUMMARY_CHARS = 500
_MAX_JSON_CHARS = 100_000
_URL = re.compile(r"https?://\S{1,2000}", re.IGNORECASE)
_PICTURE = re.compile(r"https?://[^\s?#]{1,2000}\.(?:jpe?g|png|gif|webp|bmp)(?:\?\S{0,2000})?", re.IGNORECASE)
_MARKUP = re.compile(r"</(?:p|div|span|a|b|strong|li)>|<(?:br|img)\b", re.IGNORECASE)
_BREAK = re.compile(r"<br\s*/?>|</(?:p|div|li)>", re.IGNORECASE)
_LAYOUT_FIELDS = re.compile(r"type|cmd|action|style|show\w*|divider|cardLimit|numInRow|template\w*|send\w*", re.I)


class Said(NamedTuple):
    text: str
    images: tuple[str, ...] = ()
    is_typed: bool = False  # by the visitor, unlike a card's words, which no keyword rule should read


def read_visit(visit: Visit) -> tuple[Said, list[Exchange]]:
    newest = (visit.history_msg or ())[-_MAX_ENTRIES:]
    entries = [entry for entry in newest if isinstance(entry, Entry) and entry.content]
    repeats = entries and entries[-1].role != "assistant" and str(entries[-1].content).strip() == visit.question.strip()
    question = _read(Entry("user", visit.question, entries.pop().m_type if repeats else None))
    if not question.text and not question.images:
        question = Said(_EMPTY)
    room = min(_MAX_IMAGES, settings.MAX_IMAGES) - len(question.images)
    history = []
    for exchange in reversed(within_limits(reversed(_exchanges(entries)))):
        kept = exchange.images[-room:] if room > 0 else ()
        room -= len(kept)
        history.append(
            Exchange(exchange.question + IMAGE_PLACEHOLDER * (len(exchange.images) - len(kept)), exchange.reply, kept)
        )
    return question, history[::-1]


def _exchanges(entries: list[Entry]) -> list[Exchange]:
    exchanges: list[Exchange] = []
    for entry in entries:
        said = _read(entry)
        role = str(entry.role or ("assistant" if str(entry.m_type) == _ROBOT else "user")).lower()
        if not said.text and not said.images:
            continue
        if role == "user":
            exchanges.append(Exchange(said.text, "", said.images))
        else:
            last = exchanges.pop() if exchanges else Exchange(_OPENING, "")
            exchanges.append(last._replace(reply=f"{last.reply}\n{said.text or IMAGE_PLACEHOLDER}".strip()))
    return exchanges


def _read(entry: Entry) -> Said:
    kind = "" if entry.m_type is None else str(entry.m_type)
    text = "" if isinstance(entry.content, dict | list) else str(entry.content).replace("\0", "").strip()
    data = None if kind == _TEXT else _as_json(text) if text else entry.content
    url = str(data.get("url", "")) if isinstance(data, dict) else text
    # Alone, the question has no type. An image message has no title, which a product with a link does.
    is_untitled = not isinstance(data, dict) or (not data.get("title") and {"w", "h", "md5", "ext"} & data.keys())
    if kind == _IMAGE or (not kind and (_PICTURE.fullmatch(url) or (data and is_untitled and _URL.fullmatch(url)))):
        return Said("", (url,)) if _URL.fullmatch(url) and settings.MAX_IMAGES else Said(IMAGE_PLACEHOLDER)
    if isinstance(data, dict | list):
        summary = "; ".join(islice(_facts(data, "", 0), 40))[:_MAX_SUMMARY_CHARS]
        return Said(f"{_LABELS.get(kind, '' if kind == _ROBOT else _LABELS['102'])} {summary}".strip())
    if kind in _LABELS:
        return Said(f"{_LABELS[kind]} {_without_markup(text)[:_MAX_SUMMARY_CHARS]}")
    return Said(_without_markup(text), is_typed=True)


def _as_json(text: str) -> Any:
    if text[0] not in "{[" or len(text) > _MAX_JSON_CHARS:
        return None
    try:
        data = msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return None
    return data if isinstance(data, dict) or (data and isinstance(data[0], dict)) else None


def _facts(value: Any, name: str, depth: int) -> Iterator[str]:
    if isinstance(value, str) and value and (inner := _as_json(value)):
        value = inner
    if isinstance(value, dict | list):
        members = value.items() if isinstance(value, dict) else ((name, item) for item in value)
        for inner_name, member in members if depth < 6 else ():
            if not _LAYOUT_FIELDS.fullmatch(inner_name):
                yield from _facts(member, inner_name, depth + 1)
    elif value not in (None, "") and not _URL.match(str(value)):
        fact = f"{name}: {str(value)[:_MAX_JSON_CHARS]}".replace("\0", "")
        yield _without_markup(fact)


def _without_markup(text: str) -> str:
    if len(text) > settings.MAX_TEXT_CHARS or not _MARKUP.search(text):
        return text
    return html.unescape(nh3.clean(_BREAK.sub("\n", text), tags=set())).strip()
