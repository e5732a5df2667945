"""The body that 七鱼 sends: a visitor's message with its context."""

from enum import IntEnum
from typing import Annotated, Any
from uuid import UUID

import msgspec
from msgspec import Meta, Struct

from apps.common.ids import derived_id
from apps.qiyu.policy import MAX_ID

_Long = Annotated[int, Meta(ge=-MAX_ID - 1, le=MAX_ID)]
_MAX_VISITOR_ID = 200


class Source(IntEnum):
    ROBOT = 0
    ASSIST = 1  # a person is answering, and is shown our reply
    TEST = 2


class Entry(Struct, rename="camel"):
    """Of the history. Any field may be missing, and an odd one must not cost the visitor an answer."""

    role: Any = None
    content: Any = None
    m_type: Any = None


class Visit(Struct, rename="camel", kw_only=True):
    robot_id: _Long
    source_type: Source
    session_id: _Long
    question: str
    question_uid: Annotated[str, Meta(min_length=1)] | int
    foreign_id: str | int | None = None
    history_msg: list[Entry | list[Any] | str | float | bool | None] | None = None

    @property
    def visitor_id(self) -> str:
        """One that cannot be stored counts as none, since an id that was cut or cleaned could be someone else's."""
        given = "" if self.foreign_id is None else str(self.foreign_id)
        return "" if len(given) > _MAX_VISITOR_ID or "\0" in given else given

    def conversation_id(self, connection_id: UUID) -> UUID:
        return derived_id(connection_id, self.robot_id, self.session_id, self.source_type.value)


_decode = msgspec.json.Decoder(Visit, strict=False).decode  # not strict: Java services often write a Long as a string


def parse_visit(body: bytes) -> Visit:
    """Raises ValueError."""
    try:
        return _decode(body.removeprefix(b"\xef\xbb\xbf"))
    except RecursionError:
        raise ValueError("JSON is nested too deeply") from None
