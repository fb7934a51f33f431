"""A board whose description and replies are changed, under a true CRC or on the line."""

import functools
from dataclasses import replace
from unittest import mock

import pqrig
from fuzz.rounds import ACCEPTED
from pqrig.boards import exchange, frames, jobs, link
from pqrig.boards.board import Board
from pqrig.boards.frames import Frame, Kind
from pqrig.boards.transport import Connection
from pqrig.wire import Writer

NAME, OPERATION, SEED = "ML-KEM-512", "keygen", b"seed"
PANIC = b"Guru Meditation Error: Core 0 panic'ed\r\nrst:0x3 (SW_RESET),boot:0x13\r\n"


def _description():
    out = Writer().uint(frames.PROTOCOL_VERSION, 2)
    for text in ("t", "chip", "cc", "-O2", "ab", "cd"):
        out.text(text, 2)
    out.uint(1, 1).uint(160_000_000, 4).uint(1, 1).uint(32, 1).uint(1, 4).uint(160_000_000, 4)
    out.uint(900, 4).uint(30_000, 4).uint(1000, 4)
    return out.text(NAME, 2).text("portable", 2).text("fast", 2).uint(7, 1).uint(9000, 4).finish()


@functools.cache
def _replies():
    readings = Writer().uint(0, 2).uint(1000, 8).uint(90_000, 8).uint(700, 4).uint(9000, 4)
    output = jobs.sample(pqrig.kem(NAME), OPERATION, SEED, 32).output
    return {Kind.HELLO: _description(), Kind.RUN: readings.raw(output).finish()}


class _Line:
    """A transport with its own clock. It spoils the next answer to a request of kind `spoils`."""

    byte_s = 0.0

    def __init__(self, mutator):
        self._mutator, self._pending = mutator, b""
        self.now_s, self.spoils = 0.0, None

    def write(self, data):
        request = frames.decode(data[1:-1])
        kind = Kind.RUN if request.kind is Kind.POLL else request.kind
        answers = [replace(request, kind=Kind.REPLY, body=_replies().get(kind, b""))]
        if request.kind is Kind.RUN:
            answers.insert(0, replace(request, kind=Kind.STARTED, body=b""))
        if kind is self.spoils:
            self.spoils, self._pending = None, self._spoilt(answers)
        else:
            self._pending = b"".join(map(Frame.encode, answers))

    def _spoilt(self, answers):
        mutator, reply = self._mutator, answers.pop()
        start = b"".join(map(Frame.encode, answers))
        match mutator.below(8):
            case 0:
                return mutator.binary(start + reply.encode())
            case 1:
                return start + mutator.text(PANIC) + reply.encode()
            case 2:
                body = mutator.binary(bytes([mutator.below(8)]))
                reply = replace(reply, kind=mutator.choice(list(Kind)), body=body)
            case _:
                reply = replace(reply, body=mutator.binary(reply.body))
        return start + reply.encode()

    def read(self):
        data, self._pending = self._pending, b""
        self.now_s += 0.001 if data else 0.5
        return data

    def clock(self):
        return self.now_s

    def close(self):
        pass


def _measure(board):
    try:
        measurement = board.measure(NAME, OPERATION, seed=SEED)
    except pqrig.Error as error:
        return type(error).__name__
    assert measurement.status != "ok" or list(measurement.metrics) == list(board.info.metrics)
    return ACCEPTED if measurement.status == "ok" else measurement.status


def session(mutator, folder):
    line = _Line(mutator)
    line.spoils = Kind.HELLO if (is_described_badly := not mutator.one_in(4)) else None
    with (
        mock.patch.object(exchange, "monotonic", line.clock),
        mock.patch.object(link, "monotonic", line.clock),
    ):
        try:
            board = Board(Connection(name="stand-in", open=lambda: line))
        except pqrig.Error as error:
            yield "description", type(error).__name__
            return
        if is_described_badly:
            yield "description", _measure(board)
            return
        for _ in range(8):
            line.spoils = Kind.RUN
            yield "reply", _measure(board)
