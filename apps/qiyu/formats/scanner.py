"""The base of every stage: copies ordinary text, and stops to decide at special characters."""

import re

MAX_HOLD = 2000  # room for a signed URL
_BEHIND = 32


class UndecidedError(Exception):
    """The text so far does not say what a special character means."""


class Scanner:
    """Cuts cannot change the output, because `step` reads ahead only through `look`, which waits for more text.

    A step is run again after such a wait, so it must look before it changes any state.
    """

    special: re.Pattern[str]  # matches one character; a stage changes it as its state changes

    def __init__(self) -> None:
        self.text = ""
        self._behind = "\n"
        self._held = ""
        self._ended = False

    def step(self, at: int) -> tuple[str, int]:
        """What to send for the special character at `at`, and where to go on."""
        raise NotImplementedError

    def feed(self, text: str) -> str:
        if self._held or self.special.search(text):
            return self._scan(text)
        self._behind = (self._behind + text)[-_BEHIND:]
        return text

    def finish(self) -> str:
        self._ended = True
        return self._scan("")

    def look(self, pattern: re.Pattern[str], at: int, limit: int = MAX_HOLD) -> re.Match[str]:
        """`pattern` must match every beginning of what it seeks. A last group named `end` spares the wait."""
        match = pattern.match(self.text, at, at + limit)
        assert match is not None
        if match.end() == len(self.text) < at + limit and not self._ended and not match.groupdict().get("end"):
            raise UndecidedError
        return match

    def char(self, at: int) -> str:
        """The character at `at`; the text ends as a line does."""
        if at < len(self.text):
            return self.text[at]
        if self._ended:
            return "\n"
        raise UndecidedError

    def behind(self, at: int) -> str:
        return self.text[max(0, at - _BEHIND) : at]

    def _scan(self, more: str) -> str:
        self.text = text = self._behind + self._held + more
        at = len(self._behind)
        output = []
        while found := self.special.search(text, at):
            output.append(text[at : found.start()])
            at = found.start()
            try:
                piece, at = self.step(at)
            except UndecidedError:
                break
            output.append(piece)
        else:
            output.append(text[at:])
            at = len(text)
        self._behind, self._held = self.behind(at), text[at:]
        return "".join(output)
