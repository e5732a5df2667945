"""One ranking from keyword scores and cosines.

Scores are fused, not ranks: a weak embedder then cannot spoil a keyword match that stands far above the rest.
"""

import numpy as np

# The least spread that is taken for real. Among a few chunks, cosines of .30 and .31 are a tie, not far apart.
_LEAST_COSINE_SPREAD = 0.05
_VECTOR_WEIGHT = 1.0


def fuse(keyword_scores: np.ndarray, cosines: np.ndarray | None) -> np.ndarray:
    """The sum of z-scores over all chunks. A chunk whose cosine is NaN has no vector, and counts as average."""
    if not keyword_scores.size:
        return keyword_scores
    fused = _standardised(keyword_scores, 1e-6)
    if cosines is not None:
        known = ~np.isnan(cosines)
        if known.all():
            fused += _VECTOR_WEIGHT * _standardised(cosines, _LEAST_COSINE_SPREAD)
        elif known.any():
            fused[known] += _VECTOR_WEIGHT * _standardised(cosines[known], _LEAST_COSINE_SPREAD)
    return fused


def _standardised(scores: np.ndarray, least_spread: float) -> np.ndarray:
    centred = scores - scores.mean()
    centred /= max(float(np.sqrt(np.square(centred).mean())), least_spread)
    return centred
