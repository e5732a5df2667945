"""Keeps a `<think>` block that opens a reply away from the client."""

from enum import Enum, auto

_OPEN, _CLOSE = "<think>", "</think>"


class _Place(Enum):
    START = auto()
    INSIDE = auto()
    AFTER = auto()
    ANSWER = auto()


class ReasoningFilter:
    """Splits content into reasoning and answer, with the same result however the content is cut.

    White space is held until something visible follows, so a reply of nothing else counts as empty.
    """

    __slots__ = ("_held", "_place", "_space", "reasoning")

    def __init__(self, starts_inside: bool = False) -> None:
        self._place = _Place.INSIDE if starts_inside else _Place.START
        self._held = ""  # may turn out to be part of a tag
        self._space: list[str] = []
        self.reasoning: list[str] = []

    def feed(self, text: str) -> str:
        """The part of the answer that can be sent now."""
        if self._place is _Place.ANSWER:
            return text
        text, self._held = self._held + text, ""
        if self._place is _Place.START:
            visible = text.lstrip()
            self._space.append(text[: len(text) - len(visible)])
            if not visible.startswith(_OPEN):
                if _OPEN.startswith(visible):
                    self._held = visible
                    return ""
                self._place = _Place.ANSWER
                return "".join(self._space) + visible
            self._place, text = _Place.INSIDE, visible[len(_OPEN) :]
        if self._place is _Place.INSIDE:
            thought, closed, text = text.partition(_CLOSE)
            if not closed:
                thought, self._held = thought[: 1 - len(_CLOSE)], thought[1 - len(_CLOSE) :]
            self.reasoning.append(thought)
            if not closed:
                return ""
            self._place = _Place.AFTER
        if text := text.lstrip():
            self._place = _Place.ANSWER
        return text

    def finish(self) -> str:
        """What was held back and proved to be no tag. A block that never closed stays hidden."""
        held, self._held = self._held, ""
        if self._place is _Place.START and held:
            return "".join(self._space) + held
        self.reasoning.append(held)
        return ""
