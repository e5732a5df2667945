"""Completes a follow-up, such as 多少钱, from the questions before it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from apps.knowledge.language.vocabulary import CLOSINGS, PRONOUNS
from apps.knowledge.language.words import Word, excerpt, words

_MOST_EARLIER = 8
_MOST_CARRIED_WORDS = 8
_SAME_AGAIN = re.compile(r"呢\W*$|^\W*(?:and|(?:what|how) about)\b")
_PARTICLES = frozenset("吗嘛呢吧啊呀啦哟了的你您")


@dataclass(frozen=True, slots=True)
class _Topic:
    subject: tuple[Word, ...] = ()  # 净水器
    attributes: tuple[Word, ...] = ()  # 多少钱


def search_text(question: str, earlier: Sequence[str]) -> str:
    """`earlier` is oldest first. A question that stands alone comes back as it is."""
    if not earlier:
        return question
    topic = _Topic()
    for text in earlier[-_MOST_EARLIER:]:
        topic, _ = _follow(topic, text)
    _, carried = _follow(topic, question)
    return f"{_spelled(carried[:_MOST_CARRIED_WORDS])} {question}" if carried else question


def _follow(topic: _Topic, question: str) -> tuple[_Topic, tuple[Word, ...]]:
    """The topic after this question, and the words that the question takes from the topic before it."""
    asked = words(question)
    said = {word.text for word in asked}
    telling = [word for word in asked if word.is_content and not word.is_light]
    if not telling:
        if said & CLOSINGS:
            return _Topic(), ()
        return topic, ()
    attributes = tuple(word for word in telling if word.is_attribute)
    named = tuple(word for word in telling if not word.is_attribute)
    if not named or (topic.subject and said & PRONOUNS):
        return _Topic(topic.subject, tuple(telling)), topic.subject
    if not attributes and _SAME_AGAIN.search(excerpt(question)):
        return _Topic(named, topic.attributes), topic.attributes
    return _Topic(named, attributes), ()


def _spelled(carried: Sequence[Word]) -> str:
    return " ".join(word.text for word in carried)
