"""The firmware core on a port that checks its promises."""

import random
import subprocess

import pytest
from support import cbuild, needs

import pqrig
from pqrig.boards import info, jobs
from pqrig.boards.board import Board
from pqrig.boards.child import ChildTransport
from pqrig.boards.frames import Frame, Kind, Refusal, Splitter
from pqrig.boards.transport import Connection
from pqrig.schemes import binding, registry
from pqrig.wire import Writer

HERE = cbuild.TESTS / "firmware"
CORE = cbuild.NATIVE / "firmware" / "core"
MARKS = cbuild.NATIVE / "firmware" / "ports" / "virtual"
SESSION = 7


def build(directory, kernels, *flags):
    program = directory / "firmware"
    core = [path for path in CORE.glob("*.c") if path.name != "catalogue.c"]
    sources = [MARKS / "first_mark.c", *kernels, MARKS / "last_mark.c", *core]
    sources += [HERE / "strict_port.c", *(cbuild.NATIVE / "keccak").glob("*.c")]
    compiler = needs.tool("gcc", package="gcc")
    warnings = ("-Wall", "-Wextra", "-Werror")
    cbuild.run(compiler, *flags, *warnings, f"-I{cbuild.NATIVE}", *sources, "-o", program)
    return [program, binding.build()["source_hash"]]


def connect(command):
    return Board(Connection(name="strict", open=lambda: ChildTransport(command)))


class TestKnownKernel:
    @pytest.fixture(scope="class")
    @staticmethod
    def board(tmp_path_factory):
        command = build(tmp_path_factory.mktemp("known"), [HERE / "known_catalogue.c"], "-O2")
        with connect(command) as board:
            yield board

    @staticmethod
    def touch(board, *, stack, work):
        job = jobs.Job("verify", (b"", b"", b"", stack.to_bytes(2) + work.to_bytes(2)), b"")
        return board._measure(board.info.implementations[0], job)

    def test_memory_and_count_are_what_the_kernel_used(self, board):
        deep, shallow = (self.touch(board, stack=n, work=n // 2).metrics for n in (9600, 1600))
        assert deep["cycles"] == shallow["cycles"] == 1000
        assert (deep["work_area"], shallow["work_area"]) == (4800, 800)
        assert deep["stack"] - shallow["stack"] == 8000
        assert 1600 <= shallow["stack"] <= 1600 + 64  # the kernel's own frame
        assert 1000 <= deep["static"] <= 1000 + 64  # and the linker's padding

    def test_overflows_are_detected(self, board):
        assert self.touch(board, stack=49000, work=4).status == "stack overflow"
        assert self.touch(board, stack=16, work=5001).status == "work area overflow"
        assert self.touch(board, stack=16, work=5000).status == "ok"

    def test_a_board_without_entropy_says_so(self, board):
        with pytest.raises(pqrig.Unsupported, match="no true random source"):
            board.entropy()


def run_body(index, operation, fields):
    body = Writer().uint(index, 1).uint(info.OPERATIONS.index(operation), 1)
    for field in fields:
        body.block(field, 4)
    return body.finish()


def mutate(chance, data):
    at = chance.choice([chance.randrange(len(data)), chance.randrange(min(8, len(data)))])
    return chance.choice(
        [
            data[:at],
            data[:at] + chance.randbytes(1) + data[at + 1 :],
            data[:at] + b"\xff" * 4 + data[at + 4 :],
            data[:at] + data[at + 1 :],
            data + chance.randbytes(chance.choice([1, 254, 255, 12000])),
        ]
    )


@pytest.mark.slow
class TestUnderSanitizers:
    @pytest.fixture(scope="class")
    @staticmethod
    def command(tmp_path_factory):
        kernels = [CORE / "catalogue.c"]
        for family in ("common", "curve25519", *cbuild.FAMILIES):
            kernels += (cbuild.NATIVE / family).glob("*.c")
        flags = ("-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
        return build(tmp_path_factory.mktemp("sanitized"), kernels, *flags)

    @pytest.fixture(scope="class")
    @staticmethod
    def requests(command):
        with connect(command) as board:
            entries = board.info.implementations
        return [
            (index, operation, jobs.sample(registry.scheme(e.name), operation, b"", 64).inputs)
            for index, e in enumerate(entries)
            for operation in e.operations
        ]

    @staticmethod
    def answers(command, stream):
        """The board's frames, once it has survived the stream and still greets."""
        hello = Frame(Kind.HELLO, SESSION, 0).encode()
        done = subprocess.run(command, input=hello + stream + hello, capture_output=True)
        assert (done.returncode, done.stderr.decode()) == (0, "")
        booted, first, *frames, last = Splitter().feed(done.stdout)
        assert (booted.kind, first.kind, last) == (Kind.BOOTED, Kind.REPLY, first)
        return frames

    def test_damaged_frames_get_no_answer(self, command, requests):
        chance = random.Random(1)
        stream = [chance.randbytes(200_000), b"\xff" * 50_000, b"\x01" * 50_000]
        for _ in range(3000):
            packet = Frame(Kind.RUN, SESSION, 1, run_body(*chance.choice(requests))).encode()[1:-1]
            damaged = mutate(chance, packet)
            if packet not in damaged.split(b"\0"):
                stream.append(damaged)
        assert self.answers(command, b"\0".join(stream)) == []

    def test_each_malformed_request_gets_one_answer(self, command, requests):
        chance = random.Random(2)
        frames = []
        for sequence in range(1, 4001):
            index, operation, fields = chance.choice(requests)
            fields = [
                mutate(chance, f) if f and chance.random() < 0.3 else f  # under a true length
                for f in fields
            ]
            body = run_body(index, operation, fields)
            body = mutate(chance, body) if chance.random() < 0.6 else body
            kind = Kind.RUN if chance.random() < 0.9 else chance.randrange(3, 0x80)
            frames.append(Frame(kind, SESSION, sequence, body))
        answers = self.answers(command, b"".join(frame.encode() for frame in frames))
        final = [frame for frame in answers if frame.kind is not Kind.STARTED]
        fitting = [frame.sequence for frame in frames if len(frame.body) + 13 <= 9984 + 64]
        assert [frame.sequence for frame in final] == fitting
        refusals = {frame.body[0] for frame in final if frame.kind is Kind.REFUSED}
        assert refusals >= {Refusal.MALFORMED, Refusal.UNSUPPORTED, Refusal.NO_ROOM}
        assert sum(frame.kind is Kind.REPLY for frame in final) > 400

    def test_every_message_length_near_the_end_of_the_buffer(self, command, requests):
        index, _, (key, randomness, prefix, _) = next(r for r in requests if r[1] == "sign")
        room = 9984 + 64 - (13 + 2 + 16 + len(key) + 32 + len(prefix)) - (13 + 26 + 2420)
        stream = b""
        for sequence, length in enumerate(range(room - 2, room + 3), 1):
            body = run_body(index, "sign", (key, randomness, prefix, bytes(length)))
            stream += Frame(Kind.RUN, SESSION, sequence, body).encode()
        kinds = [frame.kind for frame in self.answers(command, stream)]
        assert kinds == [Kind.STARTED, Kind.REPLY] * 3 + [Kind.REFUSED] * 2
