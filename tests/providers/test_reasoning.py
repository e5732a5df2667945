import re

from hypothesis import given, settings
from hypothesis import strategies as st

from apps.providers.reasoning import ReasoningFilter
from tests.support.strategies import cuts_of

PIECES = ["<think>", "</think>", "<", "<thi", "</thin", "k>", " ", "\n", "a", "猫"]


def answer_of(content, starts_inside):
    if starts_inside or re.match(r"\s*<think>", content):
        return content.partition("</think>")[2].lstrip()
    return content if content.strip() else ""


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join).flatmap(cuts_of), st.booleans())
def test_the_answer_is_the_same_however_the_content_is_cut(pieces, starts_inside):
    reasoning_filter = ReasoningFilter(starts_inside)
    answer = "".join(map(reasoning_filter.feed, pieces)) + reasoning_filter.finish()
    assert answer == answer_of("".join(pieces), starts_inside)


@given(st.text("a<>/ ").flatmap(lambda thought: st.tuples(st.just(thought), cuts_of(f"<think>{thought}</think>!"))))
def test_reasoning_is_kept_whole_and_the_answer_is_not_held_back(case):
    thought, pieces = case
    reasoning_filter = ReasoningFilter()
    assert "".join(map(reasoning_filter.feed, pieces)) == "!"
    assert "".join(reasoning_filter.reasoning) == thought
