from typing import Literal

Trouble = Literal["downloading", "not_loaded", "bad_key", "no_money", "refused", "unreachable", "bad_reply"]


class EmbeddingError(Exception):
    """The embedder cannot be used just now. Keywords answer alone meanwhile."""

    def __init__(self, trouble: Trouble) -> None:
        super().__init__(trouble)
        self.trouble = trouble
