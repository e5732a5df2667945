"""What a reader gives: a document's content in reading order, with its own characters."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Heading:
    level: int  # 1 is the outermost
    text: str


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: str  # a line break in it is one that the author meant


@dataclass(frozen=True, slots=True)
class Table:
    """Cells are as shown, and a merged cell's text stands in each row that it spans."""

    header: Sequence[str]  # empty if the table has none
    rows: Iterable[Sequence[str]]
    caption: str = ""


Block = Heading | Paragraph | Table


@dataclass(frozen=True, slots=True)
class Unread:
    """Stands among the blocks for scanned pages or pictures that were left out, for want of OCR."""

    pages: int
