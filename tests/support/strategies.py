from itertools import pairwise

from hypothesis import strategies as st


def cuts_of(whole):
    """`whole` as a list of pieces, cut anywhere. Some pieces may be empty."""
    places = st.lists(st.integers(0, len(whole)), max_size=len(whole) + 1)
    return places.map(lambda cuts: [whole[start:end] for start, end in pairwise([0, *sorted(cuts), len(whole)])])
