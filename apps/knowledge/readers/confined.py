"""The process that `sandbox` starts: it limits itself, reads one file and writes one reply."""

import ctypes
import os
import resource
import signal
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import msgspec

from apps.knowledge.chunking import chunk_blocks
from apps.knowledge.readers import formats
from apps.knowledge.readers.blocks import Block, Unread
from apps.knowledge.readers.failures import UnreadableError
from apps.knowledge.readers.sandbox import Reply, Request, out_of_memory

PR_SET_PDEATHSIG = 1


def main() -> None:
    request = msgspec.json.decode(sys.argv[1], type=Request)
    # What a library prints must not get into the reply.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    _confine(request)
    with replies:
        replies.write(msgspec.msgpack.encode(_answer(request)))
    os._exit(0)  # freeing a large document object by object takes seconds


def _confine(request: Request) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        # Unlike the address space, this leaves out libraries' code and ranges that are only reserved.
        memory = request.limits.memory_mb * 2**20
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    if os.getppid() != request.parent_id:
        sys.exit(1)
    signal.alarm(int(request.limits.seconds) + 5)  # in case the parent is no longer watching
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.nice(10)


def _answer(request: Request) -> Reply:
    try:
        return _read(request)
    except Exception as error:
        if _lacked_memory(error):
            return out_of_memory(request.limits)
        if isinstance(error, UnreadableError):
            return Reply(cause=error.cause, details=error.details)
        return Reply(cause="damaged", exception=type(error).__name__)


def _lacked_memory(error: BaseException | None) -> bool:
    """Libraries and readers wrap what they catch in errors of their own."""
    return error is not None and (isinstance(error, MemoryError) or _lacked_memory(error.__context__))


def _read(request: Request) -> Reply:
    path, limits = Path(request.path), request.limits
    if request.wanted == "grids" and formats.READERS[request.extension] not in formats.SPREADSHEET_READERS:
        raise UnreadableError("unsupported", extension=request.extension)
    reader = formats.reader_for(path, request.extension, limits.unpacked_mb)
    if request.wanted == "grids":
        if not hasattr(reader, "grids"):
            raise UnreadableError("damaged")
        grids = reader.grids(path)
        if not any(grid.rows for grid in grids):
            raise UnreadableError("empty")
        return Reply(grids=grids)
    reply = Reply()

    def blocks() -> Iterator[Block]:
        for block in reader.read(path):
            if isinstance(block, Unread):
                reply.unread_pages += block.pages
            else:
                yield block

    reply.chunks = list(islice(chunk_blocks(blocks()), limits.chunks + 1))
    if not reply.chunks:
        raise UnreadableError("needs_ocr" if reply.unread_pages else "empty")
    if len(reply.chunks) > limits.chunks:
        raise UnreadableError("too_many_chunks", limit=limits.chunks)
    return reply


if __name__ == "__main__":
    main()
