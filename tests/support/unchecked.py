"""Requests to a board with inputs that the host's key objects would refuse."""

from typing import NamedTuple

from pqrig.boards.frames import Kind
from pqrig.boards.info import OPERATIONS
from pqrig.wire import Writer

BAD_COEFFICIENT, INCONSISTENT_KEY = 1, 2
_READINGS_BYTES = 26  # the status, overflows, two counts and two sizes


class Answer(NamedTuple):
    status: int
    output: bytes


def run(board, entry, operation, *inputs):
    body = Writer().uint(board.info.implementations.index(entry), 1)
    body.uint(OPERATIONS.index(operation), 1)
    for field in inputs:
        body.block(field, 4)
    reply = board._request(Kind.RUN, body.finish(), 20_000).body
    return Answer(reply[0], reply[_READINGS_BYTES:])
