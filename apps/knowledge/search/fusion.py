"""One ranking from keyword scores and cosines.

Scores are fused, not ranks: a weak embedder then cannot spoil a keyword match that stands far above the rest.
"""

import math

import numpy as np

# The least spreads that are taken for real. Among two chunks, cosines of .30 and .31 are a tie and not far apart;
# among 100,000, one shared character does not become a strong match because all the others score zero.
_LEAST_COSINE_SPREAD = 0.1
_LEAST_KEYWORD_SPREAD = 1.5


def fuse(keyword_scores: np.ndarray, cosines: np.ndarray | None) -> np.ndarray:
    """The sum of z-scores over all chunks. A chunk whose cosine is NaN has no vector, and counts as average."""
    fused = _standardised(keyword_scores, _LEAST_KEYWORD_SPREAD)
    if cosines is not None:
        fused += _standardised(cosines, _LEAST_COSINE_SPREAD)
    return fused


def _standardised(scores: np.ndarray, least_spread: float) -> np.ndarray:
    known = max(1, scores.size - int(np.count_nonzero(np.isnan(scores))))
    centred = _without_nan(scores - _without_nan(scores).sum() / known)
    return centred / max(math.sqrt(np.square(centred).sum() / known), least_spread)


def _without_nan(scores: np.ndarray) -> np.ndarray:
    """NaN becomes zero, several times quicker than through a mask."""
    return np.fmax(scores, 0) + np.fmin(scores, 0)
